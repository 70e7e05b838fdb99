"""The questions that a model can be asked, one to a file."""
