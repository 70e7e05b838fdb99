"""From a model's scores to ranks, metrics and intervals."""
