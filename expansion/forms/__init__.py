"""The forms of the expansion pages. Those that queue a job serve the API too."""
