"""What each format's parser yields, and lenient access to the events that it reads."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from hardgate.agents.traces.results import Returned, returned
from hardgate.clients.replies import UnfinishedError
from hardgate.clients.tool_calls import Event, UnknownShapeError
from hardgate.messages import Message
from hardgate.model.errors import MessageError
from hardgate.model.observation import AgentVersion, Fault
from hardgate.model.values import Json, as_text, is_number


class TraceError(MessageError):
    """A trace is missing, damaged or cut off. The message says which."""


@dataclass(kw_only=True, slots=True, eq=False)
class ToolUse:
    """One call of a tool, and how it went."""

    name: str
    arguments: Json = None
    keeps_folder: bool = False
    """A `cd` in this command holds for the next one."""
    id: str = ""
    refused: bool = False
    """It was not allowed to run."""
    failed: bool = False
    output: str = ""
    """With `failed`, what tells whether a file was read."""
    returned: Returned | None = None
    """All that came back, for the report. None until something does."""
    delegated: bool = False


@dataclass(kw_only=True, slots=True)
class Transcript:
    uses: list[ToolUse] = field(default_factory=list)
    answer: str = ""
    reasoning: str | None = None
    refused: bool = False
    """The model refused to answer."""
    cwd: str | None = None
    """The agent's folder, where the trace names it."""
    tokens: int | None = None
    cost: float | None = None
    agent: AgentVersion | None = None
    fault: Fault | None = None
    problem: Message | None = None
    is_cut_off: bool = False
    unread: Message | None = None
    """The first part that could not be read, and may hide a call."""
    result_count: int = 0
    pending: defaultdict[str, deque[ToolUse]] = field(default_factory=lambda: defaultdict(deque))

    def begin(self, call_id: Json, use: ToolUse) -> None:
        use.id = str(call_id)
        self.uses.append(use)
        self.pending[str(call_id)].append(use)

    def finish(
        self, call_id: Json, output: Json, *, failed: bool = False, whole: Returned | None = None
    ) -> None:
        """An id may be used twice, so a result goes to the oldest call that awaits one."""
        self.result_count += 1
        if calls := self.pending[str(call_id)]:
            use = calls.popleft()
            use.output, use.failed = text_of(output), failed
            use.returned = whole or returned(output, failed=failed)
        elif self.result_count > len(self.uses) and all(u.id != str(call_id) for u in self.uses):
            self.unread = self.unread or Message("agents.trace.no_call")

    def finish_blocks(self, content: Json) -> None:
        """Takes the `tool_result` blocks of a message."""
        for block in mappings(content):
            if as_text(block.get("type")).endswith("tool_result"):
                failed = block.get("is_error") is True
                self.finish(block.get("tool_use_id"), block.get("content"), failed=failed)

    def stop(self, problem: Message, fault: Fault = "unavailable") -> None:
        self.problem, self.fault = problem, fault

    def cut_off(self, problem: Message) -> None:
        self.stop(problem)
        self.is_cut_off = True

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Notes what cannot be read, and goes on, since the other calls are evidence still."""
        try:
            yield
        except (UnknownShapeError, UnfinishedError) as error:
            self.unread = self.unread or error.message

    def entries(self, value: Json) -> list[Event]:
        """Of a list of messages or events, in which anything else may be a call."""
        for item in value if isinstance(value, list) else ():
            if item is not None and not isinstance(item, dict):
                self.unread = self.unread or UnknownShapeError(item).message
        return mappings(value)


def mapping(value: Json) -> Event:
    return value if isinstance(value, dict) else {}


def mappings(value: Json) -> list[Event]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_of(content: Json) -> str:
    """A message's content: a string, or the text of its blocks."""
    if isinstance(content, str):
        return content
    texts = (block.get("text") for block in mappings(content))
    return "".join(text for text in texts if isinstance(text, str))


def amount(value: Json) -> float | None:
    return value if is_number(value) and 0 <= value < 1e15 else None


def total(usages: list[Event], *keys: str) -> int | None:
    found = [n for usage in usages for key in keys if (n := amount(usage.get(key))) is not None]
    return int(sum(found)) if found else None
