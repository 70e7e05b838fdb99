"""Lists, their reasons, and users who were not in training."""
