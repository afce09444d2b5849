"""Whether to believe the best path."""
