"""Processes, files, HTTP, templates and masking."""
