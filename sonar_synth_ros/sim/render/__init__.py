"""Renders a scene as a sonar or a depth camera would see it."""
