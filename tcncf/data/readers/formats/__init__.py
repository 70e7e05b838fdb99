"""Formats with a name, each known by its contents."""
