"""Models outside the harness: bundles, and exporting runs as bundles."""
