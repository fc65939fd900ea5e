"""Writes the benchmark's suites, and times whole processes."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HARDGATE = [sys.executable, "-m", "hardgate"]
GIT = [
    "git",
    "-c",
    "user.name=Benchmark",
    "-c",
    "user.email=benchmark@example.test",
    "-c",
    "gc.auto=0",
]


class Others(NamedTuple):
    """The Python of each program that Hardgate is compared with."""

    pydantic_evals: str
    earlier_hardgate: str | None


def measure(argv: list[str], folder: Path, exit_code: int = 0) -> tuple[float, float]:
    """Seconds of wall time, and the peak memory in MB."""
    started = time.perf_counter()
    with (folder.parent / "log").open("w") as log:
        process = subprocess.Popen(argv, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != exit_code:
        raise SystemExit(f"{argv} failed:\n{(folder.parent / 'log').read_text()[-2000:]}")
    return time.perf_counter() - started, usage.ru_maxrss / (
        1024 if sys.platform == "linux" else 2**20
    )


def race(
    contenders: dict[str, list[str]], folder: Path, rounds: int, exit_code: int = 0
) -> dict[str, tuple[float, float]]:
    """The median time and the highest memory of each."""
    laps = [
        {name: measure(argv, folder, exit_code) for name, argv in contenders.items()}
        for _ in range(rounds)
    ]
    return {
        name: (statistics.median(lap[name][0] for lap in laps), max(lap[name][1] for lap in laps))
        for name in contenders
    }


def write_suite(folder: Path, name: str, target: dict, cases: list[dict], **keys: object) -> str:
    (folder / f"{name}.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    (folder / f"{name}.eval.yml").write_text(
        json.dumps({"target": target, "cases": f"{name}.jsonl", **keys})
    )
    return f"{name}.eval.yml"


def words(count: int) -> list[dict]:
    return [{"id": str(n), "word": str(n), "expected": str(n)} for n in range(count)]


def run(*arguments: str, jobs: int = 4) -> list[str]:
    return [*HARDGATE, "run", f"-j{jobs}", "--out", "../run", *arguments]


def check(*arguments: str) -> list[str]:
    return [*HARDGATE, "check", "-j4", "--out", "../run", *arguments]


def reused_cases(folder: Path) -> int:
    """How many stored results the last run used as its baseline."""
    [suite] = json.loads((folder.parent / "run/report.json").read_text())["suites"]
    return suite["baseline"]["reused_cases"]


def commit_and_publish(folder: Path, suite: str) -> None:
    for step in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Baseline"]):
        measure([*GIT, *step], folder)
    measure(run(suite), folder)
    measure([*HARDGATE, "publish", "../run"], folder)
    measure([*GIT, "switch", "-c", "change"], folder)
    measure([*GIT, "commit", "--allow-empty", "-m", "Change"], folder)
