"""From settings and a split to a trained model."""
