"""Leads imports of the candidate's code to the baseline's tree.

A copy of this file runs as `sitecustomize` in the target's own interpreter. So it works on old
Pythons, imports nothing that Python has not loaded by then, and has no message catalogue.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


def in_environment(path: str, root: str) -> bool:
    """Whether a path below `root` belongs to installed dependencies."""
    while len(path) > len(root):
        if os.path.basename(path) in ("node_modules", "site-packages") or any(
            os.path.exists(os.path.join(path, mark)) for mark in ("pyvenv.cfg", "conda-meta")
        ):
            return True
        path = os.path.dirname(path)
    return False


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def is_source(path: str, root: str, excluded: "Sequence[str]") -> bool:
    if not within(path, root) or any(within(path, folder) for folder in excluded):
        return False
    return not in_environment(path, root)


class BaselineFinder:
    """Asks the other finders, and moves what they find among the candidate's sources."""

    def __init__(
        self, candidate: str, baseline: str, excluded: "Sequence[str]", copies: "dict[str, str]"
    ) -> None:
        self.candidate, self.baseline, self.copies = candidate, baseline, copies
        prefix = os.path.realpath(sys.base_prefix)
        self.excluded = [*excluded, *([prefix] if prefix.startswith(candidate + os.sep) else [])]
        self._real_folders: dict[str, str] = {}
        self._searching: set[str] = set()

    def moved(self, path: str) -> "str | None":
        folder, name = os.path.split(os.path.abspath(path))
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        real = os.path.join(self._real_folders[folder], name)
        if os.path.islink(real):
            real = os.path.realpath(real)
        for copy, own in self.copies.items():
            if within(real, copy):
                return own + real[len(copy) :]
        if not is_source(real, self.candidate, self.excluded):
            return None
        return self.baseline + real[len(self.candidate) :]

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        found = self._ask_others(name, path, target)
        own = self.moved(found.origin) if found and found.has_location and found.origin else None
        if found is None or own is None:
            return found
        from importlib.util import spec_from_file_location

        stem = os.path.dirname(own) if found.submodule_search_locations else own[: -len(".py")]
        # The change may have made a package of a module, or the reverse.
        for file in (own, stem + ".py", os.path.join(stem, "__init__.py")):
            if os.path.isfile(file):
                return spec_from_file_location(name, file)
        raise ModuleNotFoundError(
            f"No module named {name!r} on the baseline. If a build makes it, add that to `setup`",
            name=name,
        )

    def _ask_others(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None"
    ) -> "ModuleSpec | None":
        # Another finder may ask all the others too.
        if name in self._searching:
            return None
        self._searching.add(name)
        try:
            for finder in sys.meta_path:
                if finder is not self and hasattr(finder, "find_spec"):
                    found = finder.find_spec(name, path, target)
                    if found is not None:
                        return found
            return None
        finally:
            self._searching.discard(name)


def install(
    candidate: str, baseline: str, excluded: "Sequence[str]", copies: "dict[str, str]"
) -> None:
    finder = BaselineFinder(candidate, baseline, excluded, copies)
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    for index, entry in enumerate(sys.path):
        own = finder.moved(entry)
        if own and os.path.exists(own):
            sys.path[index] = own
    sys.meta_path.insert(0, finder)
    _run_hidden_sitecustomize()


def _run_hidden_sitecustomize() -> None:
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)
