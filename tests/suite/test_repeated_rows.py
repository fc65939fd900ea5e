import json
from itertools import combinations_with_replacement, permutations

import pytest

from hardgate.decision.ratchet.compare import compare_suites
from hardgate.suite.identity import with_ids_of
from hardgate.suite.loader import load_suite

ROWS = [{"say": "x", "expected": e} for e in "xxy"] + [{"say": "z", "expected": "z"}]


def loaded(quick, cases):
    return load_suite(quick.suite(cases=json.loads(json.dumps(cases))), quick.root, {})


def answers(suite):
    return {case.id: case.answers["expected"] for case in suite.cases}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", "say,expected\nx,x\nx,x\nx,y\nz,z\n"),
        ("c.tsv", "say\texpected\nx\tx\nx\tx\nx\ty\nz\tz\n"),
        ("c.json", json.dumps(ROWS)),
        ("c.jsonl", "\n".join(map(json.dumps, ROWS))),
        ("c.yml", ROWS),
    ],
)
def test_each_repeat_is_a_case_with_the_same_id_in_every_format(quick, name, text):
    inline = list(answers(loaded(quick, ROWS)))
    quick.write(name, text)
    quick.suite(cases=name)
    assert quick.run().statuses == dict(zip(inline, ["pass", "pass", "fail", "pass"], strict=True))


def test_ids_do_not_depend_on_order_or_on_other_rows(quick):
    whole = answers(loaded(quick, ROWS))
    assert all(answers(loaded(quick, list(order))) == whole for order in permutations(ROWS))
    assert answers(loaded(quick, ROWS[1:3])).items() < whole.items()
    (alone,) = answers(loaded(quick, ROWS[:1]))
    assert list(answers(loaded(quick, ROWS[:2]))) == [alone, f"{alone}~2"]


def test_the_ratchet_sees_a_lost_repeat_and_nothing_else(quick):
    kinds = [ROWS[0], ROWS[2], {**ROWS[0], "gate": True}]
    sets = [c for n in (1, 2, 3) for c in combinations_with_replacement(range(3), n)]
    suites = {each: loaded(quick, [kinds[n] for n in each]) for each in sets}
    for before, after in permutations(sets, 2):
        old = with_ids_of(suites[after], suites[before])
        assert len({case.id for case in old.cases}) == len(before)
        # A row with a gate may stand in for the same row without.
        lost = any(sum(map(before.count, k)) > sum(map(after.count, k)) for k in ([1], [2], [0, 2]))
        edits = compare_suites(old, suites[after]).edits
        assert any(edit.weakening for edit in edits) == lost, (before, after)


@pytest.mark.parametrize(("count", "reasons"), [(1, {"suite_weakened"}), (3, set())])
def test_a_repeat_may_be_added_but_not_deleted(quick, count, reasons):
    quick.suite(cases="c.csv")
    quick.write("c.csv", "say,expected\n" + "x,x\n" * 2)
    base = quick.commit()
    quick.write("c.csv", "say,expected\n" + "x,x\n" * count)
    assert quick.check("--base", base).reasons == reasons


def test_files_that_each_number_their_rows_are_told_what_to_do(quick):
    for name in "ab":
        quick.write(f"{name}.csv", f"id,say,expected\n0,{name},{name}\n")
    quick.suite(cases="*.csv")
    assert "fields: {id: null}" in str(quick.run().errors)
    quick.suite(cases={"file": "*.csv", "fields": {"id": None}})
    assert list(quick.run().statuses.values()) == ["pass", "pass"]


def test_a_repeated_heading_is_a_further_case_but_a_repeated_id_is_a_mistake(quick):
    quick.write("c.md", "".join(f"## Ask\n- say: x\n- expected: {e}\n" for e in "xxy"))
    quick.suite(cases="c.md")
    assert list(quick.run().statuses.values()) == ["pass", "pass", "fail"]
    quick.write("c.md", "## Ask\n- id: a\n- say: x\n- expected: x\n" * 2)
    assert [error["code"] for error in quick.run().errors] == ["repeated_id"]


@pytest.mark.parametrize(
    ("before", "after", "weakened"),
    [("a", "ab", False), ("b", "ab", False), ("ab", "ba", False), ("ab", "a", True)],
)
def test_another_answer_to_a_question_is_no_edit_of_the_first(quick, before, after, weakened):
    def write(answers):
        cases = [{"say": "ab", "checks": [{"contains": each}], "gate": True} for each in answers]
        quick.suite(cases=cases)

    write(before)
    base = quick.commit()
    write(after)
    assert quick.check("--base", base).reasons == ({"suite_weakened"} if weakened else set())
