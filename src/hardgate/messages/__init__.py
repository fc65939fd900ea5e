"""All that Hardgate says, as data, and the catalogues that put it into English or Chinese."""

from hardgate.messages.catalogue import LANGUAGES, current_language, using_language
from hardgate.messages.message import (
    Argument,
    Figure,
    Keyword,
    Message,
    Name,
    placed,
    sentences,
    some,
    verbatim,
)

__all__ = [
    "LANGUAGES",
    "Argument",
    "Figure",
    "Keyword",
    "Message",
    "Name",
    "current_language",
    "placed",
    "sentences",
    "some",
    "using_language",
    "verbatim",
]
