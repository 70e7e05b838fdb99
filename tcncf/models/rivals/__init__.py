"""The rivals, one family to a file."""
