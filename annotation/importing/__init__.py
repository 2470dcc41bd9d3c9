"""Bringing items, metrics and ratings into a study: preview, stage, publish; and taking them out again."""
