"""Gives each entry an id, which never depends on its result."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from hardgate.formats.junit.entries import Entry, Scope
from hardgate.model.lazy_patterns import lazy_pattern

_ENDING = lazy_pattern(r"(?: \[in .*\])?(?: #\d+)?$", re.DOTALL)
# A machine's name changes from run to run. A project's is a word, or has spaces: `iPhone 12`.
_MACHINE = lazy_pattern(r"\S*[\d.]\S*|[0-9a-f]{12}|localhost")


def by_id(entries: Sequence[Entry]) -> dict[str, Entry]:
    """Of namesakes, the first by scope keeps the bare name, and the others add their scope."""
    free = _FreeIds(entry.full_name for entry in entries)
    ids: dict[int, str] = {}
    for name, family in _families(entries).items():
        first, *others = sorted(family, key=lambda at: _order(entries[at].scope))
        ids[first] = name
        lead = entries[first].scope
        for at in others:
            scope = entries[at].scope
            label = _label(scope, with_project=scope.host != lead.host)
            ids[at] = free.take(name, "" if _label(scope) == _label(lead) else label)
    return {ids[at]: entry for at, entry in enumerate(entries)}


def shared_name(test_id: str) -> str:
    """The name that it has in common with its namesakes."""
    return _ENDING.sub("", test_id)


def named_like(old: Mapping[str, Entry], new: Mapping[str, Entry]) -> dict[str, Entry]:
    """`old` under the ids that the same tests have in `new`. A namesake that comes or goes can
    move the others' ids."""
    before, after = list(old.items()), list(new.items())
    families, free = _families(list(new.values())), _FreeIds([*old, *new])
    ids: dict[str, str] = {}
    for name, family in _families(list(old.values())).items():
        own = dict(before[at] for at in family)
        ids |= _paired(own, dict(after[at] for at in families.get(name, ())))
    for key, entry in old.items():
        if key not in ids:
            ids[key] = free.take(entry.full_name, _label(entry.scope)) if key in new else key
    return {ids[key]: entry for key, entry in old.items()}


def in_other_tree(tests: Mapping[str, Entry], own: Path, other: Path) -> Mapping[str, Entry]:
    """A name may hold a file's whole path, as that of a test for each data file does."""
    trees = [(os.path.realpath(own), os.path.realpath(other)), (str(own), str(other))]

    def moved(entry: Entry) -> Entry:
        spell = _as_pytest_id if entry.name.endswith("]") and entry.group != entry.name else str

        def replaced(text: str) -> str:
            found = (pair for pair in trees if spell(pair[0]) in text)
            return next((text.replace(spell(old), spell(new)) for old, new in found), text)

        scope = entry.scope._replace(
            suites=tuple(map(replaced, entry.scope.suites)),
            first_test=replaced(entry.scope.first_test),
        )
        return entry._replace(group=replaced(entry.group), name=replaced(entry.name), scope=scope)

    entries = list(map(moved, tests.values()))
    return tests if entries == list(tests.values()) else by_id(entries)


def _as_pytest_id(text: str) -> str:
    return text.encode("unicode_escape").decode("ascii")


def _paired(old: dict[str, Entry], new: dict[str, Entry]) -> dict[str, str]:
    """Namesakes, by the most that they have in common. A test may move to another suite or file,
    but a project that is gone is not made up for by another."""
    hosts = {entry.scope.host for entry in old.values()} & {e.scope.host for e in new.values()}

    def project(scope: Scope) -> str:
        # Where no host is on both sides, they are machines.
        return _project(scope) if hosts else ""

    likenesses: tuple[Callable[[Scope], object], ...] = (
        lambda scope: scope,
        lambda scope: (project(scope), scope.file, scope.suites, scope.first_test),
        lambda scope: (project(scope), scope.file, scope.suites),
        lambda scope: (project(scope), scope.file),
        project,
    )
    pairs: dict[str, str] = {}
    for likeness in likenesses:
        waiting, paired = defaultdict(list), set(pairs.values())
        for key in reversed([key for key in new if key not in paired]):
            waiting[likeness(new[key].scope)].append(key)
        for key, entry in old.items():
            if key not in pairs and (alike := waiting[likeness(entry.scope)]):
                pairs[key] = alike.pop()
    return pairs


def _families(entries: Sequence[Entry]) -> dict[str, list[int]]:
    families = defaultdict(list)
    for at, entry in enumerate(entries):
        families[entry.full_name].append(at)
    return families


def _project(scope: Scope) -> str:
    return "" if _MACHINE.fullmatch(scope.host) else scope.host


def _label(scope: Scope, *, with_project: bool = True) -> str:
    parts = (_project(scope) if with_project else "", scope.file, *scope.suites)
    # jest-junit's name for a file that starts with no `describe`.
    return " > ".join(dict.fromkeys(part for part in parts if part not in ("", "undefined")))


def _order(scope: Scope) -> tuple[str, str]:
    return _label(scope), scope.first_test


class _FreeIds:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken, self._numbers = set(taken), Counter[str]()

    def take(self, name: str, label: str) -> str:
        found = stem = f"{name} [in {label}]" if label else name
        while found in self._taken:
            self._numbers[stem] += 1
            found = f"{stem} #{self._numbers[stem] + 1}"
        self._taken.add(found)
        return found
