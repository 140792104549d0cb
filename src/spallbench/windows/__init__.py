"""From spans to batches."""
