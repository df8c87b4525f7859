"""Writes the commands' outputs: the report, tables, video and pictures."""
