"""Trains a detector on simulated or labelled pictures."""
