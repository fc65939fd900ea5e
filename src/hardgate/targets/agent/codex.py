"""How Codex is run."""

import json
import os
import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from hardgate.agents.traces.calls import calls_of
from hardgate.agents.traces.transcript import mappings, total
from hardgate.clients.faults import FaultError
from hardgate.clients.processes import encode
from hardgate.clients.tool_calls import Event
from hardgate.messages import Message
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import AgentVersion, Observation
from hardgate.model.skills import AGENTS_SKILLS, SKILL_FILE
from hardgate.model.values import Json, as_text, field_at
from hardgate.targets.agent.agent import Agent, Launch, Session
from hardgate.targets.agent.codex_log import CodexLog
from hardgate.targets.agent.installed import InstalledSkill, front_matter_value

_KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
_CONFIG: Mapping[str, Json] = {
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "analytics.enabled": False,
    "feedback.enabled": False,
    "features.plugins": False,
    "features.apps": False,
    # A login shell would replace PATH.
    "allow_login_shell": False,
    "features.shell_snapshot": False,
    # It then looks for no AGENTS.md and no skill above its folder.
    "project_root_markers": [],
    # One of these, such as skill-creator, would be taken for the user's skill of that name.
    "skills.bundled.enabled": False,
    # The other trials' folders are there. Its own TMPDIR stays open.
    "sandbox_workspace_write.exclude_slash_tmp": True,
    "shell_environment_policy.exclude": _KEYS,
}
_NO_SANDBOX = "danger-full-access"
_SANDBOX_FAILURE = lazy_pattern(r"(?:bwrap|sandbox-exec): .+")
_SANDBOX_PROGRAM = lazy_pattern(r"^.*(?:bwrap|bubblewrap|sandbox-exec).*", re.MULTILINE)
_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io")


class Codex(Agent):
    name = "codex"
    title = "Codex"
    executable = "codex"
    package = "@openai/codex"
    skills_folder = AGENTS_SKILLS
    variables = (*_KEYS, "OPENAI_BASE_URL")
    log_in = Message("agent_target.log_in.codex")

    def set_up(self, session: Session) -> Launch:
        env, tools = session.call.env, _bare(session.tools)
        config = {
            **_CONFIG,
            **_provider(env),
            "sandbox_mode": _sandbox(session),
            "sandbox_workspace_write.network_access": "WebFetch" in tools,
            "web_search": "live" if "WebSearch" in tools else "disabled",
        }
        lines = (f"{k} = {json.dumps(value, ensure_ascii=False)}\n" for k, value in config.items())
        (session.home / ".codex/config.toml").write_bytes(encode("".join(lines)))
        model = [f"--model={session.model}"] if session.model else []
        flags = ["exec", "--json", "--skip-git-repo-check", *model, *session.args, "-"]
        # Its own provider reads CODEX_API_KEY alone.
        key = env.get("OPENAI_API_KEY")
        return Launch(flags, {"CODEX_API_KEY": key} if key else {})

    def complaint(self, event: Event) -> str | None:
        if event.get("type") not in ("error", "turn.failed"):
            return None
        said = as_text(field_at(event, "error", "message") or event.get("message"))
        return re.sub(r"^Reconnecting\.\.\. [\d/]+ \((.*)\)$", r"\1", said)

    def is_reply(self, event: Event) -> bool:
        return field_at(event, "item", "type") not in (None, "error")

    def invoked(self, session: Session, events: Sequence[Event]) -> list[str]:
        mentions = re.findall(r"\$([A-Za-z0-9_:-]+)", session.prompt)
        return [skill.folder for skill in session.skills if skill.name in mentions]

    def left_out(self, skill: InstalledSkill, events: Sequence[Event], stderr: str) -> bool:
        path = re.escape(f"{self.skills_folder}/{skill.folder}/{SKILL_FILE}")
        return bool(re.search(rf"failed to load skill .*{path}", stderr))

    def mended(self, session: Session, seen: Observation, events: list[Event]) -> list[Event]:
        if seen.trace is None or seen.fault == "unavailable":
            return events
        starts: dict[str, int] = {}
        for index, event in enumerate(events):
            if field_at(event, "item", "type") == "command_execution":
                starts.setdefault(as_text(event["item"].get("id")), index)
        places, whole = [*starts.values(), len(events)], list(events)
        missing = CodexLog(session.home).commands_beyond(seen.trace.with_refused.commands)
        for before, event in reversed([*missing]):
            whole.insert(places[min(before, len(starts))], event)
        return whole

    def also_read(self, seen: Observation) -> list[str]:
        """The trace leaves out the folder in which a command ran, so the text must tell."""
        calls = calls_of(seen.trace, seen.outcomes) if seen.trace else []
        texts = (call.outcome.result for call in calls if SKILL_FILE in call.share.reads)
        return [name for text in texts if (name := front_matter_value(text, "name"))]

    def completed(self, session: Session, seen: Observation) -> Observation:
        """The log in its home has the model, the version, and the tokens of an unfinished turn."""
        noted = CodexLog(session.home).noted
        model = next(map(as_text, noted("turn_context", "model")), session.model or None)
        cli = next(map(as_text, noted("session_meta", "cli_version")), None) or _version(session)
        used = total(mappings(noted("token_usage_record", "usage")), "total_tokens")
        seen = replace(seen, tokens=seen.tokens or used, agent=AgentVersion(model=model, cli=cli))
        for outcome in seen.outcomes:
            if outcome.state == "failed" and (failure := _SANDBOX_FAILURE.match(outcome.result)):
                return replace(seen, fault="unavailable", error=_no_sandbox(failure[0]))
        return seen


def _version(session: Session) -> str | None:
    found = re.fullmatch(r"[\w -]*?(\d+\.\d+\S*)\s*", session.ask("--version").stdout)
    return found[1] if found else None


def _bare(tools: Sequence[str]) -> set[str]:
    return {tool.partition("(")[0] for tool in tools}


def _provider(env: Mapping[str, str]) -> dict[str, Json]:
    """Codex does not read OPENAI_BASE_URL itself."""
    if not (address := env.get("OPENAI_BASE_URL")):
        return {}
    provider = {"name": "OPENAI_BASE_URL", "base_url": address, "wire_api": "responses"}
    # The key that goes with that address comes first. A local server may want none.
    if key := next((name for name in reversed(_KEYS) if env.get(name)), None):
        provider["env_key"] = key
    return {"model_provider": "own"} | {f"model_providers.own.{k}": v for k, v in provider.items()}


def _sandbox(session: Session) -> str:
    """Where its sandbox cannot start, every command fails, and so no skill could fire."""
    wanted = "workspace-write" if _bare(session.tools) & {"Write", "Edit"} else "read-only"
    if any(re.search(rf"{_NO_SANDBOX}|^--yolo|bypass-approvals", arg) for arg in session.args):
        return wanted
    probe = session.ask("sandbox", "--", "true")
    # A version with no such command, or a stand-in, fails too, but names no sandbox program.
    if not (probe.exit_code and (failure := _SANDBOX_PROGRAM.search(probe.stderr))):
        return wanted
    if "Bash" in session.suite_tools and _is_disposable(session.call.env):
        return _NO_SANDBOX
    raise FaultError("unavailable", _no_sandbox(failure[0]))


def _is_disposable(env: Mapping[str, str]) -> bool:
    in_ci = env.get("CI", "").lower() not in ("", "0", "false")
    return in_ci or any(map(os.path.exists, _CONTAINER_MARKS))


def _no_sandbox(cause: str) -> Message:
    return Message("agent_target.no_sandbox", cause=cause)
