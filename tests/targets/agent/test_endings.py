"""An agent that could not work makes an error, which names the cause and the remedy."""

import json

import pytest

from hardgate.clients import pipes, processes
from hardgate.targets.agent.target import AGENTS

REMEDY = {"claude-code": "claude setup-token", "codex": "CODEX_API_KEY"}


def error_of(done):
    [case] = done.cases.values()
    assert (case["status"], case["output"]["fault"]) == ("error", "unavailable")
    return case["output"]["error"]


def test_a_refused_key_ends_the_trial_without_waiting_for_the_retries(agents, agent):
    done = agents.ask(agent, "401", timeout=60)
    assert "not logged in" in error_of(done) and REMEDY[agent] in error_of(done)
    assert done.cases["a"]["output"]["duration"] < 60


def test_a_missing_key_is_never_a_query_that_did_not_fire(agents):
    case = agents.query("claude-code", "logged-out")
    assert case["status"] == "error"
    assert "Not logged in · Please run /login" in case["output"]["error"]


def test_codex_gives_up_on_a_rate_limit(agents):
    assert "Codex was rate-limited (exceeded retry" in error_of(agents.ask("codex", "429"))


@pytest.mark.parametrize("then", ["exit", "kill"])
@pytest.mark.parametrize("lines", [0, 3])
def test_a_crash_is_an_error(agents, agent, then, lines):
    said = error_of(agents.ask(agent, "task", env={"CUT": lines, "THEN": then}))
    assert {"exit": "out of cheese", "kill": "SIGKILL"}[then] in said


def test_another_error_of_the_provider_is_quoted(agents):
    swap = ["exceeded retry limit, last status: 429 Too Many Requests", "no such model"]
    said = error_of(agents.ask("codex", "429", env={"SWAP": json.dumps(swap)}))
    assert "(no such model). Check `model`" in said


def test_a_limit_of_turns_fails_the_case(agents):
    swap = {"SWAP": json.dumps(['"subtype":"success"', '"subtype":"error_max_turns"'])}
    assert agents.ask("claude-code", env=swap).statuses == {"a": "fail"}


@pytest.mark.parametrize(
    ("trace", "lines", "status", "said"),
    [
        ("429", 4, "error", "Claude Code was rate-limited (429 rate_limit)"),
        ("task", 1, "error", "did not finish"),
        ("task", 3, "fail", "timed out"),
    ],
)
def test_a_timeout_fails_only_an_agent_that_was_at_work(
    agents, monkeypatch, trace, lines, status, said
):
    """The deadline comes once the lines are read, however slow the machine is."""
    late, read = [], pipes.Pipes._read

    def reading(self, *arguments):
        read(self, *arguments)
        late[:] = [1000] * (self.stdout.count(b"\n") >= lines)

    class Clock:
        sleep, real = pipes.time.sleep, pipes.time.monotonic

        @classmethod
        def monotonic(cls):
            return cls.real() + sum(late)

    monkeypatch.setattr(pipes.Pipes, "_read", reading)
    for module in (pipes, processes):
        monkeypatch.setattr(module, "time", Clock)
    case = agents.ask("claude-code", trace, env={"CUT": lines, "THEN": "hang"}).cases["a"]
    assert case["status"] == status
    assert said in case["output"]["error"]


def test_a_missing_program_stops_the_run_only_where_a_call_is_made(agents, agent):
    (agents.bin / AGENTS[agent].executable).unlink()
    agents.evals("tidy")
    agents.suite(target={"agent": agent, "env": {"PATH": str(agents.bin)}})
    [error] = agents.run().errors
    assert error["code"] == "not_installed"
    assert f"npm install -g {AGENTS[agent].package}" in error["remedy"]
    assert agents.run("--layer", "lint").code == 0
    assert agents.hardgate("plan").code == 0


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"agent": "claude"}, "`claude` is not a built-in agent"),
        ({"agent": "{{ 'claude' }}"}, "`claude` is not a built-in agent"),
        ({"cwd": "."}, "takes no `cwd`"),
        ({"env": {"CODEX_HOME": "/mine"}}, "cannot set `CODEX_HOME`"),
        ({"program": "npx codex"}, "list of words"),
        ({"program": ["./absent"]}, "absent` is missing"),
        ({"tools": ["Read, Write"]}, "`Read, Write` is not the name of a tool"),
        ({"model": {"name": "m"}}, "model"),
    ],
)
def test_a_mistake_in_the_target_is_refused(agents, keys, said):
    cases = [{"id": "a", "prompt": "unfired", "expected": "x"}]
    agents.write("a.eval.yml", {"target": {"agent": "codex"} | keys, "cases": cases})
    [error] = agents.run().errors
    assert said in error["message"]
