"""Meshes of the built-in shapes, and of the targets that a user gives."""
