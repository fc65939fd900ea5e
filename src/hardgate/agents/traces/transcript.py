"""What each format's parser yields, and lenient access to the events that it reads."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from hardgate.messages import Message
from hardgate.model.errors import MessageError
from hardgate.model.observation import Fault
from hardgate.model.values import Json, is_number

Event = dict[str, Json]


class TraceError(MessageError):
    """A trace is missing, damaged or cut off. The message says which."""


@dataclass(kw_only=True, slots=True)
class ToolUse:
    """One call of a tool, and how it went."""

    name: str
    arguments: Json = None
    keeps_folder: bool = False
    """A `cd` in this command holds for the next one."""
    failed: bool = False
    output: str = ""


@dataclass(kw_only=True, slots=True)
class Transcript:
    uses: list[ToolUse] = field(default_factory=list)
    answer: str = ""
    cwd: str | None = None
    """The agent's folder, where the trace names it."""
    tokens: int | None = None
    cost: float | None = None
    fault: Fault | None = None
    problem: Message | None = None
    pending: defaultdict[str, deque[ToolUse]] = field(default_factory=lambda: defaultdict(deque))

    def begin(self, call_id: Json, use: ToolUse) -> None:
        self.uses.append(use)
        self.pending[str(call_id)].append(use)

    def finish(self, call_id: Json, output: Json, *, failed: bool = False) -> None:
        """An id may be used twice, so a result goes to the oldest call that awaits one."""
        if calls := self.pending[str(call_id)]:
            use = calls.popleft()
            use.output, use.failed = text_of(output), failed

    def finish_blocks(self, content: Json) -> None:
        """Takes the `tool_result` blocks of a message."""
        for block in mappings(content):
            if block.get("type") == "tool_result":
                failed = block.get("is_error") is True
                self.finish(block.get("tool_use_id"), block.get("content"), failed=failed)

    def stop(self, problem: Message, fault: Fault = "unavailable") -> None:
        self.problem, self.fault = problem, fault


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
