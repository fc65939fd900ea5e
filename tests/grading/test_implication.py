"""A check that is said to imply another must never pass where the other fails."""

import itertools
import json

import pytest

from hardgate.grading.checks import Outside, build_check
from hardgate.grading.evaluate import evaluate
from hardgate.grading.implication import implies_if_text, implying
from hardgate.grading.implied import expected_check
from hardgate.grading.subjects import Subjects
from hardgate.model.errors import NOWHERE
from hardgate.model.observation import Observation

OBJECT = {"type": "object", "properties": {"n": {"type": "number"}}}
CLOSED = OBJECT | {"additionalProperties": False}
# The second of each pair asks more than the first.
TIGHTER = [
    ({"contains": "ok"}, {"contains": "ok go"}),
    ({"contains": "ok"}, {"contains_all": ["ok", "go"]}),
    ({"contains": "OK", "ignore_case": True}, {"contains": "ok"}),
    ({"contains": "ok"}, {"expected": "ok go"}),
    ({"contains_all": ["ok"]}, {"contains_all": ["go", "ok"]}),
    ({"contains_any": ["ok", "no"]}, {"contains_any": ["ok"]}),
    ({"contains_any": ["ok", "no"]}, {"contains": "no"}),
    ({"not_contains": "no go"}, {"not_contains": "no"}),
    ({"not_contains": "ok"}, {"not_contains": "ok", "ignore_case": True}),
    ({"not_contains_any": ["no"]}, {"not_contains_any": ["no", "go"]}),
    ({"one_of": ["ok", "no"]}, {"one_of": ["ok"]}),
    ({"one_of": ["ok", "no"]}, {"equals": "no"}),
    ({"not_one_of": ["ok"]}, {"not_one_of": ["ok", "no"]}),
    ({"starts_with": "ok"}, {"starts_with": "ok g"}),
    ({"ends_with": "go"}, {"ends_with": "k go"}),
    ({"in_order": ["ok"]}, {"in_order": ["ok", "go"]}),
    ({"length": {"max": 9}}, {"length": {"min": 2, "max": 5}}),
    ({"length": {"min": 1, "max": 9}}, {"length": 2}),
    ({"at": "$.n", "min": 1}, {"at": "$.n", "min": 4}),
    ({"at": "$.n", "max": 9}, {"at": "$.n", "min": 1, "max": 5}),
    ({"at": "$.n", "min": 1}, {"at": "$.n", "equals": 5}),
    ({"at": "$.n", "close_to": [5, 4]}, {"at": "$.n", "close_to": [4, 1]}),
    ({"at": "$.n", "type": ["number", "string"]}, {"at": "$.n", "type": "number"}),
    ({"at": "$.n", "type": "number"}, {"at": "$.n", "type": "integer"}),
    ({"at": "$.xs", "each": {"min": 1}}, {"at": "$.xs", "each": {"min": 2}}),
    ({"expected": {"n": 5}}, {"expected": {"n": 5, "xs": [2]}}),
    ({"any_of": [{"contains": "ok"}, {"contains": "no"}]}, {"contains": "no"}),
    ({"contains": "ok", "when": {"contains": "go"}}, {"contains": "ok"}),
    ({"at": "$", "schema": OBJECT}, {"at": "$", "schema": OBJECT | {"required": ["n"]}}),
    ({"at": "$", "schema": OBJECT}, {"at": "$", "schema": CLOSED}),
]
OTHERS = [
    {"at": "$", "schema": CLOSED | {"properties": {"n": {"type": "number"}, "xs": {}}}},
    {"at": "$.xs[*]", "contains": "ok"},
    {"at": "$.xs[*]", "contains": "ok go"},
    {"at": "stderr", "contains": "ok go"},
    {"equals": "OK", "ignore_case": True},
]
DOCUMENTS = [{"n": n, "xs": xs} for n in (0, 1, 4, 5, 9, "a") for xs in ([1], [2], ["ok go"])]
OUTPUTS = [
    *("", "ok", "OK", "no", "go", "ok go", "go ok", "no go", "OK go", "ok and then go", "a go"),
    *map(json.dumps, [*DOCUMENTS, {"n": 5}, {}]),
]


def built(written):
    if "expected" in written:
        return expected_check(written["expected"], NOWHERE)
    return build_check(written, NOWHERE, Outside(None, lambda _: [], lambda _: False))


def implies(new, old):
    """Each output here is text."""
    return bool(implying([new], old)) or (old.at is None and implies_if_text([new], old))


def passed(check):
    seen = (Observation(stdout=output, stderr="ok go") for output in OUTPUTS)
    results = [evaluate(check, Subjects(each), None, None) for each in seen]
    return {o for o, r in zip(OUTPUTS, results, strict=True) if r is None or r.status == "pass"}


@pytest.mark.parametrize(("loose", "tight"), TIGHTER, ids=json.dumps)
def test_a_stricter_check_implies_the_looser_and_not_the_reverse(loose, tight):
    loose, tight = built(loose), built(tight)
    assert (implies(tight, loose), implies(loose, tight)) == (True, False)


def test_no_implied_check_fails_where_the_other_passes():
    checks = [built(written) for written in (*itertools.chain(*TIGHTER), *OTHERS)]
    for (new, of_new), (old, of_old) in itertools.permutations([(c, passed(c)) for c in checks], 2):
        assert not implies(new, old) or of_new <= of_old, (new.argument, old.argument)


def test_several_checks_may_imply_one():
    halves = [built({"contains": "ok"}), built({"contains": "go"})]
    whole = built({"contains_all": ["ok", "go"]})
    assert (implying(halves, whole), implying(halves[:1], whole)) == (halves, [])
