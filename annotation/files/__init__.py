"""What users' files mean: items, metrics and ratings, read without a database."""
