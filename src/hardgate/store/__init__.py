"""Run folders, git trees, change records and the history branch."""
