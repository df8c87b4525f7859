"""Holds what detectors and style networks share: their folders on disk, and their runtimes."""
