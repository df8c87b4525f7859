"""Decodes ROS messages, with a module for each driver."""
