"""One autoencoder, whose variants are choices of layers, corruption and penalties."""
