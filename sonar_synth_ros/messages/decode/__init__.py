"""Decodes messages, with a module for each driver."""
