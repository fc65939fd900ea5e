"""Schedules cases, trials and repair rounds."""
