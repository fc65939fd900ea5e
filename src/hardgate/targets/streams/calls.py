"""The tool calls in a stream of a known vendor's format."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hardgate.clients.tool_calls import UnknownShapeError, hints_at_call, requests_in, without
from hardgate.model.observation import ToolCall, Trace
from hardgate.model.values import Json, as_text
from hardgate.targets.streams.events import Fields, entries, inside, is_vendors, whole_text


def trace_of(documents: Sequence[Fields]) -> Trace | None:
    """None where the stream could hold a call that is not read here."""
    known = [each for each in documents if is_vendors(each)]
    if not known or hints_at_call(list(_unread(documents))):
        return None
    done = [inside(each, "item") for each in known if _type(each) == "response.output_item.done"]
    messages = [
        {"tool_calls": _chat_calls(known), "content": _blocks(known)},
        *(done or entries(inside(known[-1], "response"), "output")),
        *(inside(part, "functionCall") for part in _parts(known)),
    ]
    try:
        requests = [request for message in messages for request in requests_in(message)]
    except UnknownShapeError:
        return None
    return Trace(tools=tuple(ToolCall(name=r.name, arguments=r.arguments) for r in requests))


def holds_text(documents: Sequence[Fields]) -> bool:
    """Whether there is an answer where these formats put one."""
    return any(
        [
            *(delta.get("content") for _, delta in _deltas(documents)),
            *(inside(each, "delta").get("text") for each in documents),
            *(_type(each) == "response.output_text.delta" for each in documents),
            *(part.get("text") for part in _parts(documents) if not part.get("thought")),
        ]
    )


def _type(document: Fields) -> str:
    return as_text(document.get("type", ""))


def _unread(documents: Sequence[Fields]) -> Iterator[Fields]:
    for each in documents:
        if not is_vendors(each) or "choices" in each:
            yield without(each, "choices")
        yield from (without(choice, "delta") for choice in entries(each, "choices"))
    yield from (without(delta, "tool_calls", "function_call") for _, delta in _deltas(documents))
    yield from (without(part, "functionCall") for part in _parts(documents))


def _deltas(documents: Sequence[Fields]) -> Iterator[tuple[Json, Fields]]:
    for choice in (choice for each in documents for choice in entries(each, "choices")):
        yield choice.get("index"), inside(choice, "delta")


def _parts(documents: Sequence[Fields]) -> Iterator[Fields]:
    for candidate in (entry for each in documents for entry in entries(each, "candidates")):
        yield from entries(inside(candidate, "content"), "parts")


def _chat_calls(documents: Sequence[Fields]) -> list[Fields]:
    """A name begins a call, since some servers give every call the same `index`, or none."""
    calls, latest = list[Fields](), dict[str, Fields]()
    for choice, delta in _deltas(documents):
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for piece in entries(delta, "tool_calls") or legacy:
            own = inside(piece, "function") or inside(piece, "custom")
            place, name = as_text([choice, piece.get("index")]), own.get("name")
            call = latest.get(place)
            is_same = call and name == call["name"] and piece.get("id") in (None, "", call["id"])
            if call is None or (name and not is_same):
                call = latest[place] = {"id": piece.get("id"), "name": name, "arguments": []}
                calls.append(call)
            call["arguments"].append(as_text(own.get("arguments") or own.get("input") or ""))
    return [{**call, "arguments": whole_text(call["arguments"]) or "{}"} for call in calls]


def _blocks(documents: Sequence[Fields]) -> list[Fields]:
    """Anthropic's, each with its `input` joined."""
    blocks, latest = list[tuple[Fields, list[str]]](), defaultdict[str, list[str]](list)
    for each in documents:
        index = as_text(each.get("index"))
        if block := inside(each, "content_block"):
            latest[index] = []
            blocks.append((block, latest[index]))
        latest[index].append(as_text(inside(each, "delta").get("partial_json") or ""))
    return [{**b, "input": whole_text(pieces)} if any(pieces) else b for b, pieces in blocks]
