import subprocess
import sys

import pytest

from hardgate.messages import using_language

NO_DESCRIPTORS = """
import pathlib, resource
from hardgate.clients.processes import Processes
processes = Processes()
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
seen = processes.run(["true"], cwd=pathlib.Path(), env={}, timeout=9)
print(seen.fault, seen.error)
"""


@pytest.fixture
def run(processes, tmp_path):
    return lambda *argv, **more: processes.run(argv, cwd=tmp_path, env={}, timeout=20, **more)


def test_the_lack_of_file_descriptors_is_reported_without_one():
    done = subprocess.run([sys.executable, "-c", NO_DESCRIPTORS], capture_output=True, text=True)
    assert done.stdout.startswith("unavailable the system could start no process"), done.stderr


def test_an_input_larger_than_the_pipe_may_be_read_late_or_never(run, tmp_path):
    text = "x" * 1_000_000
    assert run("/bin/cat", stdin=text).stdout == text
    assert run("/bin/sh", "-c", "exit 3", stdin=text).exit_code == 3
    assert run("/bin/sh", "-c", "exec >&- 2>&-; /bin/cat > copy", stdin=text).exit_code == 0
    assert (tmp_path / "copy").read_text() == text


def test_an_error_is_translated_and_its_arguments_are_users_text(run):
    error = run("./nothing").error
    with using_language("zh"):
        assert str(error) == "找不到 `./nothing`"
    assert type(error.arguments["program"]) is str
