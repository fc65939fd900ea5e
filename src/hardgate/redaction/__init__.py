"""Decides what of users' text may be stored or shown."""
