"""From files on disk, or the simulator, to a catalog of signals."""
