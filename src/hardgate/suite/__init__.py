"""Reads suite files into the model, with line numbers."""
