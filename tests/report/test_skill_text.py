"""How skills, arms, carried results and cost read in the terminal, the comment and junit.xml."""

import json
import re
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from wcwidth import width

from hardgate.decision.conclusion import conclude
from hardgate.github.comment import BODY_BYTES
from hardgate.github.run_annotations import run_annotations
from hardgate.messages import using_language, verbatim
from hardgate.model.report import Spending, Usage
from hardgate.report.comment import Comment
from hardgate.report.comment_frame import Context
from hardgate.report.outages import condensed
from hardgate.report.run_account import spending
from hardgate.report.terminal import render_terminal
from hardgate.store.runs import open_run
from support.markdown import Shown
from support.skills import SkillsProject

QUERY = "找一支笔 | <b>@octocat</b> ##[error] #12"
LONG = "Writes " + "a long and careful table " * 8 + "NEVER"
FIVE_LINES = {"pass_rate": {"min": 0.8, "per": "layer"}, "trigger_recall": 0.8, "lift": 0.1}


class Read:
    """A run, as each reader sees it."""

    def __init__(self, report, cases, folder=None):
        self.report, self.cases, self.folder = report, cases, folder
        self.markdown = Comment(report, cases, Context(baseline="main")).render(5, BODY_BYTES)
        self.in_sight = flat(Shown(self.markdown.split("<details>")[0]).text)
        self.comment = flat(Shown(self.markdown).text)
        self.terminal = flat(self.lines())

    def lines(self, columns=120):
        return render_terminal(self.report, self.cases, colour=False, width=columns, folder=None)

    def junit(self):
        return ElementTree.parse(self.folder / "junit.xml")


def flat(text):
    return " ".join(text.split())


def read(project, command="run"):
    folder = project.root.parent / "out"
    done = project.hardgate(command, "--out", folder)
    assert done.code in (0, 1), done.stderr
    run = open_run(folder)
    return Read(run.report, [case.brief() for case in run.cases()], folder)


def write_faults(project, **keys):
    project.skill("ink", "GOOD [more](gone.md)")
    project.evals("ink", triggers={})
    project.skill("pen")
    queries = {"a pen": True, QUERY: True, "ink\nfor me": True, "pig pen": False}
    project.evals("pen", {"do pen": ["Says GOOD", LONG, "写出 报告"]}, queries)
    project.suite(control=True, **keys)


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    """Its threshold holds."""
    project = SkillsProject(tmp_path_factory.mktemp("faults") / "project")
    write_faults(project, thresholds={"pass_rate": 0.1})
    return read(project)


@pytest.fixture(scope="module")
def arms(tmp_path_factory):
    """One skill of two was broken."""
    project = SkillsProject(tmp_path_factory.mktemp("arms") / "project")
    for name in ("ink", "pen"):
        project.skill(name)
        project.evals(name, triggers={f"about {name}": True})
    target = project.target | {"env": project.target["env"] | {"MODEL": "{{ model }}"}}
    bounds = {"pass_rate": {"max_drop": 0, "min": 0.1}}
    project.suite(target=target, matrix={"model": ["x|y", "broken"]}, thresholds=bounds)
    project.store_baseline()
    project.skill("pen", "BAD")
    return read(project, "check")


@pytest.mark.parametrize("reader", ["terminal", "comment"])
def test_every_fault_is_told_in_the_authors_terms_though_the_threshold_holds(faults, reader):
    text = getattr(faults, reader).replace("`", "").replace("##\\[", "##[")
    assert faults.report.verdict == "pass"
    for wanted in (
        f'pen did not fire for "{QUERY}".',
        'pen did not fire for "ink for me". The agent used ink instead.',
        'pen fired and should not have, for "pig pen".',
        "1 of 3 statements passed.",
        f'Not met: "{LONG}" (judge: NEVER is missing.)',
        'Not met: "写出 报告" (judge: 报告 is missing.)',
        "skills/ink/SKILL.md:5: The link to gone.md leads to no file",
        "ink 0/1 1/1 0/1 +100% -73.4% to +100%",
        "pen 1/1 1/4 0/1 0/1 0% -92.4% to +92.4%",
        "This run made 8 calls to the target (800 tokens, cost 2.00) and 8 calls to the judge "
        "(no cost reported).",
        "Answered by small.",
        "They are not what this run paid.",
    ):
        assert wanted in text
    assert "Category" not in text


def test_a_query_is_text_everywhere(faults):
    shown = Shown(faults.markdown)
    assert "b" not in shown.tags and not re.search("@octocat|#12", shown.outside_code)
    assert "##[" not in faults.terminal
    assert "5 skill cases fail, which does not block" in faults.in_sight
    assert any(QUERY in test.get("message") for test in faults.junit().iter("failure"))
    warnings = list(run_annotations(faults.report, faults.cases))
    assert "pig pen" in "".join(warnings) and not any("\n" in line for line in warnings)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_tables_fit_a_narrow_terminal_and_lose_no_figure(faults, arms, language):
    with using_language(language):
        for run, figure in ((faults, "+92.4%"), (arms, "-16.7")):
            lines = run.lines(50).splitlines()
            # A case's name and place stay on one line.
            assert [line for line in lines if width(line) > 50 and ".json:" not in line] == []
            assert figure in "".join(lines)
        assert ("查询“pig pen”不应触发 `pen`" in faults.lines()) == (language == "zh")


def test_a_block_names_the_query_and_the_statement_but_a_status_alone_names_neither(skills):
    write_faults(skills)
    reasons = " ".join(str(reason.message) for reason in read(skills).report.reasons)
    assert QUERY in reasons and f'"{LONG}" (judge: NEVER is missing.)' in reasons
    write_faults(skills, store="status")
    run = read(skills)
    stored = "".join(file.read_text() for file in run.folder.iterdir() if file.is_file())
    assert not re.search("pig pen|octocat|NEVER", stored + run.terminal + run.comment)
    assert "fired and should not have" in run.terminal
    assert "1 of 3 statements passed" in run.terminal


def test_an_edit_of_the_evals_names_the_query_it_hides_and_the_statement_that_fails(skills):
    skills.skill("pen")
    skills.evals("pen", triggers={"quill": True})
    skills.suite(thresholds={"pass_rate": 0.1})
    skills.commit()
    skills.evals("pen", {"do pen": ["Says NEVER"]}, {"a pen": True})
    text = read(skills, "check").terminal
    assert 'did not fire for "quill"' in text and "judge: NEVER is missing." in text


def test_a_missed_recall_is_put_down_to_its_query(skills):
    skills.skill("pen")
    skills.evals("pen", {}, {"quill": True, "pig pen": False})
    skills.suite(thresholds={"pass_rate": 0.1, "trigger_recall": 0.5})
    cause, _, rest = read(skills).in_sight.partition("Next:")
    assert "quill" in cause and "pig pen" not in cause and "pig pen" in rest


def test_an_agent_that_is_not_logged_in_is_one_cause(skills):
    skills.add_skills("ink", "pen")
    refusal = json.dumps({"type": "result", "is_error": True, "result": "Not logged in (%s)"})
    skills.write("claude.sh", f"printf '{refusal}\\n' $$; exit 1")
    target = {"agent": "claude-code", "program": ["sh", str(skills.root / "claude.sh")]}
    skills.suite(target=target, control=True, thresholds=FIVE_LINES)
    run = read(skills)
    reasons = condensed(run.report, run.cases, run.report.reasons)
    annotations = "\n".join(run_annotations(run.report, run.cases, reasons))
    for text in (run.terminal, run.in_sight, annotations):
        assert text.count("is not logged in") == 1
        assert not re.search("did not fire|below its minimum|misses its threshold", text)
    assert "4 thresholds are missed too" in run.terminal
    assert "pen 1/1 2 not graded 1 not graded" in run.terminal


def test_a_threshold_that_is_missed_anyway_is_told_beside_an_outage(skills):
    skills.skill("pen", "[more](gone.md)")
    skills.evals("pen", {}, {"CRASH": True, "CRASH too": False})
    skills.suite(thresholds={"pass_rate": {"min": 0.8, "per": "layer"}})
    text = read(skills).terminal
    assert "in layer `lint` is 0%" in text and "in layer `trigger`" not in text


@pytest.mark.parametrize("reader", ["terminal", "comment"])
def test_arms_stand_side_by_side_once(arms, reader):
    text = getattr(arms, reader)
    for wanted in (
        "Metric model=x|y model=broken Threshold Verdict block pass",
        "pass_rate MISSED 83.3% (5/6) 66.7% (4/6)",
        "Carried 3/6 3/6",
        "disagree (1) Case model=x|y model=broken ink/1 Pass Fail",
        "6 of 12 results were carried over from",
    ):
        assert wanted in text
    assert re.search(r"pass_rate, change -16.7 pts \(.*?\) 0 pts", text)
    assert text.count("trigger_recall") == 1


def test_a_case_that_fails_alike_in_two_arms_is_listed_once(quick):
    cases = [{"id": "x", "say": "no", "expected": "yes"}, {"id": "y", "say": "a", "expected": "a"}]
    keys = {"matrix": {"m": [1, 2]}, "conditions": {"m": "{{ m }}"}}
    quick.suite(cases=cases, thresholds={"pass_rate": 0.5}, **keys)
    text = read(quick).terminal
    assert (text.count("yes → no"), "In the arms m=1, m=2." in text) == (1, True)
    assert "This run" not in text


def test_the_arms_bound_of_a_measure_called_lift_is_a_plain_number(quick):
    keys = {"matrix": {"m": [1, 2]}, "conditions": {"m": "{{ m }}"}}
    cases = [{"id": "x", "say": '{"lift": 4}', "expected": {"lift": 4}}]
    quick.suite(cases=cases, measures={"lift": "$.lift"}, thresholds={"lift": 3}, **keys)
    assert "lift 4 4 min 3 " in read(quick).terminal


def test_a_layer_of_the_suites_own_checks_has_its_row(skills):
    skills.add_skills("pen")
    skills.suite(checks=[{"layer": "tone", "not_contains": "!"}])
    assert re.search(r"^ *tone +", read(skills).lines(), re.MULTILINE)


def test_a_run_that_carried_everything_says_so_and_compare_pays_for_nothing(skills):
    skills.add_skills("pen")
    skills.suite()
    skills.store_baseline()
    commit = skills.git("rev-parse", "main")
    run = read(skills, "check")
    said = f"4 of 4 results were carried over from {commit[:7]}, and not run again."
    assert run.terminal.startswith(f"PASS 4 of 4 cases passed. {said}")
    assert run.in_sight.startswith(f"✅ Passed: 4 of 4 cases passed. {said}")
    assert all("This run made no call." in text for text in (run.terminal, run.in_sight))
    junit = run.junit()
    assert [each.get("value") for each in junit.iter("property")] == [said, "Answered by small."]
    assert [commit[:7] in each.text for each in junit.iter("system-out")] == [True] * 4
    first = skills.root.parent / f"run-{commit}"
    printed = skills.hardgate("compare", run.folder, first).stdout
    assert "This run made" not in printed
    assert [line.split()[-1] for line in printed.splitlines()[1:4]] == ["Paid", "4", "0.75"]


def test_a_cost_that_leaves_out_some_calls_says_so(faults):
    usage = Usage(calls=3, tokens=1200, cost=0.00042, unpriced=2)
    suite = replace(faults.report.suites[0], spent=Spending(judge=usage))
    assert list(map(str, spending(replace(faults.report, suites=(suite,))))) == [
        "This run made 3 calls to the judge (1,200 tokens, cost at least 0.00042, as 2 of them "
        "reported no cost)."
    ]


def thirty_skills(arms, change):
    """With 25 cases each in two arms, made of the real ones of the skill that was carried over."""
    cases = []
    for suite in arms.report.suites:
        real = {c.layer: c for c in arms.cases if (c.suite, c.skill) == (suite.name, "ink")}
        for skill in (f"技能-{number}" for number in range(30)):
            for number, layer in enumerate(["lint", *["trigger"] * 19, *["task"] * 5]):
                names = {"id": f"{skill}/{number}", "skill": skill, "category": skill}
                cases.append(change(replace(real[layer], **names)))
    suites = tuple(replace(suite, selected=750) for suite in arms.report.suites)
    return Read(*conclude(replace(arms.report, suites=suites, reasons=(), notes=()), cases))


@pytest.mark.parametrize("queries_ran", [False, True])
def test_thirty_skills_of_which_one_changed_stay_short(arms, queries_ran):
    def change(case):
        ran = case.skill == "技能-17" or (queries_ran and case.layer == "trigger")
        return replace(case, carried_over=not ran)

    run = thirty_skills(arms, change)
    table = run.terminal.partition("The skills in the suite a (30)")[2].partition(
        "skills that are not"
    )[0]
    assert re.findall(r"技能-\d+", table)[::2] == ["技能-17", "技能-0", "技能-1", "技能-2"]
    assert ("26 skills that are not listed were carried over whole" in run.in_sight) != queries_ran
    assert len(run.lines().splitlines()) < 110


def test_the_comment_keeps_to_its_limit_where_everything_fails_at_length(arms):
    failed = next(c.result for c in arms.cases if c.layer == "task" and c.result.status == "fail")
    check = replace(failed.checks[0], expected="长" * 2000, message=verbatim("因" * 2000))

    def change(case):
        result = replace(failed, checks=(replace(check, file=case.file),) * 8)
        return replace(case, result=result, statements=8, carried_over=False)

    run = thirty_skills(arms, change)
    assert len(run.markdown.encode()) <= BODY_BYTES
    assert "0 of 8 statements passed" in run.in_sight and "This run made" in run.in_sight
    assert "The skills in the suite a (30)" in run.comment
