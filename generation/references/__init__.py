"""Transcripts that give generation its style, statistics and content."""
