"""Finds the folders that ship with the program."""

from pathlib import Path
from typing import Literal


def shipped(name: Literal["site", "fixtures"]) -> Path:
    """Inside the package in a wheel, and at the top level in a checkout."""
    package = Path(__file__).resolve().parents[1]
    packed = package / "_shipped" / name
    return packed if packed.is_dir() else package.parents[1] / name
