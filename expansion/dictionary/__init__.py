"""What abbreviations can stand for, and where they occur in a text."""
