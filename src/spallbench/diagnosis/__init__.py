"""From a recording to a verdict. Nothing here needs PyTorch."""
