"""Graders that need the outside: a script, a model, a person or a plug-in."""
