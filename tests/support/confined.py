"""Starts Hardgate as a real process that a test can signal, cap or give a small disk."""

import os
import shlex
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

from support.needs import lacking
from support.project import HARDGATE, Outcome, user_environment

MEMORY_MEGABYTES, PROCESSOR_SECONDS = 600, 30


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_alive(pid):
    """A dead orphan may wait long for its reaper, so a zombie counts as gone."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@contextmanager
def started(project, *arguments, before=(), env=None):
    process = subprocess.Popen(
        [*before, *HARDGATE, *map(str, arguments)],
        cwd=project.root,
        env=user_environment(**(env or {})),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )
    with process:
        try:
            yield process
        finally:
            process.kill()


def outcome_of(process):
    stdout, stderr = process.communicate(timeout=300)
    assert "Traceback" not in stderr, stderr
    return Outcome(process.returncode, stdout, stderr)


def after_shell(project, script, *arguments, wrapper=()):
    """Runs it in the shell that `script` has prepared."""
    before = [*wrapper, "sh", "-ec", f'{script}\nexec "$@"', "sh"]
    with started(project, *arguments, before=before) as process:
        return outcome_of(process)


def capped(project, *arguments, megabytes=MEMORY_MEGABYTES):
    """Past a cap the system ends it, so no assertion needs a clock."""
    script = f"ulimit -d {megabytes * 1024}; ulimit -t {PROCESSOR_SECONDS}"
    return after_shell(project, script, *arguments)


def on_a_mount(project, folder, options, *arguments, then="true"):
    """`folder` is a file system of its own, with limits that hold for root too. It is gone
    afterwards, so `then` is a shell command to look at it."""
    if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
        lacking("`unshare -rm` cannot make a mount namespace here")
    (project.root / folder).mkdir(parents=True, exist_ok=True)
    mount = f"mount -t tmpfs -o {options} none {shlex.quote(str(folder))} || exit 99"
    script = f'{mount}; "$@"; code=$?; {then}; exit $code'
    before = ["unshare", "-rm", "sh", "-c", script, "sh"]
    with started(project, *arguments, before=before) as process:
        return outcome_of(process)


def end_all(pids):
    for pid in filter(is_alive, pids):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
