"""Messages, pictures and labels, to and from our types."""
