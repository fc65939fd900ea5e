"""xdist runs nothing unless all of its workers collect the same tests in the same order."""

import os
import subprocess
import sys

from support.project import REPOSITORY

# The second collection believes that it is a year later, so that the test need not wait.
LATER = "import time; now = time.time; time.time = lambda: now() + 366 * 86400 + 3661; "
COLLECT = "import pytest; raise SystemExit(pytest.main(['--collect-only', '-q']))"


def collected(program, **env):
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=REPOSITORY,
        env=os.environ | env,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return [line for line in done.stdout.splitlines() if "::" in line]


def test_no_id_depends_on_the_time_the_hash_seed_or_chance(request):
    later = collected(LATER + COLLECT, PYTHONHASHSEED="2")
    # In a run of all tests, this process has made the first collection already.
    first = [item.nodeid for item in request.session.items]
    if len(first) != len(later) or os.environ.get("PYTHONHASHSEED") == "2":
        first = collected(COLLECT, PYTHONHASHSEED="1")
    assert first == later != []
