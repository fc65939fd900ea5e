"""The text of each message in each language, and the language in use.

The id `suite.no_cases` is the key `no_cases` of `en/suite.toml` and of `zh/suite.toml`.
"""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "zh")
VARIABLE = "HARDGATE_LANGUAGE"
_FILES = {
    language: {p.stem: p.read_bytes() for p in Path(__file__).with_name(language).glob("*.toml")}
    for language in LANGUAGES
}
"""Read now and parsed on use, as no file can be opened once pipes hold every descriptor."""
_chosen: list[str] = []


def current_language() -> str:
    """As with gettext, it holds for the whole process."""
    language = _chosen[-1] if _chosen else os.environ.get(VARIABLE)
    return language if language in LANGUAGES else "en"


@contextmanager
def using_language(language: str) -> Iterator[None]:
    _chosen.append(language)
    try:
        yield
    finally:
        _chosen.pop()


def text_of(message_id: str, language: str) -> str:
    """Raises KeyError for an unknown id."""
    return _area(message_id.partition(".")[0], language)[message_id]


def whole_catalogue(language: str) -> dict[str, str]:
    return {key: text for area in _FILES[language] for key, text in _area(area, language).items()}


@cache
def _area(area: str, language: str) -> dict[str, str]:
    return dict(_entries(area, tomllib.loads(_FILES[language][area].decode())))


def _entries(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _entries(f"{prefix}.{key}", value)
        elif isinstance(value, list):
            yield from zip((f"{prefix}.{key}", f"{prefix}.{key}.remedy"), value, strict=True)
        else:
            yield f"{prefix}.{key}", value
