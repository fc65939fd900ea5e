"""On Windows the command line points to WSL, before it imports anything that needs POSIX."""

import subprocess
import sys

import pytest

from hardgate.commands.main import COMMANDS
from support.project import Outcome

AS_ON_WINDOWS = """
import os, select, signal, sys
sys.modules.update(dict.fromkeys(["fcntl", "termios", "pwd", "grp", "resource", "tty", "pty"]))
del os.killpg, os.uname, select.poll, signal.SIGHUP, signal.SIGKILL
sys.platform = "win32"
from hardgate.commands.main import main
sys.exit(main())
"""


def on_windows(folder, *words):
    argv = [sys.executable, "-c", AS_ON_WINDOWS, *words]
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    return Outcome(done.returncode, done.stdout, done.stderr)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_says_to_use_wsl(tmp_path, command):
    done = on_windows(tmp_path, command, "--json")
    assert [error["code"] for error in done.errors] == ["unsupported_platform"]
    assert "WSL" in done.stderr


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_the_version_and_the_overview_still_print(tmp_path, flag):
    done = on_windows(tmp_path, flag)
    assert (done.code, "hardgate" in done.stdout) == (0, True)
