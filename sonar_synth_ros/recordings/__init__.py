"""Reads bags, vendor logs, video, pictures and arrays as one stream of frames, and writes bags."""
