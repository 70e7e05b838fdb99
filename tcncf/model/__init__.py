"""The network. Read it in this order: layout, channels, autoencoder, network."""
