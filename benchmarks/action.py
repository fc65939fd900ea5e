"""How long a job takes with this Action, as a ratio to an earlier commit's, under act.

    python benchmarks/action.py COMMIT

It needs what the tests of the Action need: act, ip, unshare and HARDGATE_WHEELS.
"""

import argparse
import io
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.act import ACTION, Hosted, Runner, with_inputs
from support.project import REPOSITORY, Project

JOBS = {"the workflow that init writes": {"pages": "branch"}, "site: false": {"site": False}}


def job_seconds(source, inputs):
    """Of a pull request on the starter suite. Nothing is cached or compiled beforehand."""
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()) as log:
        folder = Path(scratch)
        project = Project(folder / "project")
        hosted = Hosted(Runner(folder, source), project, folder)
        project.hardgate("init", "--action", ACTION)
        # The first release does not know this key.
        suite = project.root / "evals/starter.eval.yml"
        suite.write_text(re.sub(r"(?m)^ratchet:.*\n", "", suite.read_text("utf-8")), "utf-8")
        project.commit()
        project.git("checkout", "-q", "-b", "change")
        project.write("README.md", "A change.")
        project.commit()
        workflow = with_inputs(hosted.workflow(), **inputs)
        started = time.monotonic()
        finished = hosted.pull_request(workflow)
        seconds = time.monotonic() - started
        has_site = any(hosted.artifacts.glob("hardgate-site-*/index.html"))
    if finished.code or has_site != inputs.get("site", True):
        sys.exit(log.getvalue())
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the version to compare with")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", arguments.commit], cwd=REPOSITORY)
        subprocess.run(["tar", "-xC", earlier], input=archive, check=True)
        for name, inputs in JOBS.items():
            rounds = [
                [job_seconds(source, inputs) for source in (Path(earlier), REPOSITORY)]
                for _ in range(arguments.rounds)
            ]
            before, now = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name}: {now:.1f} s against {before:.1f} s, a ratio of {now / before:.2f}")


if __name__ == "__main__":
    main()
