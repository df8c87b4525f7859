"""Times the package's features, beside a peer or a stated baseline where there is one."""
