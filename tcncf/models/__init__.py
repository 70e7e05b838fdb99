"""The network, its channels and its rivals."""
