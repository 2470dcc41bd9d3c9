"""A study as a data set: one description of the tables, from which the files and their metadata are written."""
