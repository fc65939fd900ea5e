"""Finds the files that a suite's target and services name: too many, rather than too few."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from hardgate.clients.files import shown_path
from hardgate.engine.calls import CallBuilder
from hardgate.engine.jobs import Pairing
from hardgate.grading.text import strings_in
from hardgate.model.errors import InputError
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Suite
from hardgate.model.values import Json, as_text
from hardgate.templates.compiler import compile_value

_BETWEEN_PATHS = lazy_pattern(r"""[\s=:,;&|<>()"'@`{}]+""")
_VARIABLE = lazy_pattern(r"\$\{?\w+(?::?[-=])?")
_QUOTED = lazy_pattern(r"""(?='([^']*)'|"([^"]*)")""")
_NO_FILES = ("stdin", "cwd", "copy", "pass_env")


class NamedFiles:
    def __init__(self, suite: Suite) -> None:
        self._root, folders, texts = suite.root, {suite.folder, suite.root}, set[str]()
        for folder, settings in _rendered(suite):
            folders.add(folder)
            texts.update(text for _, text in strings_in(settings))
        self._words = {word for text in texts for word in _words_in(text) if word}
        paths = {Path(os.path.normpath(at / word)) for at in folders for word in self._words}
        # A command that starts in a folder, or is told of the root, does not name all of it.
        paths = {path for path in paths if not suite.folder.is_relative_to(path)}
        self._paths = {shown_path(path, suite.root) for path in paths | suite.reads.sources}
        self._globs = [
            p for p in self._paths if glob.has_magic(p) and p.strip("*?/") and " " not in p
        ]
        self.has_root = any(
            word.rstrip("/") in map(str, (suite.root, suite.folder)) for word in texts
        )

    @property
    def existing(self) -> list[str]:
        return sorted(path for path in self._paths if os.path.isfile(self._root / path))

    def __contains__(self, path: str) -> bool:
        """Node finds a file without its suffix, and Python one by its module's name."""
        names = (path, posixpath.splitext(path)[0], *map(str, PurePosixPath(path).parents))
        return (
            not self._paths.isdisjoint(names)
            or not self._words.isdisjoint(_module_names(path))
            or any(fnmatchcase(path, pattern) for pattern in self._globs)
        )


def _rendered(suite: Suite) -> Iterator[tuple[Path, Json]]:
    """The settings of each program that the suite starts, with the folder in which it does."""
    calls, (kind, settings, _) = CallBuilder(Pairing.of(suite)), suite.target
    yield suite.folder, list(kind.scripts(settings))
    for service in suite.services.values():
        with suppress(InputError):
            started = {key: value for key, value in service.items() if key != "routes"}
            scope = calls.context(None).scope({"port": 1}, calls.vars)
            started = dict(compile_value(started, suite.place("services")).render(scope))
            yield suite.folder / as_text(started.pop("cwd", "")), started
    with suppress(InputError):
        once = [*(calls.setup_calls() if "setup" in settings else ())]
        once += [calls.recording_call()] if kind.is_recorded else []
        for call in once:
            yield call.cwd, [call.argv, [call.env.get(name) for name in settings.get("env", ())]]
    # What a target is asked may speak of any file.
    asked = (kind.request_key, *_NO_FILES)
    for case in () if kind.is_recorded else suite.cases:
        with suppress(InputError):
            call, given = calls.call(case, calls.context(case))
            rest = [value for key, value in call.settings.items() if key not in asked]
            prompt = case.fields.get("prompt") if case.skill else None
            found = strings_in([call.argv, dict(given.env), rest])
            yield call.cwd, [text for _, text in found if text != prompt]


def _words_in(text: str) -> Iterator[str]:
    yield text
    bare = _VARIABLE.sub(" ", text)
    quoted = (one or other for one, other in _QUOTED.findall(bare))
    for word in (*_BETWEEN_PATHS.split(bare), *quoted):
        yield from (word, word.strip().lstrip("/"))


def _module_names(path: str) -> Iterator[str]:
    if path.endswith(".py"):
        parts = re.sub(r"(/__(init|main)__)?\.py$", "", path).split("/")
        for start in range(len(parts)):
            yield from (".".join(parts[start:]), "/".join(parts[start:]) + ".py")
