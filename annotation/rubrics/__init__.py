"""Rubrics: the templates that ship, what makes one valid, versioning, and the editor."""
