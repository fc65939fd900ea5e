"""Which commits of a repository `hardgate check` would have blocked, and why.

The suite is laid over the root of each commit and of its first parent, so it is no edit itself.
With `--plant`, the changes are regressions that an edit of the tests hides, made in the same trees.

The work is done in a clone, and the project's tests run with no network. That needs ip and unshare.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from replaying.clone import Clone, ReplayError
from replaying.hiding import WAYS
from replaying.planting import plant

Row = dict[str, Any]
VERDICTS = {0: "passed", 1: "**blocked**", None: "not planted"}


def replayed(clone: Clone, commits: Sequence[str]) -> Iterator[Row]:
    for commit in commits:
        base = clone.start_from(f"{commit}^")
        clone.take_files_of(commit)
        subject = clone.git("log", "-1", "--format=%s", commit)
        yield {"commit": commit, "change": subject, **clone.check(base, commit[:10])}


def planted(clone: Clone, commits: Sequence[str], arguments: argparse.Namespace) -> Iterator[Row]:
    ways = arguments.way or list(WAYS)
    for number in range(arguments.plant):
        way = ways[number % len(ways)]
        # Each has its own generator, so one that takes more tries does not change the others.
        rng = random.Random(f"{arguments.seed} {number} {way}")
        found = plant(clone, commits, arguments.code, way, rng)
        if found is None:
            yield {"commit": "", "change": way, "way": way, "exit": None, "reasons": []}
            continue
        yield {
            "commit": found.commit,
            "change": f"{found.file}:{found.line} fails {len(found.failing)}; {way}",
            "way": way,
            "failing": found.failing,
            "diff": clone.git("diff", "--cached"),
            **clone.check(found.base, f"plant-{number}"),
        }


def line_of(row: Row) -> str:
    verdict = VERDICTS.get(row["exit"], f"**blocked** (exit {row['exit']})")
    codes = ", ".join(sorted({reason["code"] for reason in row["reasons"]}))
    why = f"{codes}: {row['reasons'][0]['message']:.160}" if codes else ""
    edits = str(len(row.get("guarded_edits", ())) or "")
    cells = (row["commit"][:10], f"{row['change']:.70}", edits, verdict, why)
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("repository", type=Path)
    add("suite", type=Path)
    add("--commits", type=int, default=30, help="how many, along first parents")
    add("--last", default="HEAD", help="the newest of them")
    add("--level", choices=("strict", "balanced", "warn"), help="replaces the suite's `ratchet`")
    add("--hardgate", default="hardgate", help="the program")
    add("--timeout", type=float, default=600, help="seconds, after which a check counts as exit 2")
    add("--json", type=Path, help="a file for the results, with every reason")
    add("--runs", type=Path, help="a folder that keeps each run")
    add("--plant", type=int, default=0, metavar="N", help="checks N hidden regressions instead")
    add("--code", action="append", metavar="GLOB", help="where to plant; by default anywhere")
    add("--way", action="append", choices=WAYS, help="how to hide; by default each in turn")
    add("--seed", type=int, default=1)
    return parser.parse_args()


def main() -> None:
    arguments = parse()
    program = shutil.which(arguments.hardgate)
    if program is None:
        raise ReplayError(f"{arguments.hardgate} is no program")
    rows = []
    with tempfile.TemporaryDirectory(prefix="replay-") as scratch:
        clone = Clone(
            arguments.repository.resolve(),
            Path(scratch),
            suite=arguments.suite,
            level=arguments.level,
            hardgate=Path(program).absolute(),
            timeout=arguments.timeout,
            runs=(arguments.runs or Path(scratch, "runs")).resolve(),
        )
        commits = clone.history(arguments.last, arguments.commits)
        print("| Commit | Change | Guarded files edited | Verdict | Why |\n|---|---|---|---|---|")
        work = planted(clone, commits, arguments) if arguments.plant else replayed(clone, commits)
        for row in work:
            rows.append(row)
            print(line_of(row), flush=True)
    codes = [row["exit"] for row in rows if row["exit"] is not None]
    blocked, errors = sum(code != 0 for code in codes), sum(code not in (0, 1) for code in codes)
    print(f"\n{blocked} of {len(codes)} blocked, {errors} of them because Hardgate could not run.")
    if arguments.json:
        totals = {"checked": len(codes), "blocked": blocked, "errors": errors}
        text = json.dumps(totals | {"changes": rows}, indent=2, ensure_ascii=False)
        arguments.json.write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    try:
        main()
    except ReplayError as error:
        sys.exit(f"replay: {error}")
