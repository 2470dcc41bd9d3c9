"""Before rating: sizing a study, and its analysis plan."""
