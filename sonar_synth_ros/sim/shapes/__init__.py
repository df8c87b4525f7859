"""Builds the meshes of the built-in shapes, and reads those that a user gives."""
