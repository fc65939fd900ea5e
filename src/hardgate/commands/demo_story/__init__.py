"""`hardgate demo`."""
