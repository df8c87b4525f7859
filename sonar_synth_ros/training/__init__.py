"""Holds the training loop, and the trainers of detectors and styles that use it."""
