"""The kinds of system under test. They observe and never judge."""
