"""Scores detectors against ground truth, and draws the results."""
