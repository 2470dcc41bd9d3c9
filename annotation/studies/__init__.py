"""Creating and running a study, and the people in it."""
