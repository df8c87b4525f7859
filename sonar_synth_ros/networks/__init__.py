"""What every kind of network shares: its folder on disk, and the runtimes that serve it."""
