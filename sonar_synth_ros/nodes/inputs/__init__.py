"""Finds and subscribes to a node's input topics."""
