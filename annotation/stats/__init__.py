"""Statistics as pure functions over arrays. What is undefined is None, with a reason."""
