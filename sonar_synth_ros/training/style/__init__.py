"""Trains the style transfer networks."""
