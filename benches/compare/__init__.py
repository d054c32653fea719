"""Whole processes of dda, side by side with its peers. docs/performance.md has the figures."""
