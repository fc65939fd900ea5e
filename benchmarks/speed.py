"""Hardgate's speed and memory, as ratios measured in one run.

    pip install ".[bench]"
    python benchmarks/speed.py [processes] [one-case] [worker] [memory] [logs] [shards]

Contenders take turns, and each figure is the median of its rounds.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

HARDGATE = [sys.executable, "-m", "hardgate"]
PYDANTIC_EVALS = """
import asyncio, sys
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

async def task(word):
    process = await asyncio.create_subprocess_exec("echo", word, stdout=asyncio.subprocess.PIPE)
    return (await process.communicate())[0].decode().strip()

cases = [Case(name=str(n), inputs=str(n), expected_output=str(n)) for n in range(int(sys.argv[1]))]
dataset = Dataset(name="echo", cases=cases, evaluators=[EqualsExpected()])
report = dataset.evaluate_sync(task, max_concurrency=4, progress=False)
assert report.averages().assertions == 1
"""
WORKER = """
import json, sys
for line in sys.stdin:
    print(json.dumps({"output": json.loads(line)["input"]}), flush=True)
"""
ECHO = {"command": ["echo", "{{ word }}"]}


def measure(argv: list[str], folder: Path) -> tuple[float, float]:
    """Seconds of wall time, and the peak memory in MB."""
    started = time.perf_counter()
    with (folder.parent / "log").open("w") as log:
        process = subprocess.Popen(argv, cwd=folder, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"{argv} failed:\n{(folder.parent / 'log').read_text()[-2000:]}")
    return time.perf_counter() - started, usage.ru_maxrss / (
        1024 if sys.platform == "linux" else 2**20
    )


def race(
    contenders: dict[str, list[str]], folder: Path, rounds: int
) -> dict[str, tuple[float, float]]:
    """The median time and the highest memory of each."""
    laps = [
        {name: measure(argv, folder) for name, argv in contenders.items()} for _ in range(rounds)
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


def run(*arguments: str) -> list[str]:
    return [*HARDGATE, "run", "-j4", "--out", "../run", *arguments]


def commit_and_publish(folder: Path, suite: str) -> None:
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.test"]
    for step in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Baseline"]):
        measure([*git, *step], folder)
    measure(run(suite), folder)
    measure([*HARDGATE, "publish", "../run"], folder)
    measure([*git, "commit", "--allow-empty", "-m", "Change"], folder)


def processes(folder: Path, peer: str) -> None:
    contenders = {
        "xargs": ["sh", "-c", "seq 1000 | xargs -P4 -n1 echo"],
        "hardgate": run(write_suite(folder, "echo", ECHO, words(1000))),
        "pydantic-evals": [peer, "-c", PYDANTIC_EVALS, "1000"],
    }
    times = race(contenders, folder, 7)
    for name, (seconds, _) in times.items():
        print(
            f"1,000 processes, {name}: {seconds:.2f} s, {seconds / times['xargs'][0]:.2f} x xargs"
        )


def one_case(folder: Path, peer: str) -> None:
    contenders = {
        "ours": run(write_suite(folder, "one", ECHO, words(1))),
        "theirs": [peer, "-c", PYDANTIC_EVALS, "1"],
    }
    (ours, _), (theirs, _) = race(contenders, folder, 11).values()
    print(f"One case: {ours:.3f} s, {ours / theirs:.2f} x pydantic-evals ({theirs:.3f} s)")


def worker(folder: Path, _: str) -> None:
    target = {"worker": [sys.executable, "-c", WORKER], "input": "{{ word }}"}
    small, large = (write_suite(folder, f"n{n}", target, words(n)) for n in (10_000, 100_000))
    commit_and_publish(folder, large)
    check = [*HARDGATE, "check", "-j4", "--out", "../run", large]
    times = race({"small": run(small), "large": run(large), "check": check}, folder, 3)
    [suite] = json.loads((folder.parent / "run/report.json").read_text())["suites"]
    assert suite["baseline"]["reused_cases"] == 100_000
    (few, _), (many, peak), (checked, check_peak) = times.values()
    print(f"Worker, 100,000 cases: {many:.1f} s, {many / few:.1f} x 10,000 cases, {peak:.0f} MB")
    print(f"Their check with a stored baseline: {checked / many:.2f} x run, {check_peak:.0f} MB")


def memory(folder: Path, _: str) -> None:
    (folder / "output.txt").write_text("0123456789" * 20_000)
    cases = [{"id": str(n)} for n in range(5000)]
    # Each case has a failing check, since a failure is what keeps a part of its output in memory.
    keys = {"checks": [{"contains": "absent"}], "thresholds": {"pass_rate": 0}}
    _, peak = measure(
        run(write_suite(folder, "large", {"command": ["cat", "output.txt"]}, cases, **keys)), folder
    )
    print(f"5,000 outputs of 200 KB: {peak:.0f} MB")


def write_log(path: Path, tool: str, count: int, size: int) -> None:
    """Every other sample fails. The log is written piece by piece, as it takes a gigabyte."""
    answers = ((n, "Paris" if n % 2 else "Lyon", f" {n} ".ljust(size, "x")) for n in range(count))
    if tool == "inspect":
        header = {"version": 2, "status": "success", "eval": {"task": "t", "model": "m"}}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("header.json", json.dumps(header))
            for n, city, rest in answers:
                sample = {"id": n, "input": f"Q{n}", "target": "Paris"}
                sample["output"] = {"completion": city + rest}
                sample["scores"] = {"match": {"value": n % 2, "explanation": city + rest}}
                archive.writestr(f"samples/{n}_epoch_1.json", json.dumps(sample))
        return
    with path.open("w") as file:
        if tool == "promptfoo":
            prompts = [{"raw": "{{q}}", "label": "{{q}}", "provider": "m"}]
            head = {"version": 3, "prompts": prompts, "stats": {"successes": count, "failures": 0}}
            file.write('{"results": ' + json.dumps(head)[:-1] + ', "results": [')
        for n, city, rest in answers:
            if tool == "lm-eval":
                row = {"doc_id": n, "doc": f"Q{n}", "target": "Paris", "exact_match": n % 2}
                print(
                    json.dumps(row | {"resps": [[city + rest]], "filtered_resps": [city]}),
                    file=file,
                )
            else:
                test = {"vars": {"q": f"Q{n}"}, "assert": [{"type": "contains", "value": "Paris"}]}
                row = {"success": n % 2 == 1, "testCase": test, "testIdx": n, "promptIdx": 0}
                file.write("," * (n > 0) + json.dumps(row | {"response": {"output": city + rest}}))
        file.write("]}}" * (tool == "promptfoo"))


def logs(folder: Path, _: str) -> None:
    for tool in ("promptfoo", "inspect", "lm-eval"):
        suite = {"target": {"recorded": {"file": "log", "format": tool}}}
        (folder / "log.eval.yml").write_text(json.dumps(suite | {"thresholds": {"pass_rate": 0.5}}))
        peaks = []
        for size in (100, 10_000):
            write_log(folder / "log", tool, 100_000, size)
            peaks.append(measure(run("log.eval.yml"), folder)[1])
        short, long = peaks
        print(
            f"{tool}, 100,000 outputs of 10 KB: {long:.0f} MB, {long / short:.2f} x with 100 bytes"
        )


def shards(folder: Path, _: str) -> None:
    rng = random.Random(1)
    cases = [
        {"id": str(n), "seconds": round(min(rng.paretovariate(1.2) / 25, 2), 3), "expected": ""}
        for n in range(120)
    ]
    suite = write_suite(folder, "uneven", {"command": ["sleep", "{{ seconds }}"], "jobs": 1}, cases)

    def spread() -> str:
        times = [measure(run(suite, "--shard", f"{n}/4"), folder)[0] for n in range(1, 5)]
        return f"the slowest takes {max(times) / min(times) - 1:.0%} longer than the quickest"

    print(f"Four shards, no history: {spread()}")
    commit_and_publish(folder, suite)
    print(f"Four shards, with history: {spread()}")


BENCHMARKS: dict[str, Callable[[Path, str], None]] = {
    "processes": processes,
    "one-case": one_case,
    "worker": worker,
    "memory": memory,
    "logs": logs,
    "shards": shards,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(BENCHMARKS), help=", ".join(BENCHMARKS))
    parser.add_argument(
        "--peer-python", default=sys.executable, help="a Python with pydantic-evals"
    )
    arguments = parser.parse_args()
    for chosen in arguments.names:
        with tempfile.TemporaryDirectory() as scratch:
            (project := Path(scratch, "project")).mkdir()
            BENCHMARKS[chosen](project, arguments.peer_python)
