"""Classifier networks: (batch, channels, window) in, (batch, classes) logits out."""
