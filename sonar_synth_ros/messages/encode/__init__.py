"""Builds the messages that the nodes publish and that bags store."""
