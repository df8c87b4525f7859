"""Scores and reports for detectors."""
