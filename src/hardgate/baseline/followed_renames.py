"""Writes git's renames into the baseline's `target` and guarded files.

The candidate's code is never helped so: if it still uses an old path, it is broken.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Suite
from hardgate.model.values import Json, as_text

_WORD = lazy_pattern(
    r"""(?:fixture|read)\(\s*['"][^'"]*|(?P<root>root\s*}}/)?(?P<path>[\w.@+/-]+)"""
)
"""A `fixture` is found in the baseline's own tree, so its path stays."""
_PACKAGE_FILES = ("__init__", "index")


class Renames:
    def __init__(self, files: Mapping[str, str], exists: Callable[[str], bool]) -> None:
        """`exists` says whether the tree to run in has a path."""
        self._exists, self._paths = exists, {a: b for a, b in files.items() if not exists(a)}
        for old, new in list(self._paths.items()):
            while posixpath.basename(old) == posixpath.basename(new) and "/" in old:
                old, new = posixpath.dirname(old), posixpath.dirname(new)
                if not exists(old):
                    self._paths.setdefault(old, new)
        self._names = dict(pair for each in self._paths.items() for pair in _spellings(*each))

    def in_source(self, text: str) -> str:
        """Its imports and paths. Where this guesses wrong, a test fails and the edit blocks."""
        if not self._names:
            return text
        names = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        whole = re.compile(rf"(?<![\w-])(?:{names})(?![\w-])")
        return whole.sub(lambda found: self._names[found[0]], text)

    def in_target(self, old: Suite, new: Suite) -> Suite:
        """It starts in its own folder, or in the candidate's where that is gone."""
        file = old.file if self._exists(posixpath.dirname(old.file)) else new.file
        settings, cwd = old.target.settings, as_text(old.target.settings.get("cwd", ""))
        home, new_home = posixpath.dirname(old.file), posixpath.dirname(file)
        starts = (home, new_home)
        if has_cwd := bool(cwd) and "{{" not in cwd:
            start = posixpath.normpath(posixpath.join(home, cwd))
            starts = (start, self._paths.get(start, start))

        def word(found: re.Match[str]) -> str:
            path = found["path"]
            if path is None:
                return found[0]
            if found["root"]:
                return f"{found['root']}{self._paths.get(path, path)}"
            return self._followed(path, *starts) or self._module(path, starts[0]) or path

        def rewritten(value: Json) -> Json:
            if isinstance(value, dict | list):
                items = value.items() if isinstance(value, dict) else enumerate(value)
                parts = {key: rewritten(item) for key, item in items}
                return parts if isinstance(value, dict) else list(parts.values())
            if not isinstance(value, str):
                return value
            return self._followed(value, *starts) or _WORD.sub(word, value)

        followed = {key: rewritten(value) for key, value in settings.items()}
        if has_cwd:
            followed["cwd"] = posixpath.relpath(f"/{starts[1]}", f"/{new_home}")
        return replace(old, file=file, target=old.target._replace(settings=followed))

    def _followed(self, word: str, before: str, after: str) -> str | None:
        """A path from the folder `before`, as one from `after`. None where it needs no change."""
        if not word or word.startswith("/") or "\0" in word or len(word) > 1000:
            return None
        path = posixpath.normpath(posixpath.join(before, word))
        if path not in self._paths and (before == after or not self._exists(path)):
            return None
        moved = posixpath.relpath(f"/{self._paths.get(path, path)}", f"/{after}")
        # Without a slash, a program would be looked for on PATH.
        return f"./{moved}" if "/" in word and "/" not in moved else moved

    def _module(self, word: str, folder: str) -> str | None:
        for start in dict.fromkeys((folder, "", "src")):
            path = posixpath.join(start, word.replace(".", "/"))
            new = self._paths.get(f"{path}.py", "").removesuffix(".py") or self._paths.get(path)
            if new and re.fullmatch(r"[\w.]+", word):
                name = posixpath.relpath(f"/{new}", f"/{start}")
                return None if name.startswith("..") else name.replace("/", ".")
        return None


def _spellings(old: str, new: str) -> Iterator[tuple[str, str]]:
    """As a path and as a module, from each folder that both lie in."""
    before, after = old.split("/"), new.split("/")
    while before and after and before != after:
        bare = [[*parts[:-1], posixpath.splitext(parts[-1])[0]] for parts in (before, after)]
        bare = [parts[:-1] if parts[-1] in _PACKAGE_FILES else parts for parts in bare]
        if "." in before[-1] or len(before) > 1:
            yield "/".join(before), "/".join(after)
        if all(bare) and bare[0] != bare[1]:
            yield "/".join(["", *bare[0]]), "/".join(["", *bare[1]])
            # A package that moved into `src` keeps its name. A lone word can become no dotted one.
            is_lone = len(bare[0]) == 1 < len(bare[1])
            if not is_lone and bare[1][-len(bare[0]) :] != bare[0]:
                yield ".".join(bare[0]), ".".join(bare[1])
        if before[0] != after[0]:
            return
        before, after = before[1:], after[1:]
