"""Chooses where attached files lie in a trial's folder, so that the prompt's mentions work."""

import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Parts = tuple[str, ...]
_STORES = frozenset({"evals", "files", "fixtures", "inputs"})
"""Folders that only keep an eval's files, and are no part of the scene that it sets."""
_IN_PATH = f"{string.ascii_letters}{string.digits}_-./~:$"


class Attachment(NamedTuple):
    path: Parts
    """As its author wrote it, without `..`."""
    inside: tuple[Parts, ...] = ((),)
    """A folder's files, from the folder."""


def trial_names(attachments: Sequence[Attachment], prompt: str) -> list[Parts]:
    """Those that the prompt does not mention keep their places beside one that it does."""
    mentions = [_mentioned(attachment, prompt) for attachment in attachments]
    # `lib/a.py` means the file of that folder, and not every `a.py`.
    fits = [_shared(name or (), a.path) for a, name in zip(attachments, mentions, strict=True)]
    best = dict(sorted(zip(mentions, fits, strict=True), key=lambda pair: pair[1]))
    mentions = [n if fit == best[n] else None for n, fit in zip(mentions, fits, strict=True)]
    moves = [
        _move(attachment.path, name)
        for attachment, name in zip(attachments, mentions, strict=True)
        if name is not None
    ]
    names = [
        _moved(attachment.path, moves) if name is None else name
        for attachment, name in zip(attachments, mentions, strict=True)
    ]
    placed = {
        (*name, *f): (*a.path, *f)
        for a, name in zip(attachments, names, strict=True)
        for f in a.inside
    }
    is_whole = {*placed.values()} == {(*a.path, *f) for a in attachments for f in a.inside}
    return names if is_whole and not overlap([*placed]) else [a.path for a in attachments]


def overlap(files: Sequence[Parts]) -> bool:
    """Whether one of them would have to be a folder too."""
    return not {file[:end] for file in files for end in range(len(file))}.isdisjoint(files)


def _mentioned(attachment: Attachment, prompt: str) -> Parts | None:
    """A folder whose files the prompt names as its own is the trial's folder itself."""
    path = attachment.path
    found = max(_mentions(path, prompt), key=lambda name: _shared(name, path), default=None)
    if found is None and any(f and f in _mentions(f, prompt) for f in attachment.inside):
        return ()
    return found


def _mentions(path: Parts, prompt: str) -> Iterator[Parts]:
    """The relative paths that end as this one does. Chinese has no spaces to mark their start."""
    for start in range(len(path)) if path and path[-1] in prompt else ():
        end = re.escape("/".join(path[start:]))
        for found in re.finditer(rf"(?<![\w.-]){end}(?![\w-]|\.\w)", prompt, re.ASCII):
            before = prompt[: found.start()]
            folders = before[len(before.rstrip(_IN_PATH)) :].rpartition(":")[2].removeprefix("./")
            parts = folders.split("/")[:-1]
            if not any(part in ("", ".", "..", ".git") or part[0] in "~$" for part in parts):
                yield (*parts, *path[start:])


def _shared(one: Parts, other: Parts) -> int:
    """How many parts at their ends are the same."""
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(one), len(other)))


def _move(path: Parts, name: Parts) -> tuple[Parts, Parts]:
    shared = _shared(path, name)
    return path[: len(path) - shared], name[: len(name) - shared]


def _moved(path: Parts, moves: Sequence[tuple[Parts, Parts]]) -> Parts:
    for source, target in sorted(moves, key=lambda move: -len(move[0])):
        if path[: len(source)] == source and len(path) > len(source):
            return (*target, *path[len(source) :])
    while len(path) > 1 and path[0] in _STORES:
        path = path[1:]
    return path
