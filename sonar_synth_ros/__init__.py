"""Detection in multibeam imaging sonar, with detectors trained in simulation."""
