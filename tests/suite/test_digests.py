"""The keys of format 1 have fixed places in the digests, which their declarations must match."""

import pytest

from hardgate.model.keys import Digest, keys_of
from hardgate.model.spec import CaseSpec, SuiteSpec
from hardgate.suite.loader import load_suite

CASE = {"id": "a", "say": "x", "spare": "y", "wanted": ["x"], "expected": "x"}
SUITE = {
    "target": {"command": ["echo", "{{ say }}"]},
    "trials": 2,
    "thresholds": {"pass_rate": 1},
    "cases": [CASE],
}
SHARED = {
    "checks": [{"contains": "x"}],
    "verify": {"command": ["true"]},
    "on_demand": True,
}
SUITE_EDITS = SHARED | {
    "$schema": "schema.json",
    "name": "other",
    "description": "Prose.",
    "limitations": "Prose.",
    "vars": {"unread": 1},
    "target": {"command": ["printf", "{{ say }}"]},
    "services": {"api": {"routes": [{"path": "/"}]}},
    "conditions": {"model": "m"},
    "vary": "judge",
    "hidden": "spare",
    "never_print": ["secret"],
    "off_limits": ["answers/**"],
    "max_invalid": 0.5,
    "dimensions": {"facts": 1},
    "artifact": {"extract": "code"},
    "repair": {"rounds": 1},
    "judge": {"command": ["true"]},
    "ranking": {"results": "$[*]", "relevant": "wanted", "k": 1},
    "measures": {"size": "$.size"},
    "metrics": ["pass@2"],
    "thresholds": {"pass_rate": 0.5},
    "requires": {"min_cases": 1},
    "explain": "differences",
    "diff_on": "stderr",
    "advisory": True,
    "trials": 3,
    "min_passes": 1,
    "noisy": True,
    "budget": {"calls": 2},
    "store": "status",
    "overrides": {"a": {"gate": True}},
    "cases": [CASE | {"say": "z"}],
}
CASE_EDITS = SHARED | {
    "category": "c",
    "scenario": "s",
    "tags": "t",
    "layer": "l",
    "note": "Prose.",
    "gate": True,
    "skip": True,
    "known_miss": "Why.",
    "args": ["-n"],
    "env": {"A": "1"},
    "stdin": "text",
    "files": {"f": "text"},
    "expected": "z",
    "forbidden_claims": "never",
}


@pytest.fixture
def changed(project):
    def digests(document):
        suite = load_suite(project.write("a.eval.yml", document), project.root, {})
        return suite.version, suite.cases[0].digest

    def changed(edit):
        differs = [a != b for a, b in zip(digests(SUITE), digests(SUITE | edit), strict=True)]
        return [Digest.NONE, Digest.VERSION, Digest.CASES][sum(differs)]

    return changed


def test_each_suite_key_changes_the_digest_that_it_declares(changed):
    found = {key: changed({key: value}) for key, value in SUITE_EDITS.items()}
    assert found == {key: keys_of(SuiteSpec)[key].digest for key in SUITE_EDITS}


def test_each_case_key_changes_the_digest_that_it_declares(changed):
    found = {key: changed({"cases": [CASE | {key: value}]}) for key, value in CASE_EDITS.items()}
    assert found == {key: keys_of(CaseSpec)[key].digest for key in CASE_EDITS}
