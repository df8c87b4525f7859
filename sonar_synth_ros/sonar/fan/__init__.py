"""Finds a drawn fan in a picture, and tells such a picture from a polar ping."""
