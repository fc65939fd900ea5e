"""A secret that equals one of Hardgate's own words damages no run and changes no verdict."""

import pytest

WORDS = [
    "run",
    "pass",
    "fail",
    "check",
    "local",
    "command",
    "rate",
    "fixture_update",
    "expected_change",
    "candidate",
]
SECRETS = {
    "words": [*WORDS, "artifacts", "privacy", "output", "pass_rate", "style", "model"],
    "digits": [{"matches": r"\d+"}],
    "letters": [{"matches": "[a-z]+"}],
}


def suite(quick, secrets, *, edited):
    """The target prints nothing that is a secret."""
    cases = [
        {"id": f"{kind}-{n}", "say": "OK", "expected": "OK", "category": kind, "scenario": kind}
        for kind, n in [("big", 1), ("big", 2), ("big", 3), ("small", 1)]
    ]
    if edited:
        cases[-1]["expected"] = "NO"
        del cases[0]
    quick.suite(
        cases=cases,
        checks=[{"length": {"min": 1}, "dimension": "style"}],
        dimensions={"style": 1},
        artifact={},
        conditions={"model": "new2" if edited else "old1"},
        requires={"scenarios": ["big", "absent"] if edited else ["big"]},
        thresholds={"pass_rate": {"min": 0.5, "per": "category"}, "score.style": 10},
        **({"never_print": secrets} if secrets else {}),
    )


def outcome(quick, secrets):
    suite(quick, secrets, edited=False)
    quick.commit()
    first = quick.run("--out", "runs/first")
    suite(quick, secrets, edited=True)
    second = quick.check("--out", "runs/second")
    compared = quick.hardgate("compare", "runs/first", "runs/second", "--json")
    return [
        (done.code, sorted(reason["code"] for reason in done.report["reasons"]))
        for done in (first, second, compared)
    ]


@pytest.mark.parametrize("secrets", SECRETS)
def test_never_print_changes_no_verdict(quick, secrets):
    quick.write(".gitignore", "runs\nsite\n")
    plain = outcome(quick, [])
    assert plain[0] == (0, [])
    assert {"needs_scenarios", "threshold_breached", "suite_weakened"} <= set(plain[1][1])
    assert outcome(quick, SECRETS[secrets]) == plain
    assert quick.hardgate("site", "runs", "--out", "site").code == 0


def test_nor_does_a_passed_variable(quick):
    env = {f"KEY_{word}": word for word in WORDS}
    quick.suite(
        target={"command": ["echo", "pass"], "pass_env": ["KEY_*"]}, cases=[{"expected": "pass"}]
    )
    assert quick.run("--out", "one", env=env).code == 0
    assert quick.hardgate("compare", "one", "one").code == 0
