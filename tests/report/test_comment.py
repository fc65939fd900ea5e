"""What a reviewer sees of a real `check` before unfolding anything."""

import copy
import json

import pytest

from hardgate.messages import using_language, verbatim
from hardgate.model.errors import Diagnostic, Location
from hardgate.report.comment import Comment
from hardgate.report.comment_frame import Context, render_failure
from hardgate.report.layout import MEANINGS
from hardgate.store.runs import open_run
from support.markdown import Shown

CONTEXT = Context(commit="0123456789abcdef", baseline="main")
SUITE = {
    "target": {"command": ["sh", "answer.sh", "{{ id }}"]},
    "thresholds": {"pass_rate": {"min": 0.9, "max_drop": 0.05}},
    "cases": [
        {"id": "stolen-card", "gate": True, "expected": "right"},
        *({"id": name, "expected": "right"} for name in "abcde"),
    ],
}


def breaking(*ids, how="echo wrong"):
    return f"case $1 in {'|'.join(ids) or 'none'}) {how} ;; *) echo right ;; esac"


def opening(folder, context=CONTEXT, foot="on commit 0123456789"):
    run = open_run(folder)
    whole = Comment(run.report, list(run.cases()), context).render(5, 60_000)
    in_sight, folded = whole.split("<details>", 1)
    assert not [code for code in MEANINGS if code in in_sight]
    assert all(reason.code in folded for reason in run.report.reasons)
    assert foot in folded.rpartition("</details>")[2]
    return [line.split(" <sub>")[0] for line in in_sight.split("\n") if line]


@pytest.fixture
def comment(quick):
    def of(program, suite=SUITE, *, before=None, earlier=SUITE, context=CONTEXT):
        quick.write("answer.sh", before or breaking())
        quick.write("a.eval.yml", earlier)
        quick.commit()
        quick.git("checkout", "-q", "-b", "change")
        quick.write("answer.sh", program)
        quick.write("a.eval.yml", suite)
        quick.commit()
        assert quick.check("--out", "../run").code in (0, 1)
        return opening(quick.root.parent / "run", context)

    return of


def test_a_lost_gate_is_the_one_cause_of_the_thresholds_that_it_misses(comment):
    assert comment(breaking("stolen-card")) == [
        "❌ **Blocked:** the hard gate `stolen-card` passed on main and fails here "
        "(expected right, got wrong).",
        "**Next:** Fix the code, since a hard gate must pass. "
        "To see the failure, run `hardgate run a.eval.yml --case stolen-card`.",
    ]


def test_regressions_that_miss_two_thresholds_are_one_cause_beside_a_lost_gate(comment):
    lines = comment(breaking("stolen-card", "a", "b"))
    assert [line for line in lines if line.startswith("**Also")] == [
        "**Also:** 2 cases passed on main and fail here (expected right, got wrong), "
        "so the suite `a` misses a threshold."
    ]
    assert "- They are `a`, `b`." in lines
    assert "hardgate update" not in "".join(lines)


@pytest.mark.parametrize("thresholds", [{}, {"thresholds": SUITE["thresholds"]}])
def test_one_crash_in_every_case_is_stated_once(comment, thresholds):
    suite = {"target": SUITE["target"], "cases": SUITE["cases"], **thresholds}
    text = "\n".join(comment("echo no database >&2; exit 3", suite, earlier=suite))
    assert text.count("no database") == 1
    assert "The same crash breaks 5 more cases." in text


def test_a_threshold_that_main_misses_too_is_not_put_down_to_a_case(comment):
    first, detail, _, step = comment(breaking("a"), before=breaking("a"))
    assert first == "❌ **Blocked:** the suite `a` misses its threshold on `pass_rate`."
    assert "below its minimum of 90%" in detail
    assert "hardgate accept" in step


def test_a_crash_behind_a_threshold_is_stated_once(comment):
    suite = SUITE | {"cases": SUITE["cases"][1:]}
    crash = "echo no database >&2; exit 3"
    assert "\n".join(comment(crash, suite, earlier=suite)).count("no database") == 1


def test_a_lost_gate_hides_no_other_cause(comment):
    cases = [case | {"category": "ab" if case["id"] in "ab" else "rest"} for case in SUITE["cases"]]
    suite = SUITE | {"cases": cases, "thresholds": {"pass_rate": {"min": 0.7, "per": "category"}}}
    text = "\n".join(comment(breaking("stolen-card", "a", "e"), suite, earlier=suite))
    assert "**Also:** the case `a` passed on main and fails here" in text
    assert "category `ab` is 50%" in text
    assert "category `rest`" not in text
    assert text.endswith("which does not block by itself.\n- `e`: expected right, got wrong")


def test_what_this_change_broke_comes_before_what_main_has_too(comment):
    suite = {"target": SUITE["target"], "cases": SUITE["cases"]}
    lines = comment(breaking("a", "b"), suite, before=breaking("a"), earlier=suite)
    assert lines[0].startswith("❌ **Blocked:** the case `b` passed on main")
    assert lines[2].startswith("**Also:** the case `a` fails here and on main")
    assert 'run `hardgate update --reason "..."`' in lines[-2]
    assert lines[-1].startswith("**To accept** 1 of the 2 reasons (the rest will still block)")


def test_removing_store_status_shows_no_output_before_it_is_merged(comment, quick):
    lines = comment(
        breaking("stolen-card", how="echo PRIVATE"), earlier=SUITE | {"store": "status"}
    )
    assert "(the check `expected` failed; this suite keeps no output)" in lines[0]
    assert "- `store` changed: status → all." in lines
    assert not [file for file in quick.root.parent.glob("run/*") if "PRIVATE" in file.read_text()]


def test_a_node_crash_is_told_by_its_error_and_not_by_its_last_line(comment):
    said = "TypeError: x is null\\n    at main (a.js:1)\\n\\nNode.js v20.1.0\\n"
    first = comment(breaking("stolen-card", how=f"printf '{said}' >&2; exit 1"))[0]
    assert first.endswith("(exited with code 1: TypeError: x is null).")


def test_a_removed_case_says_what_it_hides_and_how_to_accept_it(comment):
    suite = copy.deepcopy(SUITE)
    suite["cases"].pop()
    first, edit, hidden, _, step = comment(breaking("e"), suite)
    assert first.endswith("this change edits the suite `a` in a way that hides a failure.")
    assert edit == "- The case `e` was removed."
    assert hidden.endswith("expected right, got wrong")
    assert "hardgate accept" in step


def test_a_pass_names_the_regression_that_it_lets_through(comment):
    suite = SUITE | {"thresholds": {"pass_rate": 0.5}}
    assert comment(breaking("a"), suite, earlier=suite) == [
        "✅ **Passed:** 5 of 6 cases passed, 1 regressed.",
        "**Worth a look:** 1 case passed on main and fails here, which does not block by itself.",
        "- `a`: expected right, got wrong",
    ]


def test_an_output_stays_text_in_the_opening(comment):
    how = "echo '</details> @someone <img src=x> #12 `'"
    page = Shown("\n\n".join(comment(breaking("stolen-card", how=how))))
    assert set(page.tags) <= {"p", "strong", "code"}
    assert "@someone" not in page.outside_code
    assert "#12" not in page.outside_code


def test_a_full_stop_in_an_output_is_kept(comment):
    assert "(expected right, got right.)" in comment(breaking("stolen-card", how="echo right."))[0]


def test_a_run_that_was_made_in_english_is_told_in_chinese(comment, quick):
    comment(breaking("stolen-card", "a", "b"))
    with using_language("zh"):
        lines = opening(quick.root.parent / "run", foot="提交 0123456789")
    assert lines == [
        "❌ **已阻止：** 硬门禁 `stolen-card` 在 main 分支上通过，在本次变更中未通过"
        "（预期“right”，实际“wrong”）。",
        "**下一步：** 请修复代码，硬门禁必须通过。"
        "要复现失败，请运行 `hardgate run a.eval.yml --case stolen-card`。",
        "**另外：** 2 个用例在 main 分支上通过，在本次变更中未通过（预期“right”，实际“wrong”），"
        "导致套件 `a` 未达到阈值。",
        "- 涉及：`a`、`b`。",
        "- pass_rate 为 50%（3/6），低于下限 90%。基线为 100%。",
        "**下一步：** 请修复代码，使用例通过。",
    ]


@pytest.mark.parametrize("how", ["echo wrong", "echo no database >&2; exit 3"])
def test_a_run_that_stored_only_the_text_of_its_messages_reads_the_same(comment, quick, how):
    cases = [case | {"category": case["id"]} for case in SUITE["cases"]]
    suite = SUITE | {"cases": cases, "thresholds": {"pass_rate": {"min": 0.7, "per": "category"}}}
    program = breaking("stolen-card", "a", "e", how=how)
    lines = comment(program, suite, before=breaking("e", how=how), earlier=suite)
    assert "**Also:** the suite `a` misses its threshold on `pass_rate`." in lines
    folder = quick.root.parent / "run"
    for file in folder.glob("*.json*"):
        records = [json.loads(line) for line in file.read_text().splitlines()]
        file.write_text("".join(json.dumps(each | {"messages": {}}) + "\n" for each in records))
    assert {reason.message.id for reason in open_run(folder).report.reasons} == {"common.verbatim"}
    assert opening(folder) == lines


def test_a_run_that_could_not_start_opens_with_its_first_mistake():
    mistakes = [
        Diagnostic("x", verbatim(f"Wrong {n}."), verbatim("Fix it."), Location("a.eval.yml", n))
        for n in (1, 2)
    ]
    in_sight, folded = render_failure(mistakes, CONTEXT, most=5).split("<details>")
    assert "has not passed. Wrong 1. (`a.eval.yml:1`)\n\n**Next:** Fix it." in in_sight
    assert "Wrong 2." in folded
    assert "on commit 0123456789" in folded


def test_a_gate_that_awaits_review_is_shown_with_its_question(quick):
    quick.suite(cases=[{"id": "a", "say": "x", "gate": True, "checks": [{"manual": "礼貌"}]}])
    quick.run("--out", "../run")
    with using_language("zh"):
        lines = opening(quick.root.parent / "run", foot="提交 0123456789")
    assert any("需要人工审核（待审核的问题是“礼貌”）。" in line for line in lines)
