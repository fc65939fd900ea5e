"""How long Hardgate takes, against another program or against itself."""

import hashlib
import json
import random
import sys
import time
from pathlib import Path

from measuring.harness import (
    GIT,
    Others,
    check,
    commit_and_publish,
    measure,
    race,
    reused_cases,
    run,
    words,
    write_suite,
)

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


def recorded(folder: Path, others: Others) -> None:
    contenders = {}
    for count in (3000, 30_000):
        rows = (json.dumps({"id": str(n), "output": str(n)}) + "\n" for n in range(count))
        (folder / f"outputs{count}.jsonl").write_text("".join(rows))
        target = {"recorded": f"outputs{count}.jsonl"}
        contenders[str(count)] = run(write_suite(folder, f"n{count}", target, words(count)))
    if others.earlier_hardgate:
        arguments = ["-m", "hardgate", "run", "-j4", "--out", "../earlier", "n30000.eval.yml"]
        contenders["earlier"] = [others.earlier_hardgate, *arguments]
    (few, _), (many, _), *earlier = race(contenders, folder, 5).values()
    print(f"30,000 recorded cases: {many:.2f} s, {many / few:.1f} x 3,000 cases")
    for seconds, _ in earlier:
        print(f"That is {many / seconds:.2f} x the earlier Hardgate ({seconds:.1f} s)")


def processes(folder: Path, others: Others) -> None:
    contenders = {
        "xargs": ["sh", "-c", "seq 5000 | xargs -P4 -n1 echo"],
        "hardgate": run(write_suite(folder, "echo", ECHO, words(5000))),
        "pydantic-evals": [others.pydantic_evals, "-c", PYDANTIC_EVALS, "5000"],
    }
    times = race(contenders, folder, 5)
    for name, (seconds, _) in times.items():
        print(
            f"5,000 processes, {name}: {seconds:.2f} s, {seconds / times['xargs'][0]:.2f} x xargs"
        )


def sleeping(folder: Path, _: Others) -> None:
    cases = [{"id": str(n), "expected": ""} for n in range(1280)]
    contenders = {
        "xargs": ["sh", "-c", "yes 0.2 | head -n 1280 | xargs -P64 -n1 sleep"],
        "hardgate": run(write_suite(folder, "naps", {"command": ["sleep", "0.2"]}, cases), jobs=64),
    }
    (theirs, _), (ours, _) = race(contenders, folder, 5).values()
    print(f"1,280 cases that sleep 0.2 s, 64 at a time: {ours:.2f} s, {ours / theirs:.2f} x xargs")


def one_case(folder: Path, others: Others) -> None:
    contenders = {
        "ours": run(write_suite(folder, "one", ECHO, words(1))),
        "theirs": [others.pydantic_evals, "-c", PYDANTIC_EVALS, "1"],
    }
    (ours, _), (theirs, _) = race(contenders, folder, 11).values()
    print(f"One case: {ours:.3f} s, {ours / theirs:.2f} x pydantic-evals ({theirs:.3f} s)")


def worker(folder: Path, _: Others) -> None:
    target = {"worker": [sys.executable, "-c", WORKER], "input": "{{ word }}"}
    small, large = (write_suite(folder, f"n{n}", target, words(n)) for n in (10_000, 100_000))
    commit_and_publish(folder, large)
    times = race({"small": run(small), "large": run(large), "check": check(large)}, folder, 3)
    assert reused_cases(folder) == 100_000
    (few, _), (many, peak), (checked, check_peak) = times.values()
    print(f"Worker, 100,000 cases: {many:.1f} s, {many / few:.1f} x 10,000 cases, {peak:.0f} MB")
    print(f"Their check with a stored baseline: {checked / many:.2f} x run, {check_peak:.0f} MB")


def never_print(folder: Path, _: Others) -> None:
    cases = [
        {"id": str(n), "word": f"An ordinary answer, 普通的回答 {n}. " * 30} for n in range(100)
    ]
    contenders = {}
    for count in (400, 1600, 6400):
        keys = [f"sk-{hashlib.sha256(b'%d' % n).hexdigest()[:24]}" for n in range(count)]
        suite = write_suite(folder, f"n{count}", ECHO, cases, never_print=keys)
        contenders[f"{count:,}"] = run(suite)
    times = race(contenders, folder, 5)
    for count, (seconds, _) in times.items():
        print(
            f"never_print, {count} entries: {seconds:.2f} s, {seconds / times['400'][0]:.1f} x 400"
        )


def repository(folder: Path, _: Others) -> None:
    for n in range(30_000):
        path = folder / f"src/package{n // 1000}/module{n // 50}/file{n}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE = {n}\n" * 20)
    (folder / "greet.sh").write_text('echo "$1"\n')
    suite = write_suite(folder, "greet", {"command": ["sh", "greet.sh", "{{ word }}"]}, words(40))
    commit_and_publish(folder, suite)
    (folder / "greet.sh").write_text('printf "%s\\n" "$1"\n')
    # git reads every file again until its index is a second newer than they are.
    time.sleep(1.1)
    measure([*GIT, "commit", "-am", "Use printf"], folder)
    measure([*GIT, "gc"], folder)  # A clone's objects are packed.
    (ran, _), (checked, _) = race({"run": run(suite), "check": check(suite)}, folder, 7).values()
    assert reused_cases(folder) == 40
    print(f"check in a repository of 30,000 files: {checked:.2f} s, {checked / ran:.2f} x run")


def shards(folder: Path, _: Others) -> None:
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
