"""What a user's machine may lack. CI lacks nothing, so there a skip is a failure."""

import os

import pytest


def lacking(reason):
    if os.environ.get("HARDGATE_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def wheels():
    """The folder that stands in for the package index."""
    return os.environ.get("HARDGATE_WHEELS") or lacking(
        "HARDGATE_WHEELS does not name a folder that scripts/download-wheels filled"
    )


def axe():
    """The script of axe-core."""
    return os.environ.get("HARDGATE_AXE") or lacking("HARDGATE_AXE does not name axe.min.js")
