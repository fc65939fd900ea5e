"""No input or output reaches a results-only site, under any reason code."""

import json
from typing import get_args

from hardgate.model.report import ReasonCode

CANARY = "canary4711"
CRASH = ["sh", "-c", f"echo {CANARY} >&2; exit 1"]
APP = {"command": ["sh", "app.sh", "{{ say }}"]}


def case(name, **keys):
    return {"id": name, "say": CANARY, "expected": f"{CANARY} old", "note": CANARY, **keys}


def suites(quick, *, edited):
    extra = {"expected": f"{CANARY} new"} if edited else {}
    written = {
        "gates": {"cases": [case("lost", gate=True), case("never", gate=True, expected=CANARY)]},
        "crash": {"target": {"command": CRASH}, "thresholds": {"pass_rate": 0.5}},
        "advice": {"target": {"command": CRASH}, "thresholds": {"pass_rate": 1}, "advisory": True},
        "edit": {"cases": [case("a", **extra), case("skip", skip=CANARY)]},
        "explain": {"explain": "differences", "requires": {"scenarios": ["offline"]}},
        "script": {"checks": [{"script": CRASH}], "vars": {"customer": CANARY}},
        "setup": {"target": APP | ({} if edited else {"setup": [CRASH]})},
        "judged": {"judge": {"command": ["echo", CANARY, str(edited)]}},
    }
    for name, keys in written.items():
        quick.write(f"{name}.eval.yml", {"target": APP, "cases": [case("a"), case("b")]} | keys)
    quick.write("app.sh", f'echo "$1 {"new" if edited else "old"}"')


def published(quick, *flags):
    done = quick.hardgate("site", "runs", "--out", "site", *flags)
    assert done.code == 0, done.stderr
    files = (path for path in (quick.root / "site").rglob("*") if path.is_file())
    return "".join(f"{path.name} {path.read_text(errors='replace')}" for path in files)


def test_no_reason_or_record_gives_an_input_or_an_output_away(quick):
    quick.write(".gitignore", "runs\nsite\nshard\n")
    suites(quick, edited=False)
    quick.commit()
    suites(quick, edited=True)
    flags = ("--var", f"customer={CANARY}")
    reports = [quick.check("--out", "runs/blocked", *flags).report]
    quick.hardgate("accept", "--reason", "It is meant", *flags)
    reports.append(quick.check("--out", "runs/accepted", *flags).report)
    quick.run("--shard", "1/2", "--out", "shard")
    reports.append(quick.hardgate("join", "shard", "--out", "runs/lost", "--json").report)
    quick.run("--out", "runs/damaged")
    damaged = quick.root / "runs/damaged/cases.jsonl"
    damaged.write_text(damaged.read_text().replace('"pass"', json.dumps(CANARY)))

    codes = {reason["code"] for report in reports for reason in report["reasons"]}
    assert codes == set(get_args(ReasonCode))
    assert reports[1]["accepted"]
    digests = {
        one[key][:8]
        for suite in reports[0]["suites"]
        for one in suite["cases"]
        for key in ("digest", "output_digest")
        if one[key]
    }
    whole = published(quick)
    assert [text for text in (CANARY, *digests) if text not in whole] == []
    public = published(quick, "--results-only")
    assert [text for text in (CANARY, *digests) if text in public] == []
    assert all(text in public for text in ("threshold_breached", "It is meant", "crash.eval.yml"))


def test_a_reason_keeps_its_names_and_figures_and_nothing_of_the_output(quick):
    printed = json.dumps({CANARY: [CANARY], "n": 47114711, "ids": [CANARY]})
    checks = [
        {"at": "$", "has_fields": {CANARY: 1}},
        {"at": "$", "schema": {"properties": {"n": {}}, "additionalProperties": False}},
        {"at": "$", "schema": {"additionalProperties": {"type": "null"}}},
        {"at": "$.n", "equals": 1},
        {"at": "$.n", "max": 1},
        {"at": "$.ids", "each": {"equals": "x"}},
        {"at": "$.ids", "not_contains": CANARY},
        {"not_matches": "canary"},
    ]
    cases = [
        {"id": f"c{number}", "say": printed, "checks": [check | {"gate": "shape"}]}
        for number, check in enumerate(checks)
    ]
    cases.append({"id": "fine", "say": CANARY, "checks": [{"contains": "c", "name": CANARY}]})
    quick.suite(cases=cases, thresholds={"pass_rate": 0.5})
    quick.run("--out", "runs/one")
    public = published(quick, "--results-only")
    assert [text for text in (CANARY, "47114711") if text in public] == []
    assert all(text in public for text in ("$.n: (not published) → (not published)", "11.1%"))
    [table] = quick.root.glob("site/downloads/suites/*.csv")
    assert table.read_text().splitlines()[1].endswith(",(not published),(not published),")


def test_a_var_that_is_withheld_still_tells_two_runs_apart(quick):
    quick.write(".gitignore", ".hardgate")
    target = {"command": ["echo", "{{ word }}"]}
    quick.suite(vars={"word": ""}, target=target, cases=[{"id": "a", "expected": "x"}])
    quick.commit()
    assert [quick.run("--var", f"word={word}").code for word in "yx"] == [1, 0]
    quick.hardgate("site", "--out", "../site", "--results-only")
    [baseline] = json.loads((quick.root.parent / "site/downloads/baselines.json").read_text())
    assert baseline["state"] == "blocked"
