"""What an agent is started with, and what it is kept from."""

import json
import os
import select
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from hardgate.clients.processes import Processes

NO_SANDBOX = {"SANDBOX_ERROR": "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"}


def config_of(agents):
    [call] = agents.trials()
    return tomllib.loads(call["home"][".codex/config.toml"])


def test_each_trial_has_a_home_of_its_own_which_is_then_removed(agents, agent):
    for file in (".claude/skills/mine/SKILL.md", ".codex/AGENTS.md", ".pyenv/version"):
        agents.write(agents.home / file, "PERSONAL")
    agents.write(agents.home / ".tool-versions", "nodejs 22")
    outer = {"XDG_CONFIG_HOME": str(agents.home), "CODEX_HOME": str(agents.home / ".codex")}
    agents.evals("tidy", tasks={}, triggers={"one unfired": False, "two unfired": False})
    agents.suite(target=agents.agent(agent, pass_env=["CODEX_HOME"]))
    assert agents.run(env=outer).code == 0
    calls = agents.trials()
    assert len({call["env"]["HOME"] for call in calls} | {call["cwd"] for call in calls}) == 4
    for call in calls:
        env, home = call["env"], Path(call["env"]["HOME"])
        for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "TMPDIR"):
            assert Path(env[name]).is_relative_to(home)
        assert not home.is_relative_to(call["cwd"]) and not home.exists()
        assert "PERSONAL" not in json.dumps(call["home"])
        assert env["PYENV_ROOT"] == str(agents.home / ".pyenv") and "NVM_DIR" not in env
        assert call["home"][".tool-versions"] == "nodejs 22"


def test_claude_code_is_kept_from_the_folders_above_its_own(agents):
    agents.ask("claude-code")
    agents.write(agents.home / ".claude/skills/mine/SKILL.md", "PERSONAL")
    agents.ask("claude-code")
    _, call = agents.trials()
    excluded = json.loads(call["home"][".claude/settings.json"])["claudeMdExcludes"]
    assert f"{agents.home}/CLAUDE.md" in excluded and f"{call['cwd']}/CLAUDE.md" not in excluded
    assert call["in_repository"]
    assert call["env"]["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] == "1"


def test_it_inherits_its_own_key_which_is_masked(agents):
    outer = {"ANTHROPIC_API_KEY": "sunny", "ANTHROPIC_AUTH_TOKEN": "", "OPENAI_API_KEY": "other"}
    done = agents.ask("claude-code", outer=outer)
    [call] = agents.trials()
    assert {name: call["env"].get(name) for name in outer} == dict.fromkeys(outer) | {
        "ANTHROPIC_API_KEY": "sunny"
    }
    assert done.cases["a"]["output"]["answer"] == "It is ***."


def test_codex_takes_openais_variables_with_no_file_of_the_users(agents):
    outer = {"OPENAI_API_KEY": "made-up", "OPENAI_BASE_URL": 'http://127.0.0.1:9/"v1😀'}
    agents.ask("codex", outer=outer)
    [call] = agents.trials()
    config = tomllib.loads(call["home"][".codex/config.toml"])
    provider = config["model_providers"][config["model_provider"]]
    assert provider["base_url"] == outer["OPENAI_BASE_URL"]
    assert call["env"][provider["env_key"]] == call["env"]["CODEX_API_KEY"] == "made-up"
    assert (config["project_root_markers"], config["analytics"]) == ([], {"enabled": False})


@pytest.mark.parametrize(
    ("keys", "rules", "sandbox", "network"),
    [
        ({}, "Skill,Read(./**),Edit(./**),Bash", "workspace-write", False),
        ({"tools": []}, "Skill", "read-only", False),
        ({"tools": ["Edit", "WebFetch"]}, "Skill,Edit(./**),WebFetch", "workspace-write", True),
    ],
)
def test_tools_narrows_or_widens_both_agents(agents, keys, rules, sandbox, network):
    agents.ask("claude-code", model="small", args=["--max-turns", 3], **keys)
    [call] = agents.trials()
    wanted = ["dontAsk", f"--allowedTools={rules}", "--model=small", "--max-turns", "3"]
    assert call["argv"][-5:] == wanted
    agents.ask("codex", **keys)
    config = config_of(agents)
    assert config["sandbox_mode"] == sandbox
    assert config["sandbox_workspace_write"]["network_access"] is network


def test_a_query_may_only_load_a_skill(agents):
    agents.query("claude-code", "unfired")
    assert agents.trials()[0]["argv"][-1] == "--allowedTools=Skill"
    agents.query("codex", "unfired")
    assert config_of(agents)["sandbox_mode"] == "read-only"


@pytest.mark.parametrize(
    ("outer", "keys", "sandbox"),
    [
        ({"CI": "true"}, {}, "danger-full-access"),
        ({"CI": "true"}, {"tools": ["Read"]}, None),
        ({}, {}, None),
        ({}, {"args": ["--sandbox", "danger-full-access"]}, "read-only"),
    ],
)
def test_codex_goes_without_a_broken_sandbox_only_on_a_disposable_machine(
    agents, monkeypatch, outer, keys, sandbox
):
    monkeypatch.setattr("hardgate.targets.agent.codex._CONTAINER_MARKS", ())
    case = agents.query("codex", "unfired", outer=outer, env=NO_SANDBOX, **keys)
    if sandbox:
        assert (case["status"], config_of(agents)["sandbox_mode"]) == ("pass", sandbox)
    else:
        assert (case["status"], agents.trials()) == ("error", [])
        assert "RTM_NEWADDR" in case["output"]["error"]


def test_a_command_that_the_sandbox_could_not_start_is_no_unfired_query(agents):
    swap = json.dumps(['"aggregated_output":"cat: ', '"aggregated_output":"bwrap: '])
    assert agents.query("codex", "unknown", env={"SWAP": swap})["status"] == "error"


@pytest.mark.parametrize("program", [["sh", "agent.sh"], ["./agent.sh"]])
def test_a_program_beside_the_suite_comes_from_the_tree_under_test(agents, program):
    agents.launcher("agent.sh", "claude")
    cases = [{"id": "a", "question": "好吗", "expected": "It is sunny.", "gate": True}]
    target = agents.agent("claude-code", program=program, prompt="问：{{ question }} unfired")
    agents.write("a.eval.yml", {"target": target, "cases": cases})
    agents.commit()
    agents.launcher("agent.sh", "claude", first="""export SWAP='["sunny", "wet"]'""")
    assert "regression_detected" in agents.check().reasons
    assert set(agents.prompts()) == {"问：好吗 unfired"}


def test_a_chat_model_may_become_an_agent(agents):
    model = {"name": "m", "prompt": "{{ prompt }}", "base_url": "http://127.0.0.1:9", "retries": 0}
    cases = [{"id": "a", "prompt": "unfired", "expected": "It is sunny."}]
    agents.write("a.eval.yml", {"target": {"model": model}, "cases": cases})
    agents.commit()
    agents.write("a.eval.yml", {"target": agents.agent("codex", model="m"), "cases": cases})
    assert agents.check().statuses == {"a": "pass"}


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="Only Linux shows a stray process.")
def test_a_trial_leaves_no_process(agents, monkeypatch):
    # The end of the run would kill it too.
    monkeypatch.setattr(Processes, "close", lambda _: None)
    agents.query("claude-code", "DAEMON fired", fires=True)
    with suppress(ProcessLookupError):
        ended = os.pidfd_open(agents.trials()[0]["daemon"])
        assert select.select([ended], [], [], 60)[0]
        os.close(ended)
