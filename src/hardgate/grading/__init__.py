"""Subjects, predicates and scores. Pure."""
