"""A recording's cases keep their identity, although stored runs hold only their masked names."""

import json

import pytest


def record(quick, *ids):
    rows = ({"id": name, "category": "team-5678", "output": "ok"} for name in ids)
    quick.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def published(quick):
    quick.suite(
        target={"recorded": "rows.jsonl"},
        never_print=[{"matches": r"\d{4}"}],
        checks=[{"equals": "ok"}],
        overrides={"user-1234": {"gate": "account"}},
    )
    record(quick, "user-1234", "user-4321")
    quick.write(".gitignore", "first")
    quick.commit()
    assert quick.run("--out", "first").code == quick.hardgate("publish", "first").code == 0
    return quick


def test_an_unrelated_change_passes_against_the_stored_baseline(published):
    published.write("README", "New")
    done = published.check()
    assert (done.reasons, done.report["edits"]) == (set(), [])
    assert done.suite["baseline"]["reused_cases"] == 2


def test_a_row_that_is_gone_still_blocks(published):
    record(published, "user-1234")
    assert published.check().reasons == {"suite_weakened"}


def test_regrading_finds_the_override(published):
    cases = published.run("--regrade", "first").cases.values()
    assert [(case["status"], case["gate"]) for case in cases] == [
        ("pass", "account"),
        ("pass", None),
    ]
