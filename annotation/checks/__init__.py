"""Checks on raters: calibration and attention items, hidden repeats, adjudication, and exclusion."""
