"""How the report site scales, against a plain ten-page Material site built on the same machine.

    python benchmarks/site_scale.py [--runs 500] [--cases 1000] [--big-change 10000]

The runs are generated, with a fixed seed. Every case has an input, a JSON output, three checks
and a baseline result; each run changes 2% of the outputs, and half of those change status.
It needs about 2 GB of temporary disk, and Playwright with a `chromium` on PATH.
"""

import argparse
import json
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from hardgate.decision.figures import show
from hardgate.model import codec
from hardgate.model.observation import Observation
from hardgate.model.report import Metric, Report, SuiteReport
from hardgate.model.result import CaseReport, Change, CheckResult, Input, Result
from hardgate.model.revisions import Origin, Revision
from hardgate.model.values import digest
from hardgate.report.site.links import change_page
from hardgate.store.runs import write_run


def result(case: int, revision: int, passes: bool) -> Result:
    question = f"How do I renew permit {case}? 第 {case} 号许可如何续期？"
    answer = {
        "status": "FOUND" if passes else "UNKNOWN",
        "answer": f"Permit {case} is renewed at desk {revision}, with the form and a photograph.",
        "sources": [f"guide/{case % 40}.md", "guide/index.md"],
    }
    status: Literal["pass", "fail"] = "pass" if passes else "fail"
    checks = (
        CheckResult(name="output json", status="pass", predicate="json", expected=True),
        CheckResult(name="exit_code equals", status="pass", predicate="equals", expected=0),
        CheckResult(
            name="$.status equals",
            status=status,
            predicate="equals",
            expected="FOUND",
            actual=None if passes else "UNKNOWN",
        ),
    )
    return Result(
        status=status,
        score=100 if passes else 200 / 3,
        input=Input(argv=("ask", question), data={"question": question}),
        output=Observation(exit_code=0, stdout=json.dumps(answer), duration=0.02),
        checks=checks,
        output_digest=digest(answer),
    )


def case_line(case: int, before: Result, after: Result) -> bytes:
    change: Change = "same" if before is after else "output_changed"
    if before.status != after.status:
        change = "fixed" if after.status == "pass" else "regressed"
    report = CaseReport(
        suite="permits",
        id=f"permit-{case}",
        category=f"desk-{case % 8}",
        result=after,
        baseline=before,
        change=change,
        digest=digest(case),
    )
    return codec.dump_record(report)


def write_history(folder: Path, runs: int, cases: int, changed_share: float) -> str:
    """Gives the last run's id."""
    chance = random.Random(1)
    results = [result(case, 0, chance.random() < 0.9) for case in range(cases)]
    unchanged = [case_line(case, found, found) for case, found in enumerate(results)]
    for number in range(1, runs + 1):
        lines = list(unchanged)
        for turn, case in enumerate(chance.sample(range(cases), round(cases * changed_share))):
            before = results[case]
            after = results[case] = result(case, number, (before.status == "pass") == turn % 2)
            lines[case] = case_line(case, before, after)
            unchanged[case] = case_line(case, after, after)
        counts = Counter[str](found.status for found in results)
        rate = counts["pass"] / cases
        metrics = {"pass_rate": Metric(value=rate, cases=cases, shown=show(rate, "rate"))}
        report = Report(
            id=f"run-{number:05}",
            verdict="pass",
            command="check",
            started_at=f"{datetime(2026, 1, 1) + timedelta(hours=number):%Y-%m-%dT%H:%M:%SZ}",
            origin=Origin(mainline=True),
            candidate=Revision(commit=digest(number), subject=f"Change {number}"),
            baseline=Revision(commit=digest(number - 1)),
            suites=(SuiteReport(name="permits", counts=dict(counts), metrics=metrics),),
        )
        (folder / report.id).mkdir(parents=True)
        write_run(folder / report.id, report, lines)
    return report.id


def cpu_seconds(*arguments: object) -> float:
    """Other load on the machine disturbs CPU time less than it does the clock."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def plain_site_seconds(folder: Path) -> float:
    (folder / "docs").mkdir(parents=True)
    (folder / "mkdocs.yml").write_text("site_name: Plain\ntheme: {name: material}\n")
    table = "| Case | Result |\n|---|---|\n" + "| one | pass |\n" * 20
    for page in range(10):
        (folder / "docs" / f"page-{page}.md").write_text(f"# Page {page}\n\n{table}")
    builds = [cpu_seconds("mkdocs", "build", "-f", folder / "mkdocs.yml") for _ in range(5)]
    return statistics.median(builds)


def browser_seconds(page_file: Path, last_case: str) -> dict[str, float]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-headless-shell")
        page = playwright.chromium.launch(executable_path=program).new_page()
        start = time.perf_counter()
        page.goto(page_file.as_uri())
        opened = time.perf_counter()
        page.fill(".filters [name=text]", last_case)
        page.wait_for_function("document.querySelectorAll('.case').length === 1")
        return {"open": opened - start, "first_filter": time.perf_counter() - opened}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--big-change", type=int, default=10_000, help="cases, all changed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        write_history(work / "history", arguments.runs, arguments.cases, 0.02)
        plain = plain_site_seconds(work / "plain")
        seconds = cpu_seconds("hardgate", "site", work / "history", "--out", work / "site")
        size = sum(path.stat().st_size for path in (work / "site").rglob("*") if path.is_file())
        big_run = write_history(work / "big", 1, arguments.big_change, 1)
        big_seconds = cpu_seconds("hardgate", "site", work / "big", "--out", work / "big-site")
        page = work / "big-site" / change_page(big_run)
        browser = browser_seconds(page, f"permit-{arguments.big_change - 1}")
    figures = {
        "plain_site_cpu_seconds": plain,
        "history_cpu_seconds": seconds,
        "times_plain": seconds / plain,
        "history_megabytes": size / 1e6,
        "big_change_cpu_seconds": big_seconds,
        **{f"big_change_{step}_seconds": taken for step, taken in browser.items()},
    }
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
