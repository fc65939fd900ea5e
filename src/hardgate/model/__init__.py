"""Frozen data that the other packages share."""
