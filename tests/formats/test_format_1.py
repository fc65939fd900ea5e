"""Every version must open these files whole. Never make them again: add a new format beside them.

They come from `accept` and `check` on the project in support/stored_example.py.
"""

import json
import shutil
from pathlib import Path

from hardgate.model import codec
from hardgate.store.records import CHANGES_FOLDER, new_records
from hardgate.store.runs import open_run
from support.stored_example import commit_and_change

DATA = Path(__file__).with_name("data") / "format-1"
RUN = DATA / "run"


def as_far_as(stored, read):
    """What was read, without the fields that later versions have added."""
    if isinstance(stored, dict):
        return {key: as_far_as(value, read[key]) for key, value in stored.items()}
    if isinstance(stored, list):
        return [as_far_as(*pair) for pair in zip(stored, read, strict=True)]
    return read


def test_no_field_of_the_run_is_lost():
    run = open_run(RUN)
    lines = (RUN / "cases.jsonl").read_bytes().splitlines()
    stored = [json.loads((RUN / "report.json").read_bytes()), *map(json.loads, lines)]
    assert as_far_as(stored, codec.to_document([run.report, *run.cases()])) == stored


def test_the_run_means_what_it_meant():
    run = open_run(RUN)
    report, cases = run.report, {case.id: case for case in run.cases()}
    assert (report.format, report.command, report.verdict) == (1, "check", "pass")
    assert {(r.code, r.reason) for r in report.accepted} == {
        ("suite_weakened", "Words changed: 已改")
    }
    assert {edit.cases for edit in report.edits if edit.weakening} == {("edited",), ("removed",)}
    assert report.suites[0].metrics["pass_rate"].value == 4 / 6
    assert [cases[name].change for name in ("same", "fixed", "regressed")] == [
        "same",
        "fixed",
        "regressed",
    ]
    assert cases["added"].guards_fix
    assert cases["missed"].known_miss.plan == "Add one."
    assert [trial.status for trial in cases["regressed"].baseline.trials] == ["pass", "pass"]
    assert json.loads(cases["same"].result.output.stdout)["word"] == "票"


def test_the_commands_take_the_run(quick):
    quick.commit()
    compared = quick.hardgate("compare", RUN, RUN, "--json")
    assert (compared.code, compared.suite["metrics"]["mrr"]["value"]) == (0, 4 / 6)
    assert quick.hardgate("publish", RUN, "--json").report["has_cases"]
    built = quick.hardgate("site", "--out", "pages")
    assert built.code == 0
    assert "Skipped" not in built.stderr
    pages = (quick.root / "pages").rglob("*.html")
    assert any("Words changed: 已改" in page.read_text("utf-8") for page in pages)


def test_the_record_is_read_whole_and_still_accepts_its_change(quick):
    commit_and_change(quick)
    assert quick.check().reasons == {"suite_weakened"}
    shutil.copytree(DATA / "changes", quick.root / CHANGES_FOLDER)
    assert new_records(quick.root, None) == open_run(RUN).report.records != ()
    assert quick.check().code == 0
