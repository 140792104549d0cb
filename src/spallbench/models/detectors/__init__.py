"""Models that learn healthy running, and score how far a window is from it."""
