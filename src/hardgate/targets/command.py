"""A fresh process for every trial."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from hardgate.agents.traces import with_trace
from hardgate.messages import Message
from hardgate.model.errors import refuse
from hardgate.model.keys import Argv, Text, key
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Call, Observation
from hardgate.model.skills import AGENTS_SKILLS, CLAUDE_SKILLS
from hardgate.model.spec import HistoryAt, TargetSpec, Turns
from hardgate.model.suite import Settings, Suite, TargetKind
from hardgate.model.values import Json, to_json
from hardgate.targets.base import SimpleTarget, program_of

_WORD = lazy_pattern(r"(?:\{\{.*?\}\}|\S)+")
_AGENTS = {
    "claude": "claude-code",
    "codex": "codex",
    "gemini": "gemini-cli",
    "opencode": "opencode",
    "aider": "aider",
    "cursor-agent": "cursor",
}
_Template = Annotated[Text, Meta(extra_json_schema={"pattern": r"^\{\{"})]


class CommandSpec(TargetSpec, frozen=True, kw_only=True):
    command: Annotated[
        Argv | _Template,
        key("A command to run for each trial, as a list of arguments. There is no shell."),
    ]
    stdin: Annotated[Any, key("The standard input of a `command`. Default: none.")] = None
    trace: Annotated[
        Literal["claude-code", "codex", "openai"] | UnsetType,
        key(
            "The format of the agent trace that a `command` prints: `claude-code`, `codex` or "
            "`openai`."
        ),
    ] = UNSET
    turns: Turns = ()
    history_at: HistoryAt = ""


class CommandTarget(SimpleTarget):
    def respond(self, call: Call) -> Observation:
        observation = self.processes.run_call(call)
        trace_format = call.settings.get("trace")
        return with_trace(observation, trace_format, call.cwd) if trace_format else observation


def _prepare(settings: Settings) -> Settings:
    command = settings["command"]
    if isinstance(command, str) and not command.startswith("{{"):
        words = to_json(_WORD.findall(command))
        raise refuse("bad_target", Message("targets.unsplit_command", words=words))
    return settings


def _argv(settings: Settings, _: Mapping[str, str], args: Sequence[str]) -> list[Json]:
    return [*program_of(settings["command"]), *args]


def _label(settings: Settings, text_of: Callable[[Json], str]) -> str | None:
    command = settings.get("command")
    return _AGENTS.get(os.path.basename(text_of(command[0]))) if isinstance(command, list) else None


def _skills_folder(settings: Settings) -> str | None:
    trace = settings.get("trace")
    return (CLAUDE_SKILLS if trace == "claude-code" else AGENTS_SKILLS) if trace else None


def _weakenings(old: Suite, new: Suite) -> Iterator[tuple[Message, Json]]:
    lost = "trace" in old.target.settings and "trace" not in new.target.settings
    if lost and old.spec.off_limits:
        yield Message("targets.trace_removed"), "trace"


KIND = TargetKind(
    name="command",
    spec=CommandSpec,
    open=CommandTarget,
    gets_id=False,
    prepare=_prepare,
    argv=_argv,
    refused_keys=(),
    label=_label,
    skills_folder=_skills_folder,
    weakenings=_weakenings,
)
