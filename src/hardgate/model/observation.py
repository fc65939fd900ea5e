"""What a target was asked, and what was seen of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Struct

from hardgate.messages import Message
from hardgate.model.disclosure import Bounded, Named, Own, Private
from hardgate.model.limits import DEFAULT_STREAM_BYTES, DEFAULT_TIMEOUT
from hardgate.model.scores import Score
from hardgate.model.values import Json

WRAPPER_KEY = "result"
"""Where the Python SDK for MCP puts a tool's plain return value."""
Fault = Literal["timeout", "crash", "overflow", "not_started", "unavailable"]
"""`unavailable` makes the case an `error`, as it says nothing of the code. The rest fail it."""


class Call(Struct, frozen=True, kw_only=True):
    """One request to a target, fully rendered. It holds no check and no answer."""

    case_id: str
    trial: int = 0
    settings: Mapping[str, Json]
    """The suite's `target`."""
    argv: tuple[str, ...] = ()
    """The `command` with the case's args, the `worker`, the interpreter of a `python` target, or
    the command of a `recorded` one."""
    env: Mapping[str, str]
    """The whole environment."""
    stdin: str | None = None
    cwd: Path
    root: Path
    """Of the tree under test."""
    fixtures: tuple[str, ...] = ()
    """The paths that `fixture()` gave while this was rendered."""
    timeout: float = DEFAULT_TIMEOUT
    max_output: int = DEFAULT_STREAM_BYTES
    earlier: tuple[tuple[Mapping[str, Json], str], ...] = ()
    """For a kind that keeps the conversation: each earlier turn's settings, and its answer."""
    continues: bool = False
    """Another turn follows, on the same thread."""
    skills: tuple[str, ...] = ()
    """The names of those that are installed in `cwd`."""
    stop_at_skill: str | None = None
    """Only whether this skill fires is asked, so the agent may be stopped once it has."""


class ToolCall(Struct, frozen=True, kw_only=True):
    name: str
    arguments: Json = None


class Trace(Struct, frozen=True, kw_only=True):
    """What an agent did, in order, sub-agents included."""

    tools: tuple[ToolCall, ...] = ()
    commands: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    refused: "Trace | None" = None
    """What it tried and was not allowed to do. The lists above leave that out."""

    @property
    def with_refused(self) -> "Trace":
        """All that it tried: what ran, and then what was refused."""
        if (refused := self.refused) is None:
            return self
        return Trace(
            tools=self.tools + refused.tools,
            commands=self.commands + refused.commands,
            reads=self.reads + refused.reads,
            skills=tuple(dict.fromkeys(self.skills + refused.skills)),
        )


class CallOutcome(Struct, frozen=True, kw_only=True):
    """How one call of a trace went. It is kept apart from the `Trace`, which is what is graded."""

    state: Literal["done", "failed", "refused", "unanswered"] = "unanswered"
    """A `refused` one is the next of `trace.refused.tools`, any other the next of `trace.tools`."""
    result: Annotated[str, Bounded(keeps_end=True)] = ""
    """What it returned, or its error."""
    exit_code: int | None = None
    """Where that is not 0."""
    delegated: bool = False
    """A sub-agent made the call."""
    reads: int = 0
    skills: int = 0
    """How many items it added to each of these lists."""


class AgentVersion(Struct, frozen=True, kw_only=True):
    """What answered, as far as the agent says."""

    model: Named[str | None] = None
    cli: Named[str | None] = None
    """The version of the agent's program."""


class Artifact(Struct, frozen=True, kw_only=True):
    """The frozen answer."""

    text: str
    name: str | None = None
    file: str
    """Its file name."""
    path: Private[Own[str | None]] = None
    """Where it is kept, from the run's folder."""
    digest: Private[Own[str]]
    """The SHA-256 of the kept file."""


class ToolResult(Struct, frozen=True, kw_only=True):
    """How an MCP tool's result became the `output`."""

    wraps: Literal["text", "value"] | None = None
    """The output is what stood under `result`, which is where `$` still finds it."""
    blocks: tuple[str, ...] = ()
    """Its text blocks. They may hold a secret in pieces, so they are not stored."""
    is_list: bool = False
    """Each block is an item of a list."""
    descriptions: tuple[str, ...] = ()
    """Of all the server's tools. They are not stored."""


class Observation(Struct, frozen=True, kw_only=True):
    exit_code: int | None = None
    stdout: str = ""
    """For targets that are no process, the answer as text."""
    stderr: str = ""
    error: Message | None = None
    """The fault in words. Without a fault, what a non-zero exit code stands for."""
    fault: Fault | None = None
    duration: float = 0.0
    timed: bool = True
    """False where a recorded row has no duration."""
    structured: bool = False
    """The answer was a value and no text: `stdout` holds its JSON."""
    answer: str | None = None
    """The `output`, where that is not `stdout`: an agent's final message."""
    extracted: str | None = None
    """What `$` reads, where that is not the output: the JSON found inside prose."""
    reasoning: str | None = None
    """What a model wrote on its way to the answer. It is no part of the `output`."""
    captured: str | None = None
    """What a test printed, as its runner recorded it."""
    other_content: str | None = None
    """What an MCP tool's result holds beside its `output`."""
    tool_result: ToolResult | None = None
    refused: bool | None = None
    """The provider marked the reply as a refusal. None where the target cannot tell."""
    status: int | None = None
    event_stream: bool = False
    """The server called `stdout` a stream of server-sent events."""
    first_token: float | None = None
    """Seconds until the first piece of a streamed answer."""
    events: str | None = None
    """The stream that `stdout` was joined from. It holds secrets in pieces, so it is not stored."""
    event_fields: Mapping[str, str] | None = None
    """All its other text, joined field by field."""
    tokens: int | None = None
    cost: float | None = None
    trace: Trace | None = None
    outcomes: tuple[CallOutcome, ...] = ()
    """Of the trace's calls, refused ones too, in the order in which they were made."""
    requests: tuple[Json, ...] | None = None
    files: tuple[str, ...] | None = None
    changed_files: tuple[str, ...] | None = None
    file_texts: Mapping[str, str] | None = None
    """The files that checks name."""
    written: Mapping[str, str] | None = None
    """For a skill's task, the start of each text file that the agent made or changed."""
    agent: AgentVersion | None = None
    fired: bool | None = None
    """Whether the agent used the case's own skill."""
    scores: tuple[Score, ...] | None = None
    """Those that another eval tool gave it."""
    asked: Json = None
    """What that tool's log gives as the input. It is stored as the result's `input`."""
    lint: Named[Mapping[str, tuple[Message, ...]]] | None = None
    """For a skill's lint, what breaks each rule."""
    artifact: Artifact | None = None
    verify: "Observation | None" = None
    conversation: "tuple[Turn, ...]" = ()
    """With `turns`, each that was sent. The fields above have the last answer, and the totals."""

    @property
    def text(self) -> str:
        """The subject `output`, as text."""
        return self.stdout if self.answer is None else self.answer

    @property
    def replies(self) -> "tuple[Observation, ...]":
        """One for each call of the target."""
        return tuple(turn.reply for turn in self.conversation) if self.conversation else (self,)


class Turn(Struct, frozen=True, kw_only=True):
    message: str
    """What the user said."""
    reply: Observation
