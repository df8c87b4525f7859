"""Fits a detector to a user's objects and sonar, from unlabelled frames."""
