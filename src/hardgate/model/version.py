"""The version of the program and of what it stores."""

VERSION = "0.1.0"
FORMAT = 1
