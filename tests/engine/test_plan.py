"""A plan is a value: it says what would run, and runs nothing."""

from contextlib import ExitStack

import pytest

from hardgate.engine.load import load
from hardgate.engine.options import Options
from hardgate.engine.plan import make_plan

TARGET = {"command": ["sh", "-c", "touch called; echo $0", "{{ say }}"]}
KEPT, OTHER = ({"id": name, "say": name, "expected": name} for name in ("kept", "other"))


@pytest.fixture
def jobs(quick, monkeypatch):
    """Each job's role, whose cases, target and code it pairs, and its cases."""
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    quick.suite(target=TARGET, cases=[KEPT, OTHER])
    quick.commit()

    def side(root):
        return "new" if root == quick.root.resolve() else "old"

    def jobs(against_baseline=True):
        options = Options(folder=str(quick.root), against_baseline=against_baseline, base="HEAD")
        with ExitStack() as stack:
            plan = make_plan(load(options, stack))
        assert not (quick.root / "called").exists()
        return [
            (job.role, side(cases.root), side(target.root), side(code), [c.id for c in job.cases])
            for job in plan.jobs
            for cases, target, code in [job.pairing]
            if job.cases
        ]

    return jobs


def test_a_run_is_one_job(jobs):
    assert jobs(against_baseline=False) == [("candidate", "new", "new", "new", ["kept", "other"])]


def test_a_check_also_runs_the_new_cases_on_the_old_code(quick, jobs):
    quick.suite(target=TARGET, cases=[KEPT, OTHER, KEPT | {"id": "added"}])
    assert jobs() == [
        ("candidate", "new", "new", "new", ["kept", "other", "added"]),
        ("baseline", "new", "old", "old", ["kept", "other", "added"]),
    ]


@pytest.mark.parametrize("rest", [[], [OTHER | {"say": "else"}]], ids=["removed", "new input"])
def test_a_case_whose_call_is_gone_runs_as_it_was_on_both_sides(quick, jobs, rest):
    quick.suite(target=TARGET, cases=[KEPT, *rest])
    assert [job for job in jobs() if job[1] == "old"] == [
        ("earlier", "old", "new", "new", ["other"]),
        ("earlier_baseline", "old", "old", "old", ["other"]),
    ]


def test_an_edited_answer_needs_no_further_call(quick, jobs):
    quick.suite(target=TARGET, cases=[KEPT, OTHER | {"expected": "else"}])
    assert [role for role, *_ in jobs()] == ["candidate", "baseline"]


def test_a_removed_suite_is_tried_on_the_new_code(quick, jobs):
    (quick.root / "a.eval.yml").unlink()
    assert jobs() == [("removed", "old", "old", "new", ["kept", "other"])]


@pytest.mark.parametrize("use", ["cases", "recording"])
def test_a_guessed_encoding_is_named_in_the_report(quick, use):
    text = "这是一个用来测试编码的句子，里面有足够多的常用汉字。"
    quick.write(
        "rows.tab", f"id\t{'output' if use == 'recording' else 'say'}\na\t{text}\n".encode("gbk")
    )
    keys = {"cases": "rows.tab"} if use == "cases" else {"target": {"recorded": "rows.tab"}}
    quick.suite(checks=[{"equals": text}], **keys)
    done = quick.run()
    assert done.statuses == {"a": "pass"}
    [note] = done.report["notes"]
    assert "rows.tab" in note
    assert "gb18030" in note
