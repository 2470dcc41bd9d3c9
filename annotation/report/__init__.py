"""A study's report: one printable file that holds no item's text and no rater's name."""
