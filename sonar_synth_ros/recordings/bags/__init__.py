"""Reads ROS 1 and ROS 2 bags and writes ROS 2 bags, with no ROS installed."""

from .reader import Bag, bag_files
from .writer import new_bag

__all__ = ["Bag", "bag_files", "new_bag"]
