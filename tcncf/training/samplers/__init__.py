"""Negative samplers, one to a file. They know the training interactions and nothing else."""
