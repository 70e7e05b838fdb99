"""From files to a data set and its split. Nothing here imports torch."""
