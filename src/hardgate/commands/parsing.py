"""Reads the command line, in the language that it asks for.

The help of `run --regrade` is the entry `help.run.regrade`, else `help.shared.regrade`.
"""

import argparse
import importlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from hardgate.messages import LANGUAGES, Keyword, Message, current_language
from hardgate.messages.catalogue import VARIABLE, whole_catalogue
from hardgate.model.errors import refuse


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        problem, command = message[0].upper() + message[1:], Keyword(self.prog)
        raise refuse("usage", Message("commands.usage", problem=problem, command=command))


class CommandParser(_Parser):
    def __init__(self, name: str) -> None:
        super().__init__(prog=f"hardgate {name}", allow_abbrev=False, add_help=False)
        self._name = name
        importlib.import_module(f"hardgate.commands.{name}").add_arguments(self)
        self.add_argument("--json", action="store_true")
        self.add_argument("--language", choices=LANGUAGES)
        self.add_argument("-h", "--help", action="help")

    def described(self) -> list[argparse.Action]:
        """Its arguments with their help, which is looked up only when it is wanted."""
        texts = whole_catalogue(current_language())
        self.description = texts[f"help.{self._name}.summary"]
        for action in self._actions:
            key = (action.option_strings or [action.dest])[-1].removeprefix("--")
            own = (texts.get(f"help.{self._name}.{name}") for name in (key, action.dest))
            action.help = next(filter(None, own), None) or texts[f"help.shared.{key}"]
        return self._actions

    def format_help(self) -> str:
        self.described()
        return super().format_help()


def take_language(words: Sequence[str]) -> tuple[str, list[str]]:
    """The language, and the other words. It is read first, since any of those may be a mistake."""
    with _argparse_translated():
        parser = _Parser(prog="hardgate", allow_abbrev=False, add_help=False)
        parser.add_argument("--language")
        given, rest = parser.parse_known_args(words)
    source, language = "--language", given.language
    if language is None:
        source, language = VARIABLE, os.environ.get(VARIABLE) or "en"
    if language not in LANGUAGES:
        raise refuse(
            "usage", Message("commands.no_language", source=Keyword(source), value=language)
        )
    return language, rest


def parse(name: str, words: Sequence[str]) -> argparse.Namespace:
    with _argparse_translated():
        parser = CommandParser(name)
        arguments, rest = parser.parse_known_args(words)
        return parser.parse_intermixed_args(words) if rest else arguments


@contextmanager
def _argparse_translated() -> Iterator[None]:
    """argparse passes its own words through gettext's `_`, so this stands in for that."""
    hooks, ours = vars(argparse), {}
    if current_language() != "en":
        english = whole_catalogue("en").items()
        ours = {text: Message(key) for key, text in english if key.startswith("help.argparse.")}
    original, hooks["_"] = hooks["_"], lambda text: str(ours[text]) if text in ours else text
    try:
        yield
    finally:
        hooks["_"] = original
