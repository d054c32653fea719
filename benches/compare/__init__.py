"""Whole processes of dda, side by side with its peers. docs/project/performance.md has the figures."""
