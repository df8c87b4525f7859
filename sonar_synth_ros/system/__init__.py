"""Provides what the package needs from the operating system: files, threads and memory."""
