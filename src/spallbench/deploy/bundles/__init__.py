"""A model in one file, and its predictions. Nothing here needs PyTorch."""
