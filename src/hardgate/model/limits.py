"""Limits on input, all far above real use. A refusal names the one that was passed."""

MEGABYTE = 1024 * 1024

FILE_BYTES = 256 * MEGABYTE
"""One suite, case or data file, after unzipping."""
NESTING = 100
ALIAS_VALUES = 1_000_000
"""Values that YAML aliases may add to one file."""
CASES = 1_000_000
TRIALS = 1_000
TEMPLATE_CHARACTERS = 10 * MEGABYTE
TEMPLATE_SECONDS = 10.0
"""Of processor time, for one rendering."""
PATTERN_SECONDS = 2.0
PATTERN_PARTS = 100_000
"""In one pattern, with each repeat written out as often as it must match."""

DEFAULT_STREAM_BYTES = 10 * MEGABYTE
DEFAULT_TIMEOUT = 60.0
SETUP_TIMEOUT = 1800.0
ARMS = 64
