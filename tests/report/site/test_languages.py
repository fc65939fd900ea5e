"""A site is in its own language, whichever its runs were made in."""

import html
import json
import re

import pytest

from hardgate.messages import Message, current_language, using_language
from hardgate.report.site.build import write_site
from hardgate.report.site.links import change_page
from hardgate.report.site.markup import prose
from hardgate.store.runs import open_run
from support.project import REPOSITORY

RELEASED_RUN = REPOSITORY / "tests/contract/stored/format-1/run"


def words(page):
    """As a reader sees them: a code span has lost its backticks."""
    return html.unescape(re.sub("<[^>]*>", "", page.read_text()))


def shown(message, language):
    return message.render(language).replace("`", "")


def change_words(run, out, language="en", **options):
    with using_language(language):
        write_site([run], out, **options)
    return words(out / change_page(run.report.id))


@pytest.mark.parametrize(("made_in", "built_in"), [("en", "zh"), ("zh", "en")])
def test_stored_messages_follow_the_site(quick, made_in, built_in):
    cases = [
        {"id": "a", "say": "<b>one</b>", "gate": "core", "expected": "two"},
        {"id": "b", "say": "not JSON", "checks": [{"at": "$.a", "equals": 1}]},
        {"id": "c", "say": "x", "expected": "x"},
    ]
    quick.suite(cases=cases)
    quick.commit()
    quick.suite(cases=[cases[0], cases[1] | {"category": "edited"}])
    assert quick.check("--language", made_in, "--out", "../run").code == 1
    run, out = open_run(quick.root.parent / "run"), quick.root.parent / "site"

    change = change_words(run, out, language=built_in)
    [suite_page] = out.glob("suites/*.html")
    download = next(out.glob("downloads/runs/*.json")).read_text()

    reasons = run.report.reasons
    in_summary = [*(r.message for r in reasons), *(r.next for r in reasons)]
    in_cases = [c.message for case in run.cases() for c in case.result.unmet if c.message]
    for messages, page in ((in_summary, change), (in_cases, words(suite_page))):
        assert messages
        for message in messages:
            assert shown(message, built_in) in page.replace("`", "")
            assert shown(message, made_in) not in page.replace("`", "")
    assert run.report.edits
    assert all(shown(edit.message, built_in) in change for edit in run.report.edits)
    assert json.loads(download)["reasons"][0]["next"] == reasons[0].next.render(built_in)
    assert ("已判定" in words(suite_page)) == (built_in == "zh")
    assert "<b>one</b>" not in (out / change_page(run.report.id)).read_text()
    assert current_language() == "en"


def test_a_run_of_the_released_version_keeps_its_stored_text(tmp_path):
    page = change_words(open_run(RELEASED_RUN), tmp_path, language="zh")
    assert "原本通过的硬门禁现在未通过" in page
    assert "Hard gate core held on the baseline and fails now: $.word: c → x" in page
    assert "下一步：Mend the code. No record can accept this." in page


def test_a_results_only_site_has_reasons_without_users_text(quick):
    quick.suite(cases=[{"id": "a", "say": "private", "gate": "core", "expected": "other"}])
    assert quick.run("--out", "run").code == 1
    run = open_run(quick.root / "run")
    page = change_words(run, quick.root / "site", language="zh", results_only=True)
    assert Message("redaction.unpublished").render("zh") in page
    assert shown(run.report.reasons[0].next, "zh") in page
    assert "private" not in page


def test_a_results_only_site_leaves_out_messages_that_were_stored_as_text(tmp_path):
    page = change_words(open_run(RELEASED_RUN), tmp_path, results_only=True)
    assert "A hard gate that passed before now fails" in page
    assert "change/words.eval.yml:20" in page
    assert "Next:" not in page
    assert "held on the baseline" not in page


def test_a_targets_fault_follows_the_site_in_cards_and_in_the_picker(quick):
    quick.suite(target={"command": ["./no-such-program"]}, cases=[{"id": "a", "expected": "x"}])
    quick.run("--out", "run")
    run, out = open_run(quick.root / "run"), quick.root / "site"
    [case] = run.cases()
    fault = case.result.output.error.render("zh")
    assert fault.replace("`", "") in change_words(run, out, language="zh")
    assert fault in (out / "data/outputs/0.js").read_text()


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("Use `a`, or (`b`).", "Use <code>a</code>, or (<code>b</code>)."),
        ("请运行：`a`。（`b`、`c`）", "请运行：<code>a</code>。（<code>b</code>、<code>c</code>）"),
        ("用例`<i>`未通过", "用例<code>&lt;i&gt;</code>未通过"),
        ("it`s and that`s", "it`s and that`s"),
    ],
)
def test_code_spans_are_found_in_both_languages(text, marked):
    assert prose(text) == marked


def test_what_a_record_accepted_is_still_translated_and_still_accepted(quick):
    cases = [{"id": name, "say": "x", "expected": "x"} for name in "ab"]
    quick.suite(cases=cases)
    quick.commit()
    quick.suite(cases=cases[:1])
    quick.hardgate("accept", "--reason", "It repeats.")
    assert quick.check("--out", "../run").code == 0
    run, out = open_run(quick.root.parent / "run"), quick.root.parent / "site"
    page = change_words(run, out, language="zh", results_only=True)
    [edit] = run.report.edits
    assert shown(edit.message, "zh") != shown(edit.message, "en")
    edits = page.partition("对套件的修改")[2]
    assert all(text in edits for text in (shown(edit.message, "zh"), "It repeats."))
