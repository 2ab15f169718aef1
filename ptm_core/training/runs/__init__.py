"""What surrounds the training step: a run as a value, its file, and pausing and resuming it."""
