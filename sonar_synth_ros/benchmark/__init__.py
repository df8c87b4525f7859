"""Times every feature beside a peer or a stated baseline."""
