"""Puts other words in the place of some messages, by their ids and at any depth."""

from collections.abc import Callable

from hardgate.messages import Argument, Message


def reworded(message: Message, reword: Callable[[Message], Message]) -> Message:
    """`reword` gives back a message that it has no other words for."""

    def argument(value: Argument) -> Argument:
        if isinstance(value, Message):
            return reworded(value, reword)
        return tuple(map(argument, value)) if isinstance(value, tuple) else value

    return reword(Message(message.id, **{n: argument(v) for n, v in message.arguments.items()}))
