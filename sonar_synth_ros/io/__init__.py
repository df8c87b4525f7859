"""Messages, bags, logs, pictures, video and labels, to and from our types."""
