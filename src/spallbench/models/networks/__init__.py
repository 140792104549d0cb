"""Classifier networks: (batch, channels, window) in, (batch, classes) logits out.

Each has `.features` and `.head`; see `Network`.
"""
