"""Converts ROS messages to and from the package's own types. It needs no ROS."""
