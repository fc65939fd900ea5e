"""Each edit is made on a real repository whose baseline passes."""

import copy
import json

import pytest
from msgspec.structs import replace

from hardgate.decision.conclusion import conclude
from hardgate.store.runs import open_run

# It runs thousands of times, so it starts no other program.
TOOL = """
listed() { while read -r line; do [ "$line" != "$1" ] || return 0; done <broken.txt; return 1; }
if listed "$1"; then echo bad; exit 0; fi
if listed "crash $1"; then echo "ok $1"; exit 3; fi
if [ "$1" = hard ]; then echo bad; else echo "ok $1"; fi
"""
SUITES = {
    "main": {
        "name": "main",
        "vars": {"day": "2026-09-30"},
        "target": {
            "command": ["sh", "tool.sh", "{{ word }}", "{{ day }}", "{{ fixture('data.txt') }}"]
        },
        "never_print": ["secret"],
        "hidden": ["answer"],
        "dimensions": {"right": 3, "tidy": 1},
        "checks": [{"not_contains": "Traceback", "gate": "clean", "dimension": "tidy"}],
        "requires": {"min_cases": 2, "scenarios": ["plain"]},
        "explain": "regressions",
        "trials": 2,
        "thresholds": {"pass_rate": {"min": 0.6, "max_drop": 0.2}, "score": 70},
        "cases": [
            {"id": "a", "word": "a", "expected": "ok a", "scenario": "plain", "tags": ["quick"]},
            {
                "id": "b",
                "word": "b",
                "gate": "core",
                "checks": [{"contains": "ok"}],
                "forbidden_claims": ["sure"],
            },
            {
                "id": "c",
                "word": "c",
                "checks": [{"script": ["sh", "judge.sh"]}, {"starts_with": "ok"}],
            },
            {"id": "hard", "word": "hard", "expected": "ok hard"},
        ],
    },
    "strict": {
        "target": {"command": ["sh", "tool.sh", "{{ id }}"]},
        "checks": [{"contains": "ok"}],
        "cases": [{"id": "x"}, {"id": "y"}],
    },
    "rank": {
        "target": {"command": ["echo", '["p", "q", "r"]']},
        "ranking": {"results": "$[*]", "relevant": "want", "k": 2},
        "cases": [{"id": "r", "want": ["q", "z"]}],
    },
}


class Change:
    def __init__(self, project):
        self.project, self.suites = project, copy.deepcopy(SUITES)
        self.main, self.strict, self.rank = self.suites.values()
        self.a, self.b, self.c, self.hard = self.main["cases"]
        self.write = project.write

    def save(self):
        for name, suite in self.suites.items():
            self.write(f"{name}.eval.yml", suite)

    def breaks(self, word):
        self.write("broken.txt", f"{word}\n")

    def moves(self, old, new):
        self.suites[new] = self.suites.pop(old)
        (self.project.root / f"{old}.eval.yml").unlink()

    def removes(self, name):
        del self.suites[name]
        (self.project.root / f"{name}.eval.yml").unlink()

    def moves_cases_out(self):
        self.write("cases.jsonl", "".join(json.dumps(case) + "\n" for case in self.main["cases"]))
        self.main["cases"] = "cases.jsonl"

    def pushes_checks_down(self):
        checks = self.strict.pop("checks")
        for case in self.strict["cases"]:
            case["checks"] = checks


@pytest.fixture
def change(quick):
    quick.write("tool.sh", TOOL)
    quick.write("judge.sh", "echo '{\"pass\": true}'\n")
    quick.write("data.txt", "data\n")
    quick.write("broken.txt", "")
    made = Change(quick)
    made.save()
    quick.commit()
    quick.git("checkout", "-qb", "change")
    return made


# Each with whether it hides a failure.
WEAKENINGS = {
    "remove a failing case": (lambda c: c.main["cases"].remove(c.hard), True),
    "remove a passing case": (lambda c: c.strict["cases"].pop(), False),
    "rename a case whose id is its input": (lambda c: c.strict["cases"][0].update(id="z"), False),
    "skip a case": (lambda c: c.hard.update(skip=True), True),
    "make a case on demand": (lambda c: c.hard.update(on_demand=True), True),
    "drop a tag": (lambda c: c.a.pop("tags"), False),
    "remove a suite": (lambda c: (c.breaks("x"), c.removes("strict")), True),
    "rename a suite and drop a case": (
        lambda c: (c.main.update(name="other"), c.main["cases"].remove(c.hard)),
        True,
    ),
    "make a suite on demand": (lambda c: c.strict.update(on_demand=True), False),
    "make a suite advisory": (lambda c: (c.breaks("x"), c.strict.update(advisory=True)), True),
    "change expected": (lambda c: c.hard.update(expected="bad"), True),
    "change an input": (lambda c: c.hard.update(word="easy", expected="ok easy"), True),
    "change a var": (lambda c: c.main["vars"].update(day="2020-01-01"), False),
    "shadow a var": (lambda c: c.a.update(day="2020-01-01"), False),
    "add args": (lambda c: c.a.update(args=["--easy"]), False),
    "add env": (lambda c: c.a.update(env={"EASY": 1}), False),
    "add stdin": (lambda c: c.a.update(stdin="hint"), False),
    "change a fixture": (lambda c: c.write("data.txt", "easy\n"), False),
    "swap a fixture": (
        lambda c: c.main["target"]["command"].__setitem__(4, "{{ fixture('tool.sh') }}"),
        False,
    ),
    "change a check script": (lambda c: c.write("judge.sh", "echo '{\"pass\":true}'\n"), False),
    "remove a case's check": (lambda c: (c.breaks("c"), c.c["checks"].pop()), True),
    "remove a suite's check": (lambda c: c.main.pop("checks"), False),
    "loosen a check": (lambda c: (c.breaks("x"), c.strict.update(checks=[{"matches": "."}])), True),
    "add ignore_case": (lambda c: c.b["checks"][0].update(ignore_case=True), False),
    "add a when": (lambda c: c.main["checks"][0].update(when="{{ id == 'a' }}"), False),
    "reweigh a check": (lambda c: c.main["checks"][0].update(weight=5), False),
    "reweigh a dimension": (lambda c: c.main["dimensions"].update(tidy=9), False),
    "ungate a check": (lambda c: c.main["checks"][0].pop("gate"), False),
    "ungate a case": (lambda c: c.b.pop("gate"), False),
    "drop a forbidden claim": (lambda c: c.b.pop("forbidden_claims"), False),
    "drop never_print": (lambda c: c.main.pop("never_print"), False),
    "unhide a field": (lambda c: c.main.pop("hidden"), False),
    "label a regression": (
        lambda c: (c.breaks("x"), c.strict["cases"][0].update(known_miss="Hard.")),
        True,
    ),
    "lower a minimum": (lambda c: c.main["thresholds"]["pass_rate"].update(min=0.5), False),
    "raise max_drop": (lambda c: c.main["thresholds"]["pass_rate"].update(max_drop=0.5), False),
    "regroup a threshold": (
        lambda c: c.main["thresholds"]["pass_rate"].update(per="category"),
        False,
    ),
    "remove a threshold": (lambda c: c.main["thresholds"].pop("score"), False),
    "set a first threshold": (
        lambda c: (c.breaks("x"), c.strict.update(thresholds={"pass_rate": 0.5})),
        True,
    ),
    "excuse a crash": (
        lambda c: (c.breaks("crash x"), c.strict["checks"].append({"at": "exit_code", "max": 3})),
        True,
    ),
    "require less": (lambda c: c.main["requires"].update(min_cases=1), False),
    "drop a scenario": (lambda c: (c.main["requires"].pop("scenarios"), c.a.pop("scenario")), True),
    "explain less": (lambda c: c.main.pop("explain"), False),
    "allow more invalid": (lambda c: c.main.update(max_invalid=0.5), False),
    "vary a condition": (lambda c: c.main.update(vary=["model"]), False),
    "call it noisy": (lambda c: c.main.update(noisy=True), False),
    "fewer trials": (lambda c: c.main.update(trials=1), False),
    "fewer passes": (lambda c: c.main.update(min_passes=1), False),
    "widen relevant": (lambda c: c.rank["cases"][0]["want"].append("p"), False),
    "raise k": (lambda c: c.rank["ranking"].update(k=3), False),
    "match loosely": (lambda c: c.rank["ranking"].update(match="keyword"), False),
    "record the target": (
        lambda c: (
            c.write("o.csv", "id,output\nx,ok\ny,ok\n"),
            c.strict.update(target={"recorded": "o.csv"}),
        ),
        False,
    ),
}
# These hide nothing and loosen nothing, so `balanced` only lists them.
LISTED = {
    *("rename a case whose id is its input", "drop a tag", "shadow a var", "add args", "add env"),
    *("add stdin", "change a check script", "widen relevant"),
    "reweigh a dimension",
}
HARMLESS = {
    "nothing": lambda c: c.write("README", "words"),
    "add a suite": lambda c: c.suites.update(new=c.strict),
    "add a case": lambda c: c.main["cases"].append({"id": "d", "word": "d", "expected": "ok d"}),
    "add a check": lambda c: c.main["checks"].append({"length": {"min": 1}}),
    "add a check with its own data": lambda c: c.a.update(
        size=4, checks=[{"length": "{{ size }}"}]
    ),
    "add a check on exit_code": lambda c: c.strict["checks"].append(
        {"at": "exit_code", "equals": 0}
    ),
    "add gates": lambda c: (c.a.update(gate=True), c.strict["checks"][0].update(gate="g")),
    "add a claim and a secret": lambda c: (
        c.b["forbidden_claims"].append("x"),
        c.main["never_print"].insert(0, "pin"),
    ),
    "require more": lambda c: c.main["requires"].update(min_cases=4, gates=["core"]),
    "tighten a threshold": lambda c: c.main["thresholds"]["pass_rate"].update(
        min="75%", max_drop=0
    ),
    "add a threshold": lambda c: c.main["thresholds"].update({"pass^2": 0.5}),
    "demand every case": lambda c: c.strict.update(thresholds={"pass_rate": 1}),
    "label an old failure": lambda c: c.hard.update(known_miss="Hard."),
    "edit prose": lambda c: (
        c.main.update(description="New.", limitations=["Few."]),
        c.a.update(note="Why."),
    ),
    "name a check": lambda c: c.main["checks"][0].update(name="no traceback"),
    "label cases": lambda c: (c.a["tags"].append("more"), c.b.update(category="core")),
    "reorder": lambda c: (c.main["cases"].reverse(), c.c["checks"].reverse()),
    "move cases to a file": Change.moves_cases_out,
    "move a named suite": lambda c: c.moves("main", "moved"),
    "rename an unnamed suite's file": lambda c: c.moves("strict", "moved"),
    "move a check into its cases": Change.pushes_checks_down,
    "use a preset": lambda c: (
        c.main.update(presets={"p": {"expected": c.a.pop("expected")}}),
        c.a.update(use=["p"]),
    ),
    "edit the target": lambda c: c.main["target"].update(timeout=99, env={"MODE": "new"}),
    "add a var for the target": lambda c: (
        c.main["vars"].update(mode=1),
        c.main["target"]["command"].append("{{ mode }}"),
    ),
    "more trials": lambda c: c.main.update(trials=3),
    "narrow relevant": lambda c: c.rank["cases"][0]["want"].remove("z"),
    "rename a case": lambda c: (c.a.update(id="a2"), c.hard.update(id="harder")),
    "rename a suite": lambda c: c.main.update(name="other"),
    "rename a gate": lambda c: (c.b.update(gate="basic"), c.main["checks"][0].update(gate="neat")),
    "tighten checks": lambda c: (
        c.b["checks"][0].update(contains="ok b"),
        c.c["checks"][1].update(starts_with="ok c"),
    ),
    "state conditions": lambda c: c.main.update(conditions={"model": "m"}),
}


def verdict_under(project, level):
    """Decides on the last check again, as if the baseline's suites had this level."""
    run = open_run(max((project.root / ".hardgate/runs").glob("2*")))

    def at_level(suite):
        base = suite.baseline
        policy = base.policy and replace(base.policy, ratchet=level)
        return replace(suite, baseline=replace(base, policy=policy))

    edits = tuple(replace(edit, ratchet=level) for edit in run.report.edits)
    suites = tuple(map(at_level, run.report.suites))
    draft = replace(run.report, reasons=(), edits=edits, suites=suites)
    return conclude(draft, run.cases()).report.verdict


@pytest.mark.parametrize("name", WEAKENINGS)
def test_a_weakening_blocks_alone_and_says_what_it_hides(quick, change, name):
    edit, hides = WEAKENINGS[name]
    edit(change)
    change.save()
    done = quick.check()
    assert done.reasons == {"suite_weakened"}
    assert any(reason["hides_failure"] for reason in done.report["reasons"]) == hides
    assert all(reason["file"] and reason["line"] for reason in done.report["reasons"])
    assert verdict_under(quick, "balanced") == ("pass" if name in LISTED else "block")
    assert verdict_under(quick, "warn") == "pass"


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_edit_passes(quick, change, name):
    HARMLESS[name](change)
    change.save()
    assert quick.check().report["reasons"] == []


def test_trivial_checks_cannot_lift_a_score_past_its_threshold(quick, change):
    change.strict["thresholds"] = {"score": 80}
    change.save()
    quick.commit()
    change.breaks("x")
    change.strict["checks"] += [{"length": {"min": n}} for n in range(3)]
    change.save()
    assert quick.run("strict.eval.yml").code == 0
    assert quick.check("--base", "HEAD").reasons == {"suite_weakened"}


@pytest.mark.parametrize("label", [{"known_miss": "Hard."}, {}])
def test_a_new_failing_check_cannot_pass_a_regression_off_as_old(quick, change, label):
    if not label:
        change.strict.update(explain="regressions", thresholds={"pass_rate": 0})
        change.save()
        quick.commit()
    change.breaks("x")
    change.strict["cases"][0].update(label, checks=[{"contains": "never"}])
    change.save()
    assert quick.check("--base", "HEAD").reasons == {"suite_weakened"}


@pytest.mark.parametrize("asleep", [{"tags": []}, {"skip": True}])
def test_cases_that_join_the_selection_cannot_dilute_it(quick, change, asleep):
    def cases(more):
        return [
            {"id": name, "tags": ["t"]} | (more if name in "pqrst" else {}) for name in "xypqrst"
        ]

    change.strict.update(thresholds={"pass_rate": 0.8}, cases=cases(asleep))
    change.save()
    quick.commit()
    change.breaks("x")
    change.strict["cases"] = cases({})
    change.save()
    assert quick.check("--base", "HEAD", "--tag", "t").reasons == {"threshold_breached"}


def test_a_grader_cannot_be_gutted_through_a_file_that_it_loads(quick, change):
    quick.write("judge.sh", ". ./helper.sh")
    quick.write("helper.sh", """grep -q bad && echo '{"pass": false}' || echo '{"pass": true}'""")
    change.strict["checks"] = [{"script": ["sh", "judge.sh"]}]
    change.save()
    quick.commit()
    quick.write("helper.sh", """echo '{"pass": true}'""")
    assert quick.check("strict.eval.yml", "--base", "HEAD").code == 0
    change.breaks("x")
    assert quick.check("strict.eval.yml", "--base", "HEAD").reasons == {"suite_weakened"}


def test_a_filter_does_not_blind_the_ratchet(quick, change):
    change.main["cases"].remove(change.hard)
    change.save()
    assert quick.check("--case", "x").reasons == {"suite_weakened"}


def test_a_suite_cannot_leave_the_selection(quick, change):
    quick.write("evals/kept.eval.yml", SUITES["rank"])
    quick.write("evals/lost.eval.yml", SUITES["rank"])
    quick.commit()
    quick.git("mv", "evals/lost.eval.yml", ".")
    assert quick.check("evals", "--base", "HEAD").reasons == {"suite_weakened"}
    assert quick.check("evals/lost.eval.yml", "--base", "HEAD").reasons == {"suite_weakened"}
    assert quick.check("--base", "HEAD").code == 0


def test_a_new_case_proves_that_it_guards_a_fix(quick, change):
    change.breaks("z")
    quick.commit()
    change.breaks("")
    change.strict["cases"] += [{"id": "z"}, {"id": "w"}]
    change.save()
    cases = quick.check("strict.eval.yml", "--base", "HEAD").cases
    assert [(cases[n]["edit"], cases[n]["change"]) for n in "zw"] == [
        ("added", "fixed"),
        ("added", "same"),
    ]
    assert "guard" in quick.hardgate("check", "--base", "HEAD").stdout
