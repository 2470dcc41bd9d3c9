"""Expansion of clinical abbreviations."""
