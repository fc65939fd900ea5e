"""What a model was asked and what it said, from the messages of an Inspect sample."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from hardgate.model.observation import Observation, ToolCall, Trace
from hardgate.model.values import Json, as_text, digest, field_at

_ATTACHMENT = "attachment://"


class Conversation:
    def __init__(self, attachments: Mapping[str, str]) -> None:
        self._attachments = attachments

    def input(self, written: str | list[dict[str, Json]]) -> Json:
        """Without the ids of its messages, which are new in each run."""
        if isinstance(written, str):
            return self._resolved(written)
        return [
            {"role": message.get("role"), "content": self._text(message) + self._media(message)}
            for message in written
        ]

    def answer(self, output: Json) -> str:
        choices = _list(field_at(output, "choices"))
        first = self._text(field_at(choices[0], "message")) if choices else ""
        return self._resolved(field_at(output, "completion") or first)

    def added_to(self, seen: Observation, messages: Sequence[Json], output: Json) -> Observation:
        """All else that the model wrote is kept too, so that `never_print` reads it."""
        own = [m for m in messages if m.get("role") == "assistant" and m.get("source") != "input"]
        chosen = [field_at(choice, "message") for choice in _list(field_at(output, "choices"))]
        answer, said = self.answer(output), [*own, *chosen]
        others = dict.fromkeys(text for text in map(self._text, said) if text and text != answer)
        thoughts = dict.fromkeys(filter(None, (self._text(each, "reasoning") for each in said)))
        calls = (call for each in own or chosen for call in _list(field_at(each, "tool_calls")))
        tools = (
            ToolCall(
                name=as_text(field_at(call, "function")), arguments=field_at(call, "arguments")
            )
            for call in calls
        )
        return replace(
            seen,
            stdout=answer,
            captured="\n\n".join(others) or None,
            reasoning="\n\n".join(thoughts) or None,
            trace=Trace(tools=tuple(tools)),
        )

    def _text(self, message: Json, kind: str = "text") -> str:
        content = field_at(message, "content")
        if isinstance(content, str):
            return self._resolved(content) if kind == "text" else ""
        parts = (field_at(part, kind) for part in _list(content) if field_at(part, "type") == kind)
        return "\n".join(map(self._resolved, filter(None, parts)))

    def _media(self, message: Json) -> str:
        """An image or a sound is part of the input, but too large to keep."""
        kinds = ((field_at(part, "type"), part) for part in _list(message.get("content")))
        return "".join(
            f"\n[{kind} {digest(self._resolved(field_at(part, as_text(kind))))[:8]}]"
            for kind, part in kinds
            if kind != "text"
        )

    def _resolved(self, value: Json) -> str:
        text = as_text(value)
        is_link = text.startswith(_ATTACHMENT)
        return self._attachments.get(text.removeprefix(_ATTACHMENT), text) if is_link else text


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []
