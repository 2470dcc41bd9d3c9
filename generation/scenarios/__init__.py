"""Prompts, topics, lexicons and case cards, as editable data."""
