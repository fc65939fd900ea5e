"""The report site, built from stored runs alone."""
