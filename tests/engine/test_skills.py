"""A suite of skills: what each trial is given, how it is graded, and what the ratchet guards."""

import json

import pytest

FIVE_LINES = {"pass_rate": {"min": 0.8, "per": "layer"}, "trigger_recall": 0.8, "lift": 0.1}


def by_prompt(done):
    return {case["input"]["data"]["prompt"]: case for case in done.cases.values()}


def test_each_layer_gets_its_own_skills_and_never_the_evals(skills):
    skills.add_skills("ink", "pen")
    skills.write("skills/pen/references/more.md", "More")
    skills.suite(control=True, thresholds=FIVE_LINES)
    done = skills.run()
    assert (done.code, set(done.statuses.values())) == (0, {"pass"})
    assert {"pen/lint", "pen/1"} < done.cases.keys()
    calls = skills.calls()
    assert sorted((call["prompt"], *call["skills"]) for call in calls) == [
        ("about ink", "ink", "pen"),
        ("about pen", "ink", "pen"),
        ("do ink",),
        ("do ink", "ink"),
        ("do pen",),
        ("do pen", "pen"),
        ("the weather", "ink", "pen"),
        ("the weather", "ink", "pen"),
    ]
    assert {file.removeprefix(".claude/skills/") for call in calls for file in call["files"]} == {
        "ink/SKILL.md",
        "pen/SKILL.md",
        "pen/references/more.md",
    }
    assert done.suite["spent"] == {
        "target": {"calls": 8, "tokens": 800, "cost": 2, "unpriced": 0},
        "judge": {"calls": 4, "tokens": None, "cost": None, "unpriced": 4},
    }


def test_precision_recall_and_lift_count_their_own_layer(skills):
    skills.skill("pen")
    triggers = {"a pen": True, "b pen": True, "quill": True, "pig pen": False, "rain": False}
    tasks = {prompt: ["Says GOOD"] for prompt in ("do pen", "my pen", "KNOWN pen", "quill")}
    skills.evals("pen", tasks, triggers)
    skills.suite(control=True, thresholds={"pass_rate": 0.1, "trigger_precision": 0.7})
    done = skills.run()
    metrics = done.suite["metrics"]
    values = {name: metrics[name]["value"] for name in metrics}
    assert (values["trigger_precision"], values["trigger_recall"]) == (2 / 3, 2 / 3)
    assert (values["control_pass_rate"], values["lift"]) == (0.25, 0.5)
    low, high = metrics["lift"]["interval"]
    assert -1 <= low < 0.5 < high <= 1
    assert values["cost"] == 9 * 0.25
    assert sorted(done.reasons) == ["threshold_breached"]
    assert by_prompt(done)["pig pen"]["trigger"] == "misfired"
    assert done.suite["skills"]["pen"]["layers"]["task"]["metrics"]["lift"]["shown"] == "+50%"


def test_the_judge_sees_written_files_and_results_and_a_statement_is_no_template(skills):
    skills.skill("pen")
    said = ["Wrote {{ notes }} DOWN", "Its tool said SAVED", "Says NEVER"]
    skills.evals("pen", {"WRITE {{ pen }} pen": said}, {})
    skills.suite()
    checks = skills.run().cases["pen/1"]["checks"]
    assert [(check["expected"], check["status"], check["message"]) for check in checks] == [
        (said[0], "pass", "DOWN is there."),
        (said[1], "pass", "SAVED is there."),
        (said[2], "fail", "NEVER is missing."),
    ]
    assert skills.prompts() == ["WRITE {{ pen }} pen"]


@pytest.mark.parametrize("command", [None, ["false"], ["sleep", "9"]])
def test_an_agent_that_broke_is_never_a_skill_that_stayed_quiet(skills, command):
    skills.skill("pen")
    skills.evals("pen", {}, {"CRASH": False})
    own = {"command": command, "timeout": 0.1} if command else {}
    skills.suite(target=skills.target | own, thresholds={"pass_rate": 0.1})
    done = skills.run()
    assert (by_prompt(done)["CRASH"]["status"], sorted(done.reasons)) == ("error", ["needs_review"])


@pytest.mark.parametrize(("least", "wanted"), [(0.5, []), (0.6, ["needs_review"])])
def test_a_control_that_broke_blocks_only_where_the_lift_hangs_on_it(skills, least, wanted):
    skills.skill("pen")
    skills.evals("pen", {"do pen": ["Says GOOD"], "NEEDS pen": ["Says GOOD"]}, {})
    skills.suite(control=True, thresholds={"lift": least})
    assert sorted(skills.run().reasons) == wanted


def test_a_skill_that_no_query_should_fire_has_no_recall_to_miss(skills):
    skills.add_skills("ink")
    skills.skill("pen")
    skills.evals("pen", triggers={})
    skills.skill("fox")
    skills.evals("fox", {}, {"rain": False})
    each = {"min": 1, "per": "category"}
    skills.suite(
        control=True, thresholds={"trigger_recall": each, "trigger_precision": each, "lift": 0.1}
    )
    assert skills.run().code == 0
    skills.calls()
    assert (skills.run("--layer", "lint").code, skills.calls()) == (0, [])


def test_copy_gives_the_control_no_skill_and_no_agent_the_evals(skills):
    skills.add_skills("pen")
    (skills.root / ".claude").mkdir()
    (skills.root / "skills").rename(skills.root / ".claude/skills")
    target = skills.target | {"copy": [".claude/**"]}
    skills.suite(skills=".claude/skills/*", target=target, control=True)
    assert skills.run().suite["metrics"]["lift"]["value"] == 1
    assert "evals" not in json.dumps(skills.calls())


def test_a_link_is_installed_only_from_inside_the_repository(skills):
    skills.add_skills("pen")
    (skills.root.parent / "private.md").write_text("Private")
    skills.write("shared/guide.md", "Guide")
    links = {"out.md": "../../../private.md", "docs": "../../shared", "key": "evals/evals.json"}
    for name, to in (links | {"loop": "."}).items():
        (skills.root / "skills/pen" / name).symlink_to(to)
    skills.suite()
    skills.run("--layer", "task")
    [call] = skills.calls()
    assert call["files"] == [".claude/skills/pen/SKILL.md", ".claude/skills/pen/docs/guide.md"]


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({"target": {"command": ["cat"]}}, "must start in the trial's folder"),
        ({"target": {"http": {"url": "http://127.0.0.1:1"}}}, "runs no agent"),
        ({"thresholds": {"lift": 0.1}}, "Add `control: true`"),
        ({"overrides": {"pen/*": {"layer": "mine"}}}, "cannot be given another `layer`"),
    ],
)
def test_a_suite_that_could_not_measure_its_skills_is_refused(skills, keys, wanted):
    skills.add_skills("pen")
    skills.suite(**keys)
    done = skills.hardgate("run")
    assert (done.code, wanted in done.stderr) == (2, True), done.stderr


def test_a_regrade_grades_the_control_too(skills, tmp_path):
    skills.add_skills("pen")
    skills.suite(control=True, thresholds={"lift": 0.5})
    assert skills.run("--out", tmp_path / "first").code == 0
    skills.evals("pen", {"do pen": ["Says know."]})
    skills.calls()
    done = skills.run("--regrade", tmp_path / "first")
    assert (done.suite["metrics"]["lift"]["value"], skills.calls()) == (-1, [])
    assert [status for status in done.statuses.values() if status != "pass"] == ["fail"]


def test_a_suite_with_no_skills_may_still_call_a_measure_lift(quick):
    cases = [
        {"id": n, "say": json.dumps({"lift": n}), "checks": [{"contains": "lift"}]} for n in (2, 3)
    ]
    quick.suite(cases=cases, measures={"lift": "$.lift"}, thresholds={"lift": 3})
    done = quick.run()
    assert (done.suite["metrics"]["lift"]["shown"], sorted(done.reasons)) == (
        "2.5",
        ["threshold_breached"],
    )


def test_an_audit_tries_the_tasks_alone(skills):
    skills.add_skills("pen")
    skills.suite()
    done = skills.hardgate("audit", "--json")
    assert (done.code, done.report["audited"]) == (0, 1)


def test_tasks_are_not_paid_for_once_the_judge_is_plainly_down(skills):
    skills.skill("pen")
    skills.evals("pen", {f"pen {n}": ["Says GOOD"] for n in range(9)}, {"a pen": True})
    skills.suite(judge={"command": ["./no-such-judge"]})
    done = skills.run("-j", "1")
    assert (done.suite["counts"]["error"], done.suite["counts"]["pass"]) == (9, 2)
    assert (len(skills.calls()), sorted(done.reasons)) == (6, ["needs_review"])


def test_the_plan_says_what_will_not_be_run(skills):
    skills.add_skills("pen")
    skills.skill("ink")
    skills.suite()
    assert "The skill `ink` has no evals" in skills.hardgate("plan").stdout


def test_an_edit_at_the_end_of_a_long_prompt_is_shown(skills, on_branch):
    skills.skill("pen")
    skills.evals("pen", {"pen " * 50: ["Says GOOD"]}, {})
    skills.suite()
    on_branch()
    skills.evals("pen", {"pen " * 50 + "and ink": ["Says GOOD"]}, {})
    assert "pen and ink" in skills.check().report["reasons"][0]["message"]


def test_overrides_mark_a_skills_cases(skills):
    skills.skill("pen", "BAD, see [this](gone.md)")
    skills.evals("pen")
    marks = {"*/lint": {"gate": "lint"}, "pen/1": {"known_miss": "Not yet"}}
    skills.suite(overrides=marks)
    reasons = {(reason["code"], reason["case"]) for reason in skills.run().report["reasons"]}
    assert reasons == {("hard_gate_failed", "pen/lint"), ("cases_failed", "pen/lint")}


def test_controls_that_all_broke_are_named_with_their_cause(skills):
    skills.skill("pen")
    skills.evals("pen", {"NEEDS pen": ["Says GOOD"]}, {})
    skills.suite(control=True, thresholds={"lift": 0.1})
    [reason] = skills.run().report["reasons"]
    assert (reason["code"], "Not logged in" in reason["message"]) == ("needs_review", True)
