"""Declares, reads and checks all settings in one way: options, presets and recipes."""
