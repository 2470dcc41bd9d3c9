"""What writes the text: a model on this machine, or a server."""
