"""The event, the comment, annotations and outputs."""
