"""ROS 1 and ROS 2 bags, with no ROS installed."""

from .channels import Channel, Record
from .reader import Bag, bag_files
from .writer import new_bag

__all__ = ["Bag", "Channel", "Record", "bag_files", "new_bag"]
