"""Processes, files, HTTP, chat models and installed plug-ins."""
