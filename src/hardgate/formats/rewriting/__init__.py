"""Replaces single values in a user's file, and keeps every other byte."""
