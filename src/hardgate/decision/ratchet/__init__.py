"""Compares two versions of a suite by meaning. Every edit is a weakening unless it is ruled
free."""
