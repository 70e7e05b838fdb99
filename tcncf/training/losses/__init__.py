"""Losses, one to a file. Each takes (1 + negatives, B) logits, the positive's first, and gives a value per positive."""
