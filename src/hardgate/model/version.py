"""The version of the program and of what it stores."""

VERSION = "0.2.0"
FORMAT = 1
GRADING = 3
"""It rises whenever the same suite and code could get another result than before."""
