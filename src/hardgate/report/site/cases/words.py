"""The few labels that each of thousands of cards asks for."""

from functools import lru_cache

from hardgate.messages import Message, current_language


def say(message_id: str, /, **arguments: str | int) -> str:
    return _rendered(current_language(), message_id, **arguments)


@lru_cache(4096)
def _rendered(language: str, message_id: str, /, **arguments: str | int) -> str:
    return Message(message_id, **arguments).render(language)


def sentences(*parts: str) -> str:
    """Chinese puts no space between them."""
    return say("common.separator.sentences").join(parts)
