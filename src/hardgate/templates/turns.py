"""What a target's templates read in each turn of a conversation."""

from collections import ChainMap
from collections.abc import Mapping, Sequence

from hardgate.grading.subjects import parse_json
from hardgate.grading.turns import chat_messages
from hardgate.messages import Message
from hardgate.model.errors import Location, refuse
from hardgate.model.values import Json, as_text, plain, type_name
from hardgate.templates.compiler import Scope, Template, compile_value

TURN, HISTORY = "turn", "history"


class TurnScript:
    """A target's `turns`."""

    def __init__(self, written: Json, place: Location) -> None:
        self.template: Template = compile_value(written, place)
        self._place = place

    def messages(self, scope: Scope) -> list[Json]:
        """Text, or a mapping for a target that takes more than text."""
        rendered = self.template.render(scope)
        # A cell of a table can hold a list only as JSON.
        listed = parse_json(rendered) if isinstance(rendered, str) else rendered
        if not isinstance(listed, list):
            kind = Message(f"common.json_type.{type_name(plain(rendered))}")
            raise refuse("bad_value", Message("turns.no_list", type=kind), place=self._place)
        if not listed:
            raise refuse("bad_value", Message("turns.empty"), place=self._place)
        return [self._message(item, number) for number, item in enumerate(listed, 1)]

    def _message(self, item: Json, number: int) -> Json:
        is_chat_message = isinstance(item, Mapping) and item.keys() >= {"role", "content"}
        if is_chat_message and item["role"] != "user":
            raise refuse("bad_value", Message("turns.other_role", n=number), place=self._place)
        message = item["content"] if is_chat_message else item
        if message is None:
            raise refuse("bad_value", Message("turns.null", n=number), place=self._place)
        return message if isinstance(message, dict | list) else as_text(message)


def in_turn(scope: Scope, messages: Sequence[Json], answers: Sequence[str]) -> Scope:
    """For the first message that has no answer yet."""
    history = chat_messages(zip(messages, answers, strict=False))
    own = {TURN: messages[len(answers)], HISTORY: history}
    return ChainMap(own, scope)  # type: ignore[arg-type]
