"""Finds the links by which the baseline's tree reaches the candidate's sources."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from hardgate.baseline.import_hook import within
from hardgate.baseline.path_mapper import PathMapper
from hardgate.messages import Message, Name

PACKAGES = "node_modules"
_MOST_ENTRIES = 200_000
_VENDOR_DEPTH = 2
"""As in `vendor/acme/lib`. A folder of data is not searched further."""


class Links:
    def __init__(self, mapper: PathMapper) -> None:
        self._mapper = mapper

    def lead_home(self) -> Message | None:
        """Points each link to a source at the baseline's own. Gives what cannot be led so."""
        mapper = self._mapper
        for link in [entry.path for entry in _below(mapper.baseline) if entry.is_symlink()]:
            real = os.path.realpath(link)
            if within(real, mapper.baseline):
                continue
            source = mapper.source(real)
            own = None if source is None else os.path.realpath(mapper.on_baseline(source))
            if own and within(own, mapper.baseline) and os.path.exists(own):
                os.unlink(link)
                os.symlink(own, link)
            elif problem := self.problem_behind(link):
                return problem
        # Node looks in each folder above too, and TMPDIR may lie in the candidate's tree.
        if within(mapper.baseline, mapper.candidate) and not os.path.exists(
            mapper.on_baseline(PACKAGES)
        ):
            return self.problem_behind(os.path.join(mapper.candidate, PACKAGES))
        return None

    def problem_behind(self, path: str) -> Message | None:
        """A shared folder is not rearranged: its packages would still find each other there."""
        source = next(self._sources_behind(os.path.realpath(path)), None)
        if source is None:
            return None
        mapper = self._mapper
        link = os.path.relpath(
            path, mapper.baseline if mapper.in_baseline(path) else mapper.candidate
        )
        return Message("baseline.own_code.linked", link=Name(link), path=Name(source or "."))

    def _sources_behind(self, real: str) -> Iterator[str]:
        yield from self._unshared(real)
        holds_packages = PACKAGES in real.split(os.sep)
        for entry in _below(real, None if holds_packages else _VENDOR_DEPTH):
            if entry.is_symlink():
                yield from self._unshared(os.path.realpath(entry.path))
            elif _is_injected(entry.path):
                yield entry.name.partition("file+")[2].partition("_")[0].replace("+", "/")

    def _unshared(self, real: str) -> Iterator[str]:
        """Ignored data, such as a downloaded model, is shared. Ignored code is a build."""
        mapper = self._mapper
        source = mapper.source(real)
        if source is None or not os.path.exists(real):
            return
        inside = (os.path.relpath(entry.path, mapper.candidate) for entry in _below(real, 1))
        if not mapper.is_ignored(source) or any(map(mapper.is_code, (source, *inside))):
            yield source


def _is_injected(path: str) -> bool:
    """pnpm makes hard links to the files of a `file:` dependency, under a name that says so."""
    folder, name = os.path.split(path)
    is_local = name.startswith("file+") or "@file+" in name.partition("_")[0]
    return os.path.basename(folder) == ".pnpm" and is_local and ".tgz" not in name


def _below(top: str, depth: int | None = None) -> Iterator[os.DirEntry[str]]:
    """Nearest first. It follows no link, and of an installed package reads only its packages."""

    def entries() -> Iterator[os.DirEntry[str]]:
        waiting = deque([(top, 1)])
        while waiting:
            folder, level = waiting.popleft()
            with suppress(OSError), os.scandir(folder) as listing:
                found = {entry.name: entry for entry in listing if entry.name != ".git"}
                if "package.json" in found and PACKAGES in folder.split(os.sep)[:-1]:
                    found = {name: found[name] for name in found.keys() & {PACKAGES}}
                for _, entry in sorted(found.items()):
                    yield entry
                    if level != depth and entry.is_dir(follow_symlinks=False):
                        waiting.append((entry.path, level + 1))

    return islice(entries(), _MOST_ENTRIES)
