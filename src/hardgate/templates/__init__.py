"""Jinja for suites, and the names that templates can read."""
