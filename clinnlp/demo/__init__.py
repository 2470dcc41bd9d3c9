"""Two studies to explore at once. Their texts are model-written and their ratings are simulated."""
