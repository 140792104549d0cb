"""Models, free of Lightning and Hydra."""
