"""Expansion of clinical abbreviations. `expand` and `open_expander` need neither Django nor a database."""

from expansion.expander import expand, open_expander

__all__ = ["expand", "open_expander"]
