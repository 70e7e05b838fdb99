"""Stored data and runs, and the processes that train them."""
