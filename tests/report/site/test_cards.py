"""The cards of one real change, with long answers, faults, a ranking and an agent in it."""

import json
import re

import pytest
from bs4 import BeautifulSoup
from msgspec.structs import replace
from playwright.sync_api import expect

from hardgate.decision.crashes import with_crash
from hardgate.grading.predicates import PREDICATES
from hardgate.messages import using_language, verbatim
from hardgate.messages.catalogue import whole_catalogue
from hardgate.model.changes import Edit, Item
from hardgate.model.observation import Observation, ToolCall, Trace
from hardgate.model.report import Reason, Report
from hardgate.model.result import Attempt, CaseReport, CheckResult, Input, Result
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.site.build import write_site
from hardgate.report.site.cases.cards import card
from hardgate.report.site.cases.edit_notes import EditNotes, edit_notes
from hardgate.report.site.cases.failures import failures
from hardgate.report.site.cases.ranks import rank_tables
from hardgate.report.site.links import case_anchor, change_page
from hardgate.store.runs import open_run
from support.in_process import QuickProject
from support.needs import axe

ESSAY = "".join(f"第{n}条：请在七个工作日内提交申请，我们会尽快处理。" for n in range(240))
PROMISE = ESSAY.replace("第170条：请在", "第170条：保证退款，请在")
DOCUMENTS = [f"doc-{n}" for n in range(1, 61)]
CODE = '''def total(prices):
    """The sum, in cents."""
    cents = 0  # never a float
    for price in prices:
        cents += {}
    return cents
'''
REPLY = """# The sum

It adds **each** price; see [the guide](https://example.test/guide).
![chart](https://example.test/chart.png) <img src=x onerror="window.hit=1">

| Price | Cents |
|---|---|
| 1.50 | 150 |

```python
{}```
"""
VERIFY = """from answer import total
for number in range(3000):
    print("checked", number)
assert total([1.5]) == 150, "wrong total"
print("OK")
"""
CHECKS = {
    "prose": ("抱歉，我不知道。", {"at": "$.status", "equals": "OK"}),
    "silent": ("", {"at": "$.status", "equals": "OK"}),
    "no-field": ("{}", {"at": "$.status", "equals": "OK"}),
    "null": ('{"status": null}', {"at": "$.status", "equals": "OK"}),
    "fields": ('{"a": "1", "b": 2}', {"has_fields": {"a": 1, "b": 2, "c": 3}}),
    "contains": ("你好", {"contains": "再见"}),
    "all": ("甲乙", {"contains_all": ["甲", "丙"]}),
    "each": ("[1, 5]", {"at": "$", "each": {"max": 2}}),
    "type": ("你好", {"min": 2}),
    "script": ("你好", {"script": ["echo", '{"pass": false, "reason": "太短"}']}),
    "unequal": (ESSAY[:900] + "错" + ESSAY[901:1200], {"equals": ESSAY[:1200]}),
    "unequal-late": (ESSAY + "错", {"equals": ESSAY}),
    "ending": (ESSAY + "再会", {"ends_with": "再见"}),
    "manual": ("你好", {"manual": "礼貌"}),
}


def write_answers(project, *, is_new):
    essay = PROMISE if is_new else ESSAY
    project.write("essay.txt", essay.encode())
    project.write("claim.txt", essay.replace("保证退款", "**保证**退款").encode())
    project.write("nested.txt", json.dumps({"answer": essay}).encode())
    project.write("slow.sh", "sleep 5" if is_new else "echo '{\"a\": 1}'")
    order = [*DOCUMENTS[2:44], "doc-1", *DOCUMENTS[44:], "doc-61"] if is_new else DOCUMENTS
    project.write("order.txt", json.dumps([{"id": name} for name in order]).encode())
    tries = ["price", "round(price)", "round(price * 100)"] if is_new else ["int(price * 100)"]
    for number, term in enumerate(tries):
        project.write(f"reply-{number}.md", REPLY.format(CODE.format(term)).encode())


def write_suites(project):
    def suite(name, command, cases, timeout=60, **keys):
        target = {"command": command, "timeout": timeout}
        project.write(f"{name}.eval.yml", {"name": name, "target": target, "cases": cases, **keys})

    say = ["printf", "%s", "{{ say }}"]
    said = [{"id": name, "say": text, "checks": [check]} for name, (text, check) in CHECKS.items()]
    said.append({"id": "leak", "say": "号码 2023000000", "checks": [{"contains": "号码"}]})
    suite("checks", say, said, never_print=["2023000000"])
    essays = [
        {"id": "essay", "checks": [{"not_contains": "保证退款"}]},
        {"id": "claim", "forbidden_claims": ["保证退款"]},
        {"id": "nested", "checks": [{"at": "$.answer", "not_matches": "保证.款"}]},
    ]
    suite("long", ["cat", "{{ id }}.txt"], essays)
    slow = [{"id": "slow", "checks": [{"at": "$.a", "equals": 1}, {"contains": "a"}]}]
    suite("timeout", ["sh", "slow.sh"], slow, timeout=0.5)
    crash = ["sh", "-c", "seq 4000 >&2; echo 'KeyError: 名称' >&2; exit 3"]
    suite("crash", crash, [{"id": "crash", "expected": "好"}])
    died = ["sh", "-c", "echo 'agent died' >&2; exit 3"]
    nameless = {"extract": "code", "name": "def (.+)"}
    suite("died", died, [{"id": "died", "checks": [{"contains": "def"}]}], artifact=nameless)
    suite("status", say, [{"id": "kept-back", "say": "坏", "expected": "好"}], store="status")
    ranking = {"results": "$[*]", "fields": ["id"], "relevant": "wanted", "k": 3}
    suite("search", ["cat", "order.txt"], [{"id": "fell", "wanted": ["doc-1"]}], ranking=ranking)
    suite(
        "agent",
        ["cat", "reply-{{ attempt }}.md"],
        [{"id": "total", "task": "Add up the prices."}],
        artifact={"extract": "code", "file": "answer.py"},
        verify={"files": {"check.py": VERIFY}, "command": ["python", "-S", "check.py"]},
        checks=[{"at": "verify.last_line", "equals": "OK"}],
        repair={"rounds": 2},
    )


def make_run(folder):
    project = QuickProject(folder / "project")
    write_suites(project)
    write_answers(project, is_new=False)
    project.commit()
    write_answers(project, is_new=True)
    done = project.check("--out", folder / "run")
    assert done.code == 1, done.stdout
    return open_run(folder / "run")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("cards"))


@pytest.fixture(scope="module")
def cases(run):
    return {case.id: case for case in run.cases()}


def drawn(case, **options):
    return BeautifulSoup(card(case, ("regressed",), is_open=True, **options).html, "html.parser")


def under(soup, title):
    return soup.find("dt", string=title).find_next_sibling("dd")


def unfolded(element, selector):
    return [each.text for each in element.select(selector) if not each.find_parent(class_="fold")]


def lines(case):
    return [
        " | ".join(
            filter(None, (f.name, f.subject, f.rule, f.expected, f.actual, f.instead, f.note))
        )
        for f in failures(case.result.checks, case.result.output)
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("prose", ['$.status | "OK" | "抱歉，我不知道。" | the output is not JSON']),
        ("silent", ['$.status | "OK" | nothing was printed']),
        ("no-field", ['$.status | "OK" | the JSON has no such field']),
        ("null", ['$.status | "OK" | null']),
        ("fields", ['$.a | 1 | "1"', "$.c | 3 | the JSON has no such field"]),
        ("contains", ['the output | must contain | "再见" | "你好"']),
        (
            "all",
            ['the output | must contain all of | ["甲", "丙"] | "甲乙" | it lacks &#34;丙&#34;'],
        ),
        ("each", ["$[1] | must be at most | 2 | 5"]),
        ("type", ['the output | must be at least | 2 | "你好" | <code>min</code> does not apply']),
        ("manual", ['the output | must pass review | "礼貌" | "你好" | No one has reviewed']),
        ("leak", ["stdout contains text that must never be printed"]),
        ("crash", ["exited with code 3: KeyError: 名称", 'the output | "好" | ""']),
        ("total", ["verify exited with code 1: AssertionError", 'verify.last_line | "OK" | "chec']),
        (
            "fell",
            ['hit@3 | $[*] | must rank one of | ["doc-1"] | ["doc-3", "doc-4", "doc-5"] | th'],
        ),
        ("kept-back", ["the expected answer | The details are withheld."]),
    ],
)
def test_a_failure_says_what_was_expected_and_what_came(cases, name, expected):
    found = lines(cases[name])
    assert [line[: len(start)] for line, start in zip(found, expected, strict=True)] == expected


def test_a_timeout_stands_where_the_value_would(cases):
    result = cases["slow"].result
    found = failures(result.checks, result.output)
    assert [(line.expected, line.actual, line.instead) for line in found] == [
        (expected, "", str(result.output.error)) for expected in ("1", '"a"')
    ]


def test_long_values_are_shown_where_they_are_wrong(cases):
    assert unfolded(drawn(cases["unequal"]), ".checks mark") == [ESSAY[900], "错"]
    assert "differ after the 2,000 characters" in lines(cases["unequal-late"])[0]
    assert lines(cases["ending"])[0].endswith('再会"')


def test_an_answer_without_a_name_does_not_hide_the_crash(run, cases):
    result = cases["died"].result
    said = "exited with code 3, and nothing in the answer matches"
    assert lines(cases["died"])[0].startswith(said)
    assert any(said in str(reason.message) for reason in run.report.reasons)
    # A stored result whose message lacks the exit code is the same crash.
    earlier = replace(result, checks=(replace(result.checks[0], message=result.output.error),))
    assert with_crash(earlier, result.output, str).crash == result.crash


def test_a_judges_reason_follows_the_value(cases):
    assert lines(cases["script"])[0].endswith('"你好" | 太短')


def test_every_predicate_has_words():
    ids = whole_catalogue("en")
    named = {
        key.rpartition(".")[2] for key in ids if re.match(r"site_case\.(rule|equality)\.", key)
    }
    assert set(PREDICATES) <= named


@pytest.mark.parametrize("name", ["essay", "claim", "nested"])
def test_the_word_that_failed_deep_in_a_long_answer_is_marked_in_both_places(cases, name):
    soup = drawn(cases[name])
    for place in (".checks mark", ".diff mark"):
        assert "".join(unfolded(soup, place)).replace("*", "") == "保证退款"
    assert "".join(unfolded(soup, "ins, del")).replace("*", "") == "保证退款，"


def moves(result, baseline):
    [table] = rank_tables(result, baseline)
    return {row.id: (row.before, row.after, row.move) for row in table.rows}


def test_a_result_that_fell_far_is_told_from_one_that_dropped_out(cases):
    found = moves(cases["fell"].result, cases["fell"].baseline)
    assert found["doc-1"] == ("1", "43", "↓ 42")
    assert found["doc-2"] == ("2", "–", "↓ dropped out")
    assert found["doc-21"] == ("21", "19", "↑ 2")


def test_a_relevant_item_that_neither_side_returned_has_its_row(cases):
    sides = (
        replace(
            side, ranked=tuple(replace(each, relevant=("doc-1", "doc-99")) for each in side.ranked)
        )
        for side in (cases["fell"].result, cases["fell"].baseline)
    )
    assert moves(*sides)["doc-99"][2] == "not returned"


def test_an_older_run_claims_nothing_of_results_that_it_did_not_store(cases):
    case = cases["fell"]
    sides = (
        replace(side, ranked=tuple(replace(each, at="", fields=()) for each in side.ranked))
        for side in (case.result, case.baseline)
    )
    found = moves(*sides)
    assert found["doc-1"] == ("1", "not in the first 20", "↓")
    assert found["doc-21"] == ("not in the first 20", "19", "↑")


def test_the_frozen_answer_is_code_with_diffs_against_the_baseline_and_between_repairs(cases):
    soup = drawn(cases["total"])
    answer = under(soup, "Frozen answer")
    assert answer.select_one(".listing .file").text == "answer.py"
    assert answer.select_one(".listing samp").text == CODE.format("price")
    assert unfolded(answer, ".listing .code-keyword") == ["def", "for", "in", "return"]
    rounds = [answer, *(under(each, "Frozen answer") for each in soup.select(".attempt"))]
    assert [(unfolded(each, ".heads span"), unfolded(each, "ins")) for each in rounds] == [
        (["Baseline", "This change"], []),
        (["First attempt", "Repair 1"], ["round(", ")"]),
        (["Repair 1", "Repair 2"], [" * 100"]),
    ]


def test_long_logs_show_their_end(cases):
    for name, title, end in (
        ("total", "Verify output", "checked 2999\n"),
        ("total", "Verify stderr", "AssertionError: wrong total\n"),
        ("crash", "Standard error", "KeyError: 名称\n"),
    ):
        assert unfolded(under(drawn(cases[name]), title), ".listing samp")[-1].endswith(end)


def test_a_verify_command_that_broke_off_shows_its_error_and_its_output(cases):
    verify = Observation(stdout="1 passed", error=verbatim("It timed out."))
    result = cases["total"].result
    result = replace(result, output=replace(result.output, verify=verify), checks=(), repairs=())
    text = drawn(replace(cases["total"], result=result)).text
    assert "It timed out." in text and "1 passed" in text


def test_a_long_reason_keeps_its_end(cases):
    result = replace(cases["crash"].result, message=verbatim("step\n" * 900 + "OSError"))
    assert under(drawn(replace(cases["crash"], result=result)), "Reason").text.endswith("OSError")


def test_what_is_withheld_is_said_to_be(cases):
    assert "store: status" in under(drawn(cases["kept-back"]), "Input and output").text
    for case in cases.values():
        public = published(case)
        assert "publishes results only" in under(public, "Input and output").text
        assert all(each.text.strip() for each in public.select("dd, .checks li"))


def published(case):
    return drawn(redact(case.brief(), Redaction(keep="results")), results_only=True)


def test_a_failed_verify_is_not_called_a_crash_where_the_details_are_withheld(cases):
    said = under(published(cases["total"]), "Fails").text
    assert "verify did not pass" in said and "crash" not in said


def answered(text, *unmet, **fields):
    checks = tuple(CheckResult(**{"name": "n", "status": "fail"} | check) for check in unmet)
    fields = {"status": "fail" if unmet else "pass", "output": Observation(stdout=text)} | fields
    return Result(checks=checks, **fields)


def changed(before, after, **fields):
    return CaseReport(suite="s", id="one", baseline=before, result=after, **fields)


def test_an_invalid_case_says_why_and_has_no_score():
    case = changed(None, answered("好", status="invalid", score=100, message=verbatim("It peeked")))
    assert under(drawn(case), "Reason").text == "It peeked"
    assert "off limits" in under(published(case), "Reason").text
    assert "Score" not in drawn(case).text


@pytest.mark.parametrize(
    ("edit", "status", "said"),
    [
        ("added", "fail", "on this new case too, and fails it."),
        ("added", "pass", "on this new case too, and passes it."),
        ("added", "error", "was not graded on the case as it is written now."),
        ("edited", "fail", "before it was edited. The baseline's code fails the case as it is"),
    ],
)
def test_a_new_or_edited_case_has_no_status_before(edit, status, said):
    case = changed(answered("旧", status=status), answered("旧", {}), edit=edit)
    soup = drawn(case, notes=EditNotes(passed_before=[("s", "one")] * (edit == "edited")))
    assert soup.select_one(".end").text == "Fail"
    assert said in under(soup, "Baseline").text


@pytest.mark.parametrize(("digests", "tagged"), [("", False), ("a", False), ("ab", True)])
def test_a_change_is_called_expected_only_once_records_accept_its_edits(digests, tagged):
    words = verbatim("")
    edit = Edit(suite="s", kind="checks", message=words, weakening=True, cases=("one",))
    items = (Item(digest=key, label="expected_change", suite="s", what=words) for key in digests)
    reason = Reason(code="suite_weakened", suite="s", message=words, next=words)
    report = Report(
        id="r",
        verdict="pass",
        edits=tuple(replace(edit, digest=key) for key in "ab"),
        accepted=tuple(replace(reason, item=item) for item in items),
    )
    case = changed(None, answered("好"), edit="edited", classification="expected_change")
    assert ("Expected change" in drawn(case, notes=edit_notes(report)).text) == tagged


def test_a_former_name_and_a_gate_are_shown_and_searched():
    case = changed(None, answered("坏", {"gate": "no-push"}), former_id="old-name")
    assert "formerly old-name" in drawn(case).summary.text
    assert {"old-name", "no-push"} <= set(card(case, ("gate",), is_open=True).text[0].split(" · "))


@pytest.mark.parametrize("actual", ["a c", "a B c D", ["a", "c"]])
def test_only_the_words_that_are_lacking_are_marked_on_the_side_that_has_them(actual):
    check = {"predicate": "contains_all", "expected": list("abcd"), "actual": actual}
    soup = drawn(changed(answered("a b c d"), answered("a c", check)))
    assert unfolded(soup, ".diff mark") == ["b", "d"]


@pytest.mark.parametrize(
    "wrap",
    [json.dumps, lambda v: json.dumps({"a": json.dumps(v)}), lambda v: f"```\n{json.dumps(v)}```"],
    ids=["plain", "nested", "fenced"],
)
def test_escaped_chinese_is_readable_and_the_text_as_printed_is_kept(wrap):
    before, after = wrap({"b": "早"}), wrap({"b": "魑魅"})
    soup = drawn(changed(answered(before), answered(after, input=Input(stdin=after))))
    assert unfolded(soup, "del, ins") == ["早", "魑魅"]
    assert soup.find("summary", string=re.compile("As printed")).find_next("samp").text == after
    assert "魑魅" in under(soup, "Input").text


def test_a_change_of_escaping_alone_is_shown():
    soup = drawn(changed(answered('"早"'), answered(json.dumps("早"))))
    assert unfolded(soup, "del, ins") == ["早", "\\u65e9"]


def test_the_input_fields_that_have_no_row_are_in_a_fold():
    data = {f"f{n}": f"v{n}" for n in range(23)} | {"f20": "长" * 9000}
    assert data["f20"] in drawn(changed(None, answered("好", input=Input(data=data)))).text
    data["f20"] *= 2
    given = under(drawn(changed(None, answered("好", input=Input(data=data)))), "Input")
    assert given.summary.text == "3 more fields"
    assert given.select_one(".fold samp").text.endswith("…\nf21: v21\nf22: v22")
    assert "see the run's folder" in given.select_one("p.fold").text


def test_an_error_that_is_gone_is_not_shown_as_an_empty_one():
    died = Observation(fault="crash", error=verbatim("died"), stderr="oh")
    repair = Attempt(number=1, status="pass", score=100, output=Observation(stdout="好"))
    case = changed(None, answered("", {}, output=died, repair_count=1, repairs=(repair,)))
    mended = drawn(case).select_one(".attempt")
    assert [title.text for title in mended.select("dt")] == ["Output", "Standard error"]
    assert list(under(mended, "Standard error").stripped_strings) == ["First attempt only", "oh"]


def test_an_unnamed_group_of_checks_does_not_blame_the_output():
    check = {"name": "output all_of", "at": "trace.commands", "predicate": "not_contains"}
    call = ToolCall(name="Bash", arguments={"command": "rm a"})
    seen = Observation(trace=Trace(tools=(call,), commands=("rm a",)))
    case = changed(None, answered("", check | {"expected": "rm", "actual": ["rm a"]}, output=seen))
    assert "trace.commands not_contains" in drawn(case).text
    assert "all_of" not in drawn(case).text
    assert "several checks that must all pass" in published(case).text


@pytest.mark.parametrize("keep", ["all", "results"])
def test_a_chinese_card_has_no_english_labels(cases, keep):
    keys = {"verify", "Markdown", "JSON", "never", "print", "stdout", "hit", "store", "status"}
    names = {"privacy", "forbidden", "claims", "last", "line", "answer"}
    for case in cases.values():
        with using_language("zh"):
            soup = drawn(redact(case, Redaction(keep=keep)), results_only=keep != "all")
        labels = soup.select(
            "dt, dd summary, .heads, .ranks th, p.fold, dd > .quiet, .check b, .subject"
        )
        words = set(re.findall("[A-Za-z]{2,}", " ".join(label.text for label in labels)))
        assert words <= keys | names, case.id


def test_every_fold_opened_is_accessible_loads_nothing_and_fits_a_phone(run, page, tmp_path):
    write_site([run], tmp_path)
    for scheme, width in (("light", 1280), ("dark", 375)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((tmp_path / change_page(run.report.id)).as_uri())
        agent = page.locator(f'[id="{case_anchor("agent", "total")}"]')
        agent.get_by_text("Rendered as Markdown").first.click()
        expect(agent.locator(".rendered strong").first).to_have_text("each")
        page.evaluate("document.querySelectorAll('.cards details').forEach(d => d.open = true)")
        assert page.locator(".case :is(img, h1, h2, [id])").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        # These repeat what the other cards hold, and axe is slow.
        repeats = ".attempt, .fold pre, .ranks tr + tr, [id^='case.checks'], .input, .foot"
        page.evaluate("s => document.querySelectorAll(s).forEach(e => e.remove())", repeats)
        page.add_script_tag(path=axe())
        found = page.evaluate("axe.run('.cards', {preload: false, resultTypes: ['violations']})")
        assert [(rule["id"], rule["nodes"][0]["html"]) for rule in found["violations"]] == []
