"""Models outside the harness: exporting runs as bundles, and diagnosing recordings."""
