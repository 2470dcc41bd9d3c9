"""Reading users' files as people really save them. Nothing here imports Django."""
