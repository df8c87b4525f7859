"""Finds a drawn fan in a picture, and tells it from a polar ping."""
