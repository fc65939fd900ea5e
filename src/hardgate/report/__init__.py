"""Shows a report. Nothing here decides."""
