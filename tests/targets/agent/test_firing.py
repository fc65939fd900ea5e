"""Whether a skill fired, on the traces of the real programs."""

import json

import pytest

NAMED = {"claude-code": "/tidy named", "codex": "请用$tidy整理 named"}
VERSIONS = {
    "claude-code": {"model": "claude-opus-5-6", "cli": "2.1.358"},
    "codex": {"model": "gpt-6.3-astra", "cli": "0.177.4"},
}


def test_the_agent_is_stopped_once_the_skill_fires_and_its_spending_is_kept(agents, agent):
    case = agents.query(agent, "fired", fires=True, timeout=60)
    seen = case["output"]
    assert (case["status"], seen["trace"]["skills"]) == ("pass", ["tidy"])
    assert seen["duration"] < 60
    assert seen["agent"] == VERSIONS[agent]
    spent = {"claude-code": (160, pytest.approx(0.00061)), "codex": (110, None)}
    assert (seen["tokens"], seen.get("cost")) == spent[agent]


def test_claude_codes_tokens_are_kept_where_it_prints_no_result(agents):
    case = agents.query("claude-code", "fired", fires=True, env={"CUT": 4, "THEN": "hang"})
    assert (case["status"], case["output"]["tokens"]) == ("pass", 151)


@pytest.mark.parametrize("trace", ["unfired", "unknown"])
def test_an_answer_or_a_failed_call_is_no_firing(agents, agent, trace):
    case = agents.query(agent, trace, env={"SWAP": json.dumps(["nope", "tidy"])})
    assert (case["status"], case["output"]["fired"]) == ("pass", False)
    assert case["output"]["exit_code"] == 0


def test_a_prompt_that_names_the_skill_fires_it(agents, agent):
    case = agents.query(agent, NAMED[agent], fires=True, timeout=60)
    assert (case["status"], case["output"]["trace"]["skills"]) == ("pass", ["tidy"])
    assert case["output"]["duration"] < 60


@pytest.mark.parametrize(
    ("agent", "prompt"),
    [("claude-code", "use /tidy"), ("claude-code", "/tidy，好"), ("codex", "$tidy-up /tidy")],
)
def test_a_prompt_that_only_looks_like_that_does_not(agents, agent, prompt):
    assert agents.query(agent, f"{prompt} unfired")["status"] == "pass"


def test_naming_the_skill_proves_nothing_where_no_model_answered(agents):
    assert agents.query("claude-code", "/tidy logged-out", fires=True)["status"] == "error"


def test_a_copied_skill_counts_by_its_folder_whichever_name_calls_it(agents):
    agents.write(".agents/skills/tidy/SKILL.md", "---\nname: 'neat'\ndescription: d\n---\n")
    done = agents.ask("codex", "$neat $absent unfired", copy=[".agents/**"])
    assert done.cases["a"]["output"]["trace"]["skills"] == ["tidy"]


def test_a_command_that_ran_into_codexs_sandbox_is_taken_from_its_log(agents):
    case = agents.query("codex", "denied", fires=False)
    assert case["trigger"] == "misfired"
    [command] = case["output"]["trace"]["commands"]
    assert command.startswith("cat .agents/skills/tidy/SKILL.md && ")


def test_codex_may_read_the_skill_from_inside_its_folder(agents):
    assert agents.query("codex", "workdir", fires=True)["status"] == "pass"


@pytest.mark.parametrize(("prompt", "fires"), [("left-out", False), ("$tidy left-out", True)])
def test_a_skill_that_the_agent_did_not_load_passes_no_query(agents, agent, prompt, fires):
    case = agents.query(agent, prompt, fires=fires)
    assert case["status"] == "error"
    assert "did not load the skill `tidy`" in case["output"]["error"]


def test_claude_code_lists_no_skill_that_only_the_model_may_call(agents):
    agents.skill("tidy", front="user-invocable: false\n")
    unlisted = {"SWAP": json.dumps(['"tidy",', ""])}
    assert agents.query("claude-code", "/tidy unfired", env=unlisted)["status"] == "pass"


@pytest.mark.parametrize("front", ["paths: ['*.go']\n", "paths:\n  - '*.go'\n"])
def test_claude_code_lists_no_skill_that_waits_for_a_file(agents, front):
    agents.skill("tidy", front=front)
    unlisted = {"SWAP": json.dumps(['"tidy",', ""])}
    assert agents.query("claude-code", "/tidy unfired", env=unlisted)["trigger"] == "quiet"


def test_a_task_writes_files_and_its_control_runs_without_the_skill(agents, agent):
    loaded = {"claude-code": "Launching", "codex": "Tidies"}[agent]
    agents.evals("tidy", tasks={"task": [f"A tool's result says {loaded}"]}, triggers={})
    agents.suite(target=agents.agent("{{ who }}"), control=True, vars={"who": agent})
    done = agents.run("--layer", "task")
    seen = done.cases["tidy/1"]["output"]
    assert (done.suite["label"], seen["fired"]) == (agent, True)
    assert seen["written"] == {"notes.md": "TIDIED\n", "out.txt": "TIDIED\n"}
    assert done.suite["metrics"]["lift"]["value"] == 1


def test_a_command_with_claude_codes_trace_reports_its_version_too(agents):
    command = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
    agents.evals("tidy", tasks={}, triggers={"unfired": False})
    agents.suite(target=agents.target | {"command": command})
    [case] = agents.run("--layer", "trigger").cases.values()
    assert case["output"]["agent"] == VERSIONS["claude-code"]


def test_codex_without_a_log_is_asked_its_version_once(agents):
    agents.evals("tidy", tasks={"task": ["Says TIDIED"]}, triggers={"unfired": False})
    agents.suite(target=agents.agent("codex", model="big", args=["--ephemeral"]), control=True)
    done = agents.run()
    assert done.suite["label"] == "codex big"
    assert done.cases["tidy/1"]["output"]["agent"] == {"model": "big", "cli": "0.150.0"}
    asked = sorted(call["argv"][0] for call in agents.calls())
    assert asked == ["--version", "exec", "exec", "exec", "sandbox"]
