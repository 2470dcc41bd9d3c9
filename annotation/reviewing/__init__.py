"""Masking what may be patient text as it comes in, and the review that lets it through to raters."""
