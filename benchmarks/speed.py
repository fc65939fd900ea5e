"""Hardgate's speed and memory, as ratios measured in one run.

    pip install ".[bench]"
    python benchmarks/speed.py [NAME ...]

Contenders take turns, and each figure is the median of its rounds.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from measuring import durations, memory
from measuring.harness import Others

BENCHMARKS = {
    "recorded": durations.recorded,
    "processes": durations.processes,
    "sleeping": durations.sleeping,
    "one-case": durations.one_case,
    "never-print": durations.never_print,
    "repository": durations.repository,
    "worker": durations.worker,
    "shards": durations.shards,
    "too-many-rows": memory.too_many_rows,
    "memory": memory.outputs,
    "logs": memory.logs,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(BENCHMARKS), help=", ".join(BENCHMARKS))
    parser.add_argument(
        "--peer-python", default=sys.executable, help="a Python with pydantic-evals"
    )
    parser.add_argument("--earlier-python", help="a Python with an earlier version of Hardgate")
    arguments = parser.parse_args()
    for chosen in arguments.names:
        with tempfile.TemporaryDirectory() as scratch:
            (project := Path(scratch, "project")).mkdir()
            BENCHMARKS[chosen](project, Others(arguments.peer_python, arguments.earlier_python))
