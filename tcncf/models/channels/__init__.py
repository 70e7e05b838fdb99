"""The channels, one to a file. Shapes: B users in a batch, n items for each of them, f the factor size."""
