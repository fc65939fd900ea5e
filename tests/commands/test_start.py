"""The version, the overview and a usage error load no library, so that they are quick."""

import subprocess
import sys

import pytest

from support.project import REPOSITORY


@pytest.mark.parametrize(
    ("line", "code"), [("--version", 0), ("--help", 0), ("--language zh help", 0), ("nonsense", 2)]
)
def test_it_needs_only_the_standard_library(line, code):
    argv = [sys.executable, "-S", "-m", "hardgate", *line.split()]
    done = subprocess.run(argv, cwd=REPOSITORY / "src", capture_output=True, text=True)
    assert (done.returncode, "ModuleNotFoundError" in done.stderr) == (code, False)
