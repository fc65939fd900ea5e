"""Reads a chat model's reply: its answer, its reasoning, its tool calls, and how it ended."""

from typing import Literal, NamedTuple

from hardgate.clients.reasoning import Parted, split_reasoning
from hardgate.clients.tool_calls import Event, requests_in
from hardgate.messages import Message
from hardgate.model.errors import MessageError
from hardgate.model.observation import ToolCall
from hardgate.model.values import Json, as_text

Ending = Literal["whole", "calls", "cut", "refused"]

_FINISH_REASONS: dict[Ending, tuple[str, ...]] = {
    # Together sends `eos`, TGI `eos_token`, Baidu `normal` and SGLang nothing. Gateways may pass
    # on the word of the vendor behind them.
    "whole": (
        *("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed"),
        *("normal", ""),
    ),
    "calls": ("tool_calls", "tool_call", "function_call", "tool_use"),
    "cut": ("length", "max_tokens", "model_length", "model_context_window_exceeded", "pause_turn"),
    "refused": (
        *("refusal", "content_filter", "content_filtered", "guardrail_intervened", "sensitive"),
        *("safety", "prohibited_content", "recitation", "blocklist", "spii"),
    ),
}
_ENDINGS = {word: ending for ending, words in _FINISH_REASONS.items() for word in words}
_REASONING_KEYS = ("reasoning_content", "reasoning", "reasoning_details", "thinking")
_REASONING_BLOCKS = ("thinking", "redacted_thinking", "reasoning", "reasoning_text", "summary_text")


class UnfinishedError(MessageError):
    """The reply ended in an error, or in a way that we do not know."""


class Reply(NamedTuple):
    said: Parted
    cut_short: bool = False
    """A token limit or a filter ended it."""
    refused: bool = False
    """The provider says that the model or a filter refused."""
    tool_calls: tuple[ToolCall, ...] = ()
    tokens: int | None = None
    cost: float | None = None
    duration: float = 0.0
    """Of the request that was answered, without the waits before it."""


def ending_of(finish_reason: Json) -> Ending:
    if ending := _ENDINGS.get("" if finish_reason is None else as_text(finish_reason).lower()):
        return ending
    raise UnfinishedError(Message("clients.unfinished", reason=as_text(finish_reason)))


def read_openai(body: Json) -> Reply:
    choice = body["choices"][0]
    if not choice["message"] or choice.get("error"):
        raise ValueError
    reply = read_message(choice["message"], choice.get("finish_reason"))
    # With no text, no call and no word on how it ended, nothing shows that the model answered.
    if not (choice.get("finish_reason") or any(reply.said) or reply.tool_calls):
        raise ValueError
    return reply


def read_anthropic(body: Json) -> Reply:
    if not isinstance(body["content"], list):
        raise TypeError
    return read_message(body, body.get("stop_reason"))


def read_message(message: Event, finish_reason: Json) -> Reply:
    """Raises UnknownShapeError or UnfinishedError, so that neither passes for an answer."""
    ending, content = ending_of(finish_reason), message.get("content")
    calls = tuple(ToolCall(name=r.name, arguments=r.arguments) for r in requests_in(message))
    if ending == "calls" and not calls:
        raise UnfinishedError(Message("clients.no_call", reason=as_text(finish_reason)))
    blocks = [block for block in _blocks(content) if isinstance(block, dict)]
    thoughts = [block for block in blocks if block.get("type") in _REASONING_BLOCKS]
    refusal = "".join(_texts([part.get("refusal") for part in (message, *blocks)]))
    text = "".join(_texts([block for block in _blocks(content) if block not in thoughts]))
    # A server may give the same reasoning under two names.
    apart = dict.fromkeys(_texts([*map(message.get, _REASONING_KEYS), *thoughts]))
    said = split_reasoning(text or refusal, *apart)
    return Reply(
        # A vendor may withhold the text of a block.
        said._replace(reasoning=said.reasoning or "") if thoughts else said,
        cut_short=ending in ("cut", "refused"),
        refused=ending == "refused" or bool(refusal),
        tool_calls=calls,
    )


def _blocks(content: Json) -> list[Json]:
    return content if isinstance(content, list) else [content]


def _texts(value: Json) -> list[str]:
    """Of a string, or of blocks. A block of reasoning may hold blocks in turn."""
    if isinstance(value, dict):
        return _texts([value.get(key) for key in ("text", "thinking", "reasoning", "summary")])
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []
