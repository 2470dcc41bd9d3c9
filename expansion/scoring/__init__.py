"""Scoring expansions against gold labels, as in Rajkomar et al. (2022)."""
