"""Run folders and fits on disk. Nothing here needs PyTorch."""
