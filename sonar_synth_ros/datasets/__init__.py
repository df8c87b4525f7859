"""Reads and writes label formats."""
