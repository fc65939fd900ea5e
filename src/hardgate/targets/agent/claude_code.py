"""How Claude Code is run."""

import json
import os
import re
from collections.abc import Sequence

from hardgate.clients.tool_calls import Event
from hardgate.messages import Message
from hardgate.model.skills import CLAUDE_SKILLS
from hardgate.model.values import as_text, field_at
from hardgate.targets.agent.agent import Agent, Launch, Session
from hardgate.targets.agent.installed import InstalledSkill

_FLAGS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
    # Unlike `bypassPermissions`, this is open to root.
    *("--permission-mode", "dontAsk"),
)
_IN_ITS_FOLDER = {"Read": "Read(./**)", "Write": "Edit(./**)", "Edit": "Edit(./**)"}
"""A rule for `Edit` covers every tool that writes files."""
_QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_MEMORY = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/**")


class ClaudeCode(Agent):
    name = "claude-code"
    title = "Claude Code"
    executable = "claude"
    package = "@anthropic-ai/claude-code"
    skills_folder = CLAUDE_SKILLS
    variables = (
        *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        *("ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"),
        *("CLAUDE_CODE_USE_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL", "AWS_BEARER_TOKEN_BEDROCK"),
        *("CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_*", "CLOUD_ML_REGION"),
        *("CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_FOUNDRY_*"),
    )
    log_in = Message("agent_target.log_in.claude_code")

    def set_up(self, session: Session) -> Launch:
        folder = session.call.cwd
        # It reads memory from every folder above its own, and skills up to a repository's root.
        above = [re.sub(r"[^\w/.\- ]", "?", str(parent)) for parent in folder.parents]
        excluded = [os.path.join(parent, name) for parent in above for name in _MEMORY]
        (session.home / ".claude/settings.json").write_text(
            json.dumps({"claudeMdExcludes": excluded})
        )
        inherits = any(os.path.isdir(parent / ".claude") for parent in folder.parents)
        if inherits and not os.path.lexists(folder / ".git"):
            (folder / ".git").mkdir()
        rules = dict.fromkeys(["Skill", *(_IN_ITS_FOLDER.get(t, t) for t in session.tools)])
        model = [f"--model={session.model}"] if session.model else []
        return Launch([*_FLAGS, f"--allowedTools={','.join(rules)}", *model, *session.args], _QUIET)

    def complaint(self, event: Event) -> str | None:
        if event.get("subtype") == "api_retry":
            said = (event.get("error_status"), event.get("error"))
        elif event.get("type") == "result" and event.get("is_error") and event.get("result"):
            said = (event.get("api_error_status"), event["result"])
        else:
            return None
        return " ".join(as_text(part) for part in said if part)

    def is_reply(self, event: Event) -> bool:
        # It prints its own errors as the assistant's messages.
        is_own = event.get("error") or field_at(event, "message", "model") == "<synthetic>"
        return event.get("type") == "assistant" and not is_own

    def invoked(self, session: Session, events: Sequence[Event]) -> list[str]:
        command = re.match(r"/(\S+)", session.prompt)
        named = (s for s in session.skills if command and command[1] in (s.folder, s.name))
        return [s.folder for s in named if s.has_command and not _is_unlisted(s, events)][:1]

    def left_out(self, skill: InstalledSkill, events: Sequence[Event], stderr: str) -> bool:
        # It lists no skill that only the model may call, and none that waits for a file.
        return skill.has_command and not skill.has_paths and _is_unlisted(skill, events)


def _is_unlisted(skill: InstalledSkill, events: Sequence[Event]) -> bool:
    start = next((event for event in events if event.get("subtype") == "init"), {})
    lists = [start[k] for k in ("skills", "slash_commands") if isinstance(start.get(k), list)]
    listed = {as_text(name) for names in lists for name in names}
    return "skills" in start and not listed & {skill.folder, skill.name}
