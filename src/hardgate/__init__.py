"""Hardgate: an eval gate for pull requests."""
