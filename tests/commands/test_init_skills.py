"""`init` in a repository of skills."""

import json

import pytest
import yaml

WORKFLOW = ".github/workflows/hardgate.yml"
TASK = {"prompt": "write", "expected_output": "A poem"}


def add_skill(project, folder, evals=(TASK,)):
    name = folder.rpartition("/")[2].strip(".") or "pen"
    project.write(f"{folder}/SKILL.md", f"---\nname: {name}\ndescription: Writes\n---\n")
    if evals:
        project.write(f"{folder}/evals/evals.json", json.dumps(evals))


def read(project, name="skills.eval.yml"):
    return yaml.safe_load((project.root / name).read_text())


@pytest.mark.parametrize(
    ("tested", "others", "globs"),
    [
        (["."], [], "."),
        (["skills/a"], ["skills/b", "template", ".claude/skills/a"], "skills/*"),
        (["a", "b"], [], "*"),
        ([".claude/skills/a"], [], ".claude/skills/*"),
        (["技能 [1]/a"], [], "技能 [[]1]/*"),
        (["p/x/s/a", "p/y/s/b"], ["p/y/s/a"], ["p/*/s/*", "!p/y/s/a"]),
    ],
)
def test_the_globs_fit_the_layout(quick, tested, others, globs):
    for folder in (*tested, *others):
        add_skill(quick, folder, [TASK] * (folder in tested))
    written = quick.hardgate("init", "--json").report["written"]
    assert written == ["skills.eval.yml", ".hardgate/suite.schema.json", WORKFLOW]
    assert read(quick)["skills"] == globs
    assert f"make {2 * len(tested)} calls" in quick.hardgate("plan").stdout


@pytest.mark.parametrize(
    ("evals", "metrics"),
    [
        ([TASK], ["pass_rate", "lift"]),
        ([{"query": "a", "should_trigger": True}], ["pass_rate", "trigger_recall"]),
        ([{"query": "a", "should_trigger": False}], ["pass_rate"]),
    ],
)
def test_only_what_can_be_measured_gets_a_threshold(quick, evals, metrics):
    add_skill(quick, "skills/a", evals)
    quick.hardgate("init")
    suite = read(quick)
    assert ([*suite["thresholds"]], "control" in suite) == (metrics, "lift" in metrics)


def test_a_new_skill_that_fails_its_lint_blocks_among_many_that_pass(quick):
    for name in "abcdefghij":
        add_skill(quick, f"skills/{name}")
    add_skill(quick, "tool/tests/fixtures/sample")
    quick.hardgate("init")
    assert (read(quick)["skills"], read(quick)["budget"]) == ("skills/*", {"calls": 300})
    assert quick.run("--layer", "lint").code == 0
    add_skill(quick, "skills/New_Skill")
    assert [r["code"] for r in quick.run("--layer", "lint").report["reasons"]] == [
        "hard_gate_failed"
    ]


def test_a_lint_that_fails_today_is_not_made_a_hard_gate(quick):
    add_skill(quick, "skills/Old_Skill")
    quick.hardgate("init")
    assert "overrides" not in read(quick)


@pytest.mark.parametrize(
    ("options", "job", "package", "provider"),
    [
        ((), "hardgate", "@anthropic-ai/claude-code", "anthropic"),
        (("--agent=codex", "--shards=2"), "shard", "@openai/codex", "openai"),
    ],
)
def test_the_workflow_installs_the_agent_and_has_the_judges_key(
    quick, options, job, package, provider
):
    add_skill(quick, "skills/a")
    quick.hardgate("init", *options)
    workflow, key = read(quick, WORKFLOW), f"{provider.upper()}_API_KEY"
    _, install, gate = workflow["jobs"][job]["steps"]
    assert install["run"] == f"npm install --global {package}"
    assert gate["env"] == {key: f"${{{{ secrets.{key} }}}}"}
    assert (read(quick)["judge"]["provider"], len(workflow[True]["schedule"])) == (provider, 1)
    assert quick.hardgate("init", "--json").report["written"] == []


def test_a_program_that_only_uses_skills_gets_their_suite_when_it_asks(quick):
    assert quick.hardgate("init", "--json", "--agent=codex").errors[0]["code"] == "bad_argument"
    add_skill(quick, ".claude/skills/a")
    quick.write("package.json", "{}")
    quick.write("package-lock.json", "{}")
    first = quick.hardgate("init", "--json").report
    assert "evals/starter.eval.yml" in first["written"] and "--agent" in first["next"][0]
    assert "schedule" not in read(quick, WORKFLOW)[True]
    second = quick.hardgate("init", "--json", "--agent=codex").report
    assert second["written"] == ["skills.eval.yml"]
    assert any("add a step that runs `npm install" in step for step in second["next"])


def test_skills_without_evals_are_told_where_to_write_them(quick):
    add_skill(quick, "skills/a", ())
    assert "skills/a/evals/evals.json" in quick.hardgate("init").stdout
