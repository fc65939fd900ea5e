"""The terminal, Markdown and JUnit accounts of one made-up run."""

import io
import re

import pytest
from junitparser import JUnitXml
from msgspec.structs import replace
from wcwidth import width as columns

from hardgate.messages import Message, using_language, verbatim
from hardgate.model.policy import KnownMiss, Policy, Threshold
from hardgate.model.report import (
    Difference,
    Group,
    Metric,
    Reason,
    Report,
    SuiteBaseline,
    SuiteReport,
)
from hardgate.model.result import CaseReport, CheckResult, Confirmation, Result
from hardgate.model.revisions import Revision
from hardgate.report.junit import render_junit
from hardgate.report.markdown import render_markdown
from hardgate.report.progress import Progress
from hardgate.report.runs_table import render_runs_table
from hardgate.report.terminal import render_terminal
from support.markdown import Shown

HOSTILE = "</details><b>|`\n::error::@someone ##[x] \x1b[2J\x00\udc00]]>&"
WRONG = CheckResult(name="n", status="fail", at="$.a", predicate="equals", expected=1, actual=2)


def case(id, status="fail", **fields):
    result = Result(status=status, checks=() if status == "pass" else (WRONG,))
    return CaseReport(suite="s", id=id, result=result, file="s.eval.yml", line=3, **fields)


def reason(case=None, code="regression_detected", suite="s", message="It broke."):
    return Reason(
        code=code, suite=suite, case=case, message=verbatim(message), next=verbatim("Fix it.")
    )


def report(*reasons, **suite):
    suites = (SuiteReport(**{"name": "s", "counts": {"pass": 1, "fail": 1}} | suite),)
    return Report(id="r", verdict="block" if reasons else "pass", reasons=reasons, suites=suites)


def terminal(run, cases=()):
    return render_terminal(run, cases, colour=False, width=200, folder=None)


def junit(run, cases):
    suites = JUnitXml.fromstring("".join(render_junit(run, cases)).encode())
    return {test.name: [type(r).__name__ for r in test.result] for s in suites for test in s}


def test_an_allowed_drop_is_in_points_like_the_change_beside_it():
    policy = Policy(thresholds=(Threshold(metric="pass_rate", bound="max_drop", limit=0.05),))
    run = report(policy=policy, metrics={"pass_rate": Metric(value=0.5)})
    assert "max drop 5 pts" in terminal(run)


def test_an_unmeasured_figure_is_in_the_readers_language_and_not_in_its_runs():
    run = report(metrics={"pass_rate": Metric(value=None, shown="n/a")})
    with using_language("zh"):
        assert "n/a" not in terminal(run) + render_runs_table([run], ["one"])


def test_what_was_accepted_leads_and_reasons_come_before_ordinary_regressions():
    accepted = replace(
        reason(code="suite_weakened", message="Gone."), record="a.yml", reason="Obsolete."
    )
    run = replace(report(reason("gate")), accepted=(accepted,))
    text = terminal(run, [case("gate", change="regressed"), case("mild", change="regressed")])
    order = ["BLOCK", "Because: Obsolete.", "It broke.", "Regressed (1)", "mild  s.eval.yml:3"]
    assert sorted(order, key=text.index) == order
    assert "$.a: 1 → 2" in text


@pytest.mark.parametrize(
    ("shown", "words"),
    [
        (case("x", known_miss=KnownMiss(reason="Slang.", plan="Add it.")), "Plan: Add it."),
        (case("x", "pass", known_miss=KnownMiss(reason="Slang.")), "Known misses that now pass"),
        (case("x", known_miss=KnownMiss(reason="No excuse."), change="regressed"), "Regressed (1)"),
        (case("x", "pass", change="fixed", edit="added"), "New cases that guard a fix (1)"),
        (case("x", "invalid"), "neither as passes nor as failures"),
        (case("x", "error", change="regressed"), "Could not be graded (1)"),
        (case("x"), "Other failing cases (1)"),
    ],
)
def test_each_kind_of_case_is_listed(shown, words):
    assert words in terminal(report(), [shown])


def test_a_case_that_loses_two_gates_is_one_entry():
    text = terminal(report(reason("x", message="One."), reason("x", message="Two.")))
    assert "  x\n    One.\n    Also: Two.\n    Next: Fix it.\n" in text


def test_an_unsettled_flip_is_not_called_flaky():
    runs = Confirmation(outcome="unsettled", pairs=30, baseline_passes=25, candidate_passes=17)
    text = " ".join(terminal(report(), [case("x", change="flaky", confirmation=runs)]).split())
    assert "Flaky" not in text
    assert "the baseline passed 25 and this change passed 17. That is too close to tell" in text


def test_a_near_miss_never_looks_like_its_bound_and_chinese_lines_up():
    rate = Metric(value=0.7996, cases=2500, total=1999, min=0.8, met=False)
    group = Group(counts={}, metrics={"pass_rate": rate})
    policy = Policy(thresholds=(Threshold(metric="pass_rate", bound="min", limit=0.8),))
    categories = {"视频剪辑": group, "pdf": group}
    text = terminal(report(metrics={"pass_rate": rate}, policy=policy, categories=categories))
    assert "79.96% (1999/2500)  MISSED min 80%" in text
    rows = [line for line in text.split("\n") if line.startswith(("  视频", "  pdf", "  Category"))]
    assert len(rows) == 3
    assert len(set(map(columns, rows))) == 1


def test_the_terminal_spares_rows_and_suites_that_say_nothing_new():
    metrics = {"pass_rate": Metric(value=0.9), "score": Metric(value=90, unit="score")}
    metrics["mrr"] = Metric(value=0.5, unit="fraction")
    (same,) = report(
        metrics=metrics, baseline=SuiteBaseline(state="ran"), changes={"same": 2}
    ).suites
    run = replace(report(), suites=(same, replace(same, name="moved", changes={"fixed": 1})))
    assert terminal(run).count("mrr") == 1
    assert "score" not in terminal(run)
    assert render_markdown(run, []).count("mrr") == 2


def test_thousands_of_reasons_are_trimmed_by_whole_rows_and_hide_no_other():
    many = [reason(f"案例-{n}", message="很长的说明" * 100) for n in range(2000)]
    run = report(*many, reason("lone", suite="other"), reason(code="needs_trials"))
    text = render_markdown(run, [], limit=60_000)
    assert 20_000 < len(text.encode()) <= 60_000
    shown = text.count("案例-")
    assert text.count("很长的说明" * 100) == shown
    assert f"and {2000 - shown:,} more" in text
    for account in (text, terminal(run)):
        assert "lone" in account
        assert "needs_trials: cases have no result" in account


def test_even_a_tiny_limit_keeps_the_verdict():
    text = render_markdown(report(reason("a", message="x" * 600)), [], limit=400)
    assert len(text.encode()) <= 400
    assert "Hardgate: block" in text


def test_hostile_text_stays_text_in_every_field():
    def accounts(text):
        blocked = replace(
            reason(text, suite=text, message=text), next=verbatim(text), file=text, rerun=text
        )
        groups = {text: Group(counts={}, metrics={"pass_rate": Metric(value=1)})}
        run = replace(
            report(blocked, name=text, categories=groups), label=text, notes=(verbatim(text),)
        )
        cases = [replace(case(text, known_miss=KnownMiss(reason=text, plan=text)), file=text)]
        return terminal(run, cases), Shown(render_markdown(run, cases)), junit(run, cases)

    log, page, tests = accounts(HOSTILE)
    assert all(line.isprintable() and not line.strip().startswith("::") for line in log.split("\n"))
    assert "##[" not in log
    _, tame, _ = accounts("tame")
    assert [t for t in page.tags if t != "code"] == [t for t in tame.tags if t != "code"]
    assert "@someone" not in page.outside_code
    assert len(tests) == 2


def test_junit_shows_every_block_as_a_failure_and_no_known_miss():
    miss = KnownMiss(reason="Slang.")
    cases = [case("ok", "pass"), case("miss", known_miss=miss), case("gated", known_miss=miss)]
    cases += [case("plain"), case("lost", "error")]
    run = report(reason("gated"), reason("lost", "needs_review"), reason(code="threshold_breached"))
    assert junit(run, cases) == {
        "ok": [],
        "miss": ["Skipped"],
        "gated": ["Failure"],
        "plain": ["Failure"],
        "lost": ["Error"],
        "s / lost / needs_review": ["Failure"],
        "s / threshold_breached": ["Failure"],
    }


def test_the_runs_table_counts_errors_as_valid_and_warns_of_another_suite_version():
    counts = {"pass": 6, "fail": 1, "error": 1, "invalid": 2}
    one = report(counts=counts, metrics={"pass_rate": Metric(value=0.75)}, version="aaa")
    table = render_runs_table([one, report(version="bbb")], ["first", "second"])
    assert table.split("\n")[2].split()[-6:] == ["8", "6", "1", "1", "2", "75%"]
    assert "version differs" in table


def test_long_text_is_cut_inside_the_sentence_that_quotes_it():
    note = Message("grading.bad_schema", error="x" * 5000)
    text = render_markdown(replace(report(), notes=(note,)), [])
    assert f"This is not a valid JSON Schema: {'x' * 599}…." in text


@pytest.fixture
def chinese_run(monkeypatch):
    """Its own names are Chinese, so a Latin word in an account is an identifier or untranslated."""
    monkeypatch.setenv("HARDGATE_LANGUAGE", "zh")
    change = Difference(value=-0.1, interval=(-0.3, 0.1), detectable=0.25, cases=9)
    rate = Metric(
        value=0.7, interval=(0.4, 0.9), baseline=0.8, difference=change, met=False, cases=10
    )
    group = Group(counts={}, metrics={"pass_rate": rate})
    bound = Threshold(metric="pass_rate", bound="max_drop", limit=0.05, per="category")
    run = report(
        replace(reason("甲", message="坏了。"), next=verbatim("请修复。"), rerun="命令"),
        metrics={"pass_rate": rate},
        policy=Policy(thresholds=(bound,), noisy=True),
        categories={"视频剪辑": group, "pdf": group, "(none)": group},
        baseline=SuiteBaseline(state="reused", reused_cases=3),
    )
    revision = Revision(commit="1234567890", dirty=True)
    again = Confirmation(outcome="flaky", pairs=5, baseline_passes=4, candidate_passes=4)
    miss = KnownMiss(reason="俚语", plan="补充")
    cases = [case("乙", change="flaky", confirmation=again), case("丙", known_miss=miss)]
    return replace(run, candidate=revision, baseline=revision, partial=True), cases


def latin_words(text):
    identifiers = {"Hardgate", "regression_detected", "pass_rate", "pdf", "eval", "yml"}
    ours = r"hardgate explain|docs/reference/reason-codes\.zh\.md"
    return set(re.findall(r"[A-Za-z_]{3,}", re.sub(ours, "", text))) - identifiers


def test_the_terminal_is_chinese_and_its_columns_line_up(chinese_run):
    text = terminal(*chinese_run)
    assert text.startswith("已阻止  regression_detected。2 个用例中 1 个通过。")
    assert not latin_words(text)
    for starts in (("  指标", "  pass_rate"), ("  类别", "  视频", "  pdf", "  （未分类）")):
        rows = [line for line in text.split("\n") if line.startswith(starts)]
        assert len(rows) == len(starts)
        assert len(set(map(columns, rows))) == 1


def test_chinese_prose_fits_a_narrow_terminal(chinese_run):
    run, cases = chinese_run
    run = replace(run, suites=(replace(run.suites[0], metrics={}, categories={}),))
    text = render_terminal(run, cases, colour=False, width=40, folder=None)
    assert max(map(columns, text.split("\n"))) <= 40


def test_markdown_is_chinese_with_the_same_markup(chinese_run, monkeypatch):
    page = Shown(render_markdown(*chinese_run))
    assert "Hardgate：已阻止" in page.text
    assert not latin_words(page.text)
    assert "`" not in page.text
    monkeypatch.setenv("HARDGATE_LANGUAGE", "en")
    assert page.tags == Shown(render_markdown(*chinese_run)).tags


def test_junit_is_chinese_but_names_its_tests_alike(chinese_run, monkeypatch):
    assert "下一步：请修复。" in "".join(render_junit(*chinese_run))
    tests = junit(*chinese_run)
    monkeypatch.setenv("HARDGATE_LANGUAGE", "en")
    assert tests == junit(*chinese_run)


class Screen(io.StringIO):
    def isatty(self):
        return True


def progress_on(stream):
    seconds = iter(range(1000))
    progress = Progress(stream, clock=lambda: next(seconds))
    progress.start("::error::套件", 100)
    for number in range(100):
        progress.advance("pass" if number else "fail")
    progress.finish()
    return stream.getvalue()


def test_progress_is_a_few_lines_in_a_log():
    lines = progress_on(io.StringIO()).splitlines()
    assert len(lines) == 5
    assert lines[-1].startswith(":\\:error::套件: 100/100, 1 fail")


def test_progress_is_one_line_on_a_terminal_and_leaves_nothing(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    written = progress_on(Screen())
    assert "\n" not in written
    assert "50/100" in written
    assert written.endswith("\r\x1b[K")
