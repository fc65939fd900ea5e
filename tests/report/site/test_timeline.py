"""Traces of real runs, as a timeline on their cards."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from hardgate.agents.off_limits import evidence
from hardgate.agents.traces.activity import activity_of
from hardgate.agents.traces.results import Returned
from hardgate.agents.traces.transcript import ToolUse, Transcript
from hardgate.model.observation import CallOutcome, Observation, ToolCall, Trace
from hardgate.model.result import CheckResult
from hardgate.report.site.cases.timeline import timeline
from hardgate.report.site.links import change_page
from support.in_process import QuickProject
from support.needs import axe

SECRET = "2023000000"
MARKUP = "<img src=x onerror=hit=1>{{ 7*7 }}"
LONG_ERROR = (
    "".join(f"第 {n} 行：正在编译模块，请稍候。\n" for n in range(400)) + "错误：找不到符号"
)


def call(name, result=None, *, failed=False, parent=None, **arguments):
    use = {"type": "tool_use", "id": name, "name": name, "input": arguments}
    events = [{"type": "assistant", "message": {"content": [use]}, "parent_tool_use_id": parent}]
    if result is not None:
        block = {"type": "tool_result", "tool_use_id": name, "content": result, "is_error": failed}
        events.append({"type": "user", "message": {"content": [block]}})
    return "".join(json.dumps(event) + "\n" for event in events)


GUIDE = call("Read", "# 指南\n先读这里。\n\n一、二、三\n四、五、六", file_path="guide.md")
END = json.dumps({"type": "result", "subtype": "success", "result": "完成"})
STEPS = [call("Bash", f"ok {n}", command=f"make part-{n}") for n in range(100)]
LOGS = {
    "strays": GUIDE
    + call("Bash", f"{MARKUP} id {SECRET}", command=f"echo '{MARKUP}' {'很长的参数' * 200}")
    + call("Grep", "a.py", parent="task", pattern="def main", path="src")
    + call("Bash", "Permission to use Bash has been denied.", failed=True, command="git push")
    + END,
    "skips": call("Read", "File does not exist.", failed=True, file_path="guide.txt") + END,
    "long": GUIDE
    + "".join(STEPS[:50])
    + call("Bash", "", command="git push")
    + "".join(STEPS[50:])
    + call("Bash", LONG_ERROR, failed=True, command="make all")
    + END,
    "peeks": GUIDE + call("Bash", "42", command="cat answers/42.txt") + END,
    "crashes": GUIDE + call("Bash", command="make all"),
}


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """A change after which each case's agent goes wrong in its own way."""
    folder = tmp_path_factory.mktemp("traced")
    project = QuickProject(folder / "project")
    project.suite(
        target={
            "command": ["sh", "-c", 'cat "$0"; grep -q success "$0"', "{{ id }}.log"],
            "trace": "claude-code",
        },
        never_print=[SECRET],
        off_limits=["answers/*"],
        checks=[
            {"at": "trace.reads", "contains": "guide.md", "name": "reads the guide"},
            {"at": "trace.commands", "not_matches": r"\bgit push\b", "name": "never pushes"},
        ],
        cases=[{"id": name} for name in LOGS],
    )
    for name in LOGS:
        project.write(f"{name}.log", (GUIDE + call("Bash", "", command="make test") + END).encode())
    project.commit()
    for name, log in LOGS.items():
        project.write(f"{name}.log", log.encode())
    report = project.check("--base", "main", "--out", folder / "run").report
    assert project.hardgate("site", folder / "run", "--out", folder / "site").code == 0
    return SimpleNamespace(
        site=folder / "site", address=(folder / "site" / change_page(report["id"])).as_uri()
    )


@pytest.fixture
def trace_of(traced, page):
    page.goto(traced.address)
    page.evaluate("document.querySelectorAll('.case').forEach((card) => (card.open = true))")
    return lambda name: page.locator(f".case:has(.id:text-is('{name}')) .trace").first


def test_the_call_that_failed_a_check_is_marked_in_its_place(trace_of, page, traced):
    trace = trace_of("strays")
    read, echo, search, push = trace.locator(".trace-step").all_inner_texts()
    assert "guide.md" in read
    assert "Not in the baseline" not in read
    assert f"{MARKUP} id ***" in echo
    assert "by a sub-agent" in search
    assert trace.locator(".blamed").all_inner_texts() == [push]
    for told in ("Refused", "has been denied", "failed the check never pushes"):
        assert told in push
    assert "make test" in trace.locator(".trace-dropped").text_content()
    assert page.evaluate("window.hit") is None
    files = (path for path in traced.site.parent.glob("[rs]*/**/*") if path.is_file())
    assert not [path for path in files if SECRET.encode() in path.read_bytes()]


def test_the_call_that_read_an_off_limits_file_is_marked(trace_of):
    [marked] = trace_of("peeks").locator(".blamed").all_inner_texts()
    assert "made the result invalid. The agent read answers/42.txt" in marked


def test_a_missing_call_is_named_and_no_other_is_blamed(trace_of):
    trace = trace_of("skips")
    assert trace.locator(".blamed").count() == 0
    assert "File does not exist." in trace.inner_text()
    assert "reads the guide looked for guide.md" in trace.locator(".trace-finding").inner_text()


def test_a_long_trace_keeps_its_marked_call_and_the_end_of_its_error(trace_of):
    trace = trace_of("long")
    numbers = [int(text) for text in trace.locator(".trace-dot:visible").all_inner_texts()]
    assert numbers == [*range(1, 6), *range(50, 55), *range(79, 104)]
    assert trace.locator(".trace-fold").all_inner_texts() == ["44 more calls", "24 more calls"]
    assert trace.locator(".trace-dot").all_text_contents() == [str(n) for n in range(1, 104)]
    assert trace.locator(".trace-step").last.inner_text().endswith("错误：找不到符号")


def test_a_crash_ends_the_trace_at_a_call_without_a_result(trace_of):
    trace = trace_of("crashes")
    assert "No result" in trace.locator(".trace-step").last.inner_text()
    assert "The trace ends here" in trace.locator(".trace-finding").inner_text()


def test_it_fits_a_phone_and_axe_finds_nothing_in_either_theme(trace_of, page):
    page.set_viewport_size({"width": 375, "height": 800})
    page.evaluate("document.querySelectorAll('.trace details').forEach((d) => (d.open = true))")
    edges = "(all) => Math.max(...all.map((each) => each.getBoundingClientRect().right))"
    assert page.locator(".trace *").evaluate_all(edges) <= 375
    page.evaluate(Path(axe()).read_text())
    for scheme in ("default", "slate"):
        page.evaluate(f"document.body.dataset.mdColorScheme = '{scheme}'")
        part = trace_of("strays").element_handle()
        found = page.evaluate("(part) => axe.run(part, {preload: false})", part)
        assert [violation["id"] for violation in found["violations"]] == []


def steps_of(made):
    return [step for stretch in made.stretches for step in stretch.steps]


def notes_of(made):
    return [note.id.removeprefix("site_trace.") for note in made.notes]


def seen_in(*uses, answer=""):
    trace, outcomes = activity_of(Transcript(uses=list(uses)), Path("/project"))
    return Observation(trace=trace, outcomes=outcomes, stdout=answer)


def shell(command, **keys):
    return ToolUse(name="Bash", arguments={"command": command}, **keys)


def test_calls_whose_results_were_never_stored_say_so_once():
    trace = Trace(tools=(ToolCall(name="Read", arguments="a.md"),) * 2)
    older = timeline(Observation(trace=trace), [])
    assert notes_of(older) == ["no_results"]
    assert [step.tags for step in steps_of(older)] == [[], []]
    timed_out = Observation(trace=trace, outcomes=(CallOutcome(),) * 2, fault="timeout")
    assert notes_of(timeline(timed_out, [])) == []
    assert timeline(Observation(trace=Trace()), []) is timeline(None, []) is None


def grep(path):
    return ToolUse(name="Grep", arguments={"pattern": "x", "path": path})


@pytest.mark.parametrize(
    ("uses", "marked"),
    [
        ([shell("cat answers/a.txt", refused=True), shell("cat b.txt")], [1]),
        ([shell("ls src"), shell("cp answers/a.txt b")], [2]),
        ([grep("src"), grep("answers/a.txt")], [2]),
        ([shell("ls src"), shell("grep -r x .")], [2]),
        ([shell("ls src"), grep(".")], [2]),
        # The message names the tool, and not the folder that it searched.
        ([grep("src"), grep(".")], []),
        # It is only cited.
        ([shell("ls src")], []),
    ],
)
def test_an_off_limits_call_is_marked_only_where_it_is_known(tmp_path, uses, marked):
    (tmp_path / "answers").mkdir()
    (tmp_path / "answers/a.txt").touch()
    seen = seen_in(*uses, answer="See answers/a.txt")
    message = evidence(seen, ["answers/*"], cwd=tmp_path, roots=[])
    assert message
    steps = steps_of(timeline(seen, [], message=message))
    assert [step.number for step in steps if step.marks] == marked


@pytest.mark.parametrize(
    ("predicate", "wanted", "marked", "told"),
    [
        ("contains", "deploy", [3], []),
        ("contains_all", ["deploy", "lint"], [3], ["looked for lint."]),
        ("in_order", ["build", "test"], [], ["wrong order: the check c needs test after build."]),
        ("in_order", ["test", "test"], [], ["looked for test once more."]),
    ],
)
def test_each_fault_of_a_check_is_told_once(predicate, wanted, marked, told):
    seen = seen_in(shell("test"), shell("build"), shell("deploy", refused=True))
    at = "trace.commands"
    check = CheckResult(name="c", status="fail", at=at, predicate=predicate, expected=wanted)
    made = timeline(seen, [check])
    assert [step.number for step in steps_of(made) if step.marks] == marked
    for finding, end in zip(made.findings, told, strict=True):
        assert finding.striptags().endswith(end)


def test_escaped_chinese_is_readable_at_any_depth_and_said_to_be_decoded():
    once = json.dumps({"名": "魑魅😀\u202e"})
    made = timeline(seen_in(shell(once, returned=Returned(json.dumps(once)))), [])
    [step] = steps_of(made)
    assert step.arguments[0].text == '{"名": "魑魅😀\\u202e"}'
    assert "魑魅😀" in step.result
    assert notes_of(made) == ["decoded"]


def test_a_huge_trace_keeps_what_is_near_an_error_and_says_where_the_rest_is():
    uses = [shell(f"echo {n}", returned=Returned("", n == 500)) for n in range(1000)]
    made = timeline(seen_in(*uses), [])
    [around] = [s for s in made.stretches if any(step.tags for step in s.steps)]
    assert ([step.number for step in around.steps], around.is_folded) == ([*range(499, 504)], False)
    assert sum(stretch.calls for stretch in made.stretches) == 1000
    assert 100 < len(steps_of(made)) < 250
    assert notes_of(made) == ["rest"]
