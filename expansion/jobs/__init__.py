"""The expansion jobs, as a worker runs them."""
