"""The expansion jobs, as a worker runs them, and what a researcher decides about them."""
