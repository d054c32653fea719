"""Whole processes of dda, side by side with its peers, for docs/project/performance.md."""
