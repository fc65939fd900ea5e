"""Claude Code or Codex, run unattended with no command line from the user."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated

from msgspec import Meta

from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import refuse
from hardgate.model.keys import Argv, Text, Word, key
from hardgate.model.limits import MEGABYTE
from hardgate.model.spec import TargetSpec
from hardgate.model.suite import Settings, TargetKind
from hardgate.model.values import Json, as_text
from hardgate.targets.agent.home import OWN_VARIABLES
from hardgate.targets.agent.target import AGENTS, AgentTarget, unknown_agent
from hardgate.targets.base import program_of
from hardgate.templates.compiler import is_template

_TEMPLATE = r"\{[{%]"
_TMP = r"^\{\{\s*tmp\s*\}\}$"
_TOOL = rf"^(mcp__.+|[A-Z]\w*(\(.*\))?)$|{_TEMPLATE}"
_DEFAULTS: Settings = {
    "prompt": "{{ prompt }}{{ feedback }}",
    "cwd": "{{ tmp }}",
    "timeout": 600,
    # A trace holds each image that the agent looked at.
    "max_output": 100 * MEGABYTE,
}


def _hint(pattern: str) -> Meta:
    """For editors. `_prepare` refuses the same, and gives a remedy."""
    return Meta(extra_json_schema={"pattern": pattern})


class AgentSpec(TargetSpec, frozen=True, kw_only=True):
    agent: Annotated[
        Text,
        Meta(examples=[*AGENTS]),
        _hint(f"^({'|'.join(AGENTS)})$|{_TEMPLATE}"),
        key(
            "`claude-code` or `codex`. Each trial gets a new working directory and home directory."
        ),
    ]
    model: Annotated[str, key("With `agent`, it is the name of the agent's model instead.")] = ""
    prompt: Annotated[
        Text,
        key("The prompt for an `agent`. Default: the case's `prompt`, plus any repair feedback."),
    ] = ""
    tools: Annotated[
        Sequence[Annotated[Text, _hint(_TOOL)]],
        key("The tools that an `agent` may use. Default: `[Read, Write, Edit, Bash]`."),
    ] = ()
    args: Annotated[Sequence[Word], key("Extra command-line arguments for an `agent`.")] = ()
    program: Annotated[
        Argv | Annotated[Text, _hint(_TEMPLATE)],
        key("The command that starts an `agent`. Default: `claude` or `codex`."),
    ] = ()


def _prepare(settings: Settings) -> Settings:
    name, program = settings["agent"], settings.get("program")
    if name not in AGENTS and not is_template(name):
        raise refuse("bad_target", unknown_agent(name))
    if not re.search(_TMP, settings.get("cwd", _DEFAULTS["cwd"])):
        raise refuse("bad_target", Message("agent_target.own_folder"))
    if isinstance(program, str) and not is_template(program):
        raise refuse("bad_target", Message("agent_target.unsplit_program"))
    for variable in sorted(settings.get("env", {}).keys() & OWN_VARIABLES):
        raise refuse("bad_target", Message("agent_target.own_home", name=Keyword(variable)))
    for tool in settings.get("tools", ()):
        if not re.search(_TOOL, tool):
            raise refuse("bad_target", Message("agent_target.unknown_tool", tool=Name(tool)))
    agents = [AGENTS[name]] if name in AGENTS else AGENTS.values()
    passed = [*settings.get("pass_env", ()), *(v for agent in agents for v in agent.variables)]
    return {**_DEFAULTS, **settings, "pass_env": [*dict.fromkeys(passed)]}


def _argv(settings: Settings, _: Mapping[str, str], __: Sequence[str]) -> list[Json]:
    """The flags are added for each call, as they depend on what is asked."""
    if "program" in settings:
        return program_of(settings["program"])
    name = as_text(settings["agent"])
    return [AGENTS[name].executable if name in AGENTS else name]


def _scripts(settings: Settings) -> list[str]:
    return [*map(as_text, program_of(settings["program"]))] if "program" in settings else []


def _label(settings: Settings, text_of: Callable[[Json], str]) -> str | None:
    return (
        " ".join(filter(None, (text_of(settings.get(k, "")) for k in ("agent", "model")))) or None
    )


def _skills_folder(settings: Settings) -> str:
    """A name that is still a template stands for any agent. A wrong one ends the run later."""
    return AGENTS.get(as_text(settings["agent"]), AGENTS["codex"]).skills_folder


KIND = TargetKind(
    name="agent",
    spec=AgentSpec,
    open=AgentTarget,
    gets_id=False,
    prepare=_prepare,
    argv=_argv,
    scripts=_scripts,
    request_key="prompt",
    metrics=("tokens", "cost"),
    label=_label,
    skills_folder=_skills_folder,
)
