"""What workers do for dialogues."""
