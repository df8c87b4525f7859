"""Files, threads and memory: what the package needs from the operating system."""
