"""The project in which a tool ran. A log names the code that grades, and does not hold it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hardgate.formats.eval_logs.python_code import PythonCode
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, digest, digest_bytes

_COMMENT = lazy_pattern(r"(?<![:\w])//.*")
_CONNECTION = lazy_pattern(r"(?i)(?:api|base)_?(?:base_?)?(?:key|url|host)\w*|headers")


class Code(NamedTuple):
    digest: str
    words: frozenset[str]
    """A field that none of these names is not read by it."""


class Project:
    def __init__(
        self,
        root: Path,
        folders: Sequence[Path],
        configs: Sequence[Path] = (),
        is_ignored: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        """`folders` are those from which the tool reads a relative path, and `configs` the files
        that its command names. What git ignores, such as a cache, differs from tree to tree."""
        self.configs, self._is_ignored = configs, cache(is_ignored)
        self._root, self._folders = root.resolve(), folders
        self._spellings = sorted({f"{root}/", f"{self._root}/"}, key=len, reverse=True)
        self._python = PythonCode([*folders, self._root, self._root / "src"], self._first_file)
        self._files: dict[tuple[str, str | None], Code | None] = {}

    def relative(self, value: Json) -> Json:
        """Without the path of the tree, which is another on the baseline."""
        if isinstance(value, str):
            for spelling in self._spellings:
                value = value.replace(spelling, "")
        elif isinstance(value, list):
            return [self.relative(item) for item in value]
        elif isinstance(value, dict):
            return {key: self.relative(item) for key, item in value.items()}
        return value

    def find(self, name: str) -> Path | None:
        return self._first_file(folder / name for folder in self._folders)

    def file(self, name: str, function: str | None = None) -> Code | None:
        """In Python, the function alone where one is named."""
        if (name, function) not in self._files:
            path = self.find(name)
            own = self.function([path], function) if path and function else None
            self._files[name, function] = own or (_whole(path, bool(function)) if path else None)
        return self._files[name, function]

    def function(self, files: Iterable[Path], name: str) -> Code | None:
        """In these files, or in those that they import, with all that it uses of the project."""
        return _code(self._python.function(files, name))

    def arguments(self, file: Path, caller: str, callee: str) -> Code | None:
        """Those that are no plain values. Of a lambda or an object, a log holds only the type."""
        return _code(self._python.arguments(file, caller, callee))

    def _first_file(self, paths: Iterable[Path]) -> Path | None:
        """An installed package is not the project's, even in an environment inside it."""
        found = (path.resolve() for path in paths if os.path.isfile(path))
        own = (p for p in found if p.is_relative_to(self._root) and "site-packages" not in p.parts)
        return next((path for path in own if not self._is_ignored(path)), None)


def words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


def fields_read(
    fields: Json, holder: str, readers: Mapping[str, Set[str]]
) -> Iterator[tuple[str, Json, tuple[str, ...]]]:
    """Each field that some criteria read, with their keys. `readers` has each one's words. Code
    that names `metadata` and none of its fields may read any."""
    own, is_open = fields if isinstance(fields, dict) else {}, holder == "metadata"
    named = {key: [n for n in own if words_in(n) <= words] for key, words in readers.items()}
    any_of = [
        key for key, words in readers.items() if is_open and holder in words and not named[key]
    ]
    for name, value in own.items():
        if keys := (*any_of, *(key for key in readers if name in named[key])):
            yield f"{holder}.{name}", value, keys


def is_connection(key: str) -> bool:
    """Such a setting says where a grading model is, and not which."""
    return bool(_CONNECTION.fullmatch(key))


def _whole(path: Path, is_code: bool) -> Code:
    content = path.read_bytes()
    text = _COMMENT.sub("", content.decode("utf-8", "replace")) if is_code else ""
    return Code(digest_bytes(content)[:8], words_in(text))


def _code(texts: Iterable[str]) -> Code | None:
    found = sorted(set(texts))
    return Code(digest(found)[:8], words_in("\n".join(found))) if found else None
