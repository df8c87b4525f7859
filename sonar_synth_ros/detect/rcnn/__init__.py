"""Defines the Faster R-CNN network and its losses, in torch."""
