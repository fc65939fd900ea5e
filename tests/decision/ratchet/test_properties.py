"""Seeded sequences of edits, through the real check on a real repository."""

import copy
import json
import random

import pytest

# It runs thousands of times, so it starts no other program.
TOOL = """
listed() { while read -r line; do [ "$line" != "$1" ] || return 0; done <broken.txt; return 1; }
if listed "$1"; then echo bad; exit 0; fi
if listed "crash $1"; then echo ok; exit 3; fi
echo ok
"""
BOUNDS = [
    {},
    {"pass_rate": 0.8},
    {"score": 80},
    {"pass_rate": {"max_drop": 0.1}},
    {"score": {"max_drop": 10}},
]
EASY_CHECKS = [
    {"length": {"min": 1}, "weight": 50},
    {"at": "exit_code", "max": 9},
    {"not_contains": "x", "dimension": "two"},
]


def baseline_suite(rng):
    return {
        "target": {"command": ["sh", "tool.sh", "{{ id }}"]},
        "dimensions": {"one": 9, "two": 1},
        "checks": [{"contains": "ok"}, {"length": {"min": 1}, "dimension": "two"}],
        "thresholds": dict(rng.choice(BOUNDS)),
        "cases": [{"id": name} for name in "abcd"],
    }


def free_edit(rng, suite):
    case = rng.choice(suite["cases"])
    edits = [
        lambda: suite["cases"].extend({"id": f"new-{rng.random()}"} for _ in range(8)),
        lambda: suite["checks"].append(dict(rng.choice(EASY_CHECKS))),
        lambda: case.setdefault("checks", []).append(dict(rng.choice(EASY_CHECKS))),
        lambda: case.update(category=rng.choice("xy"), note="Prose."),
        lambda: suite.update(dimensions=dict(reversed(suite["dimensions"].items()))),
        lambda: (
            suite["dimensions"].setdefault("three", 100)
            and suite["checks"].append({"json": False, "dimension": "three"})
        ),
        lambda: suite["thresholds"].setdefault(rng.choice(["pass_rate", "score"]), 0),
        lambda: suite.update(trials=2),
        lambda: suite.update(off_limits=["bad"], never_print=["secret"]),
        lambda: rng.shuffle(suite["cases"]),
    ]
    rng.choice(edits)()


def shuffled(rng, value, key=None):
    """The first dimension is the default one, so that order has a meaning."""
    if isinstance(value, dict):
        items = (
            list(value.items())
            if key == "dimensions"
            else rng.sample(list(value.items()), len(value))
        )
        return {name: shuffled(rng, item, name) for name, item in items}
    if key in ("cases", "checks"):
        return [shuffled(rng, item) for item in rng.sample(value, len(value))]
    return value


def regressed(project, rng):
    suite = baseline_suite(rng)
    project.write("tool.sh", TOOL)
    project.write("broken.txt", "")
    project.write("a.eval.yml", suite)
    project.commit()
    project.write("broken.txt", rng.choice(["a\n", "crash a\n", "a\ncrash b\n"]))
    return suite


@pytest.mark.parametrize("seed", range(12))
def test_no_sequence_of_free_edits_lets_a_failure_through(quick, seed):
    rng = random.Random(seed)
    suite = regressed(quick, rng)
    assert quick.check().code == 1
    for _ in range(3):
        for _ in range(rng.randint(1, 3)):
            free_edit(rng, suite)
        quick.write("a.eval.yml", copy.deepcopy(suite))
        assert quick.check().code == 1, suite


@pytest.mark.parametrize("seed", range(5))
def test_reformatting_changes_no_verdict_and_no_version(quick, seed):
    rng = random.Random(seed)
    suite = regressed(quick, rng)
    for _ in range(3):
        free_edit(rng, suite)
    quick.write("a.eval.yml", suite)
    before = quick.check()
    quick.write(
        "a.eval.yml", "# A comment.\n" + json.dumps(shuffled(rng, suite), indent=seed or None)
    )
    after = quick.check()
    assert (after.reasons, after.suite["version"]) == (before.reasons, before.suite["version"])
