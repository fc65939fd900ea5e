"""Chooses the baseline's commit, checks it out, and keeps it on its own code."""
