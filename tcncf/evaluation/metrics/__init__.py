"""Ranking metrics, one to a file. Each takes the held-out ranks and k, and gives one value for each user."""
