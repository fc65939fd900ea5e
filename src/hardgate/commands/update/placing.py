"""Finds the bytes behind each proposal, and the other cases that read them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hardgate.commands.update.proposals import Left, Proposal
from hardgate.commands.update.transaction import refuse_if_edited
from hardgate.engine.loaded import Loaded
from hardgate.formats.rewriting.files import RewritableFile
from hardgate.formats.rewriting.nodes import Node, Splice, UnwritableError, splices
from hardgate.grading.implied import EXPECTED
from hardgate.messages import Message, Name, some
from hardgate.model.errors import InputError, Location
from hardgate.model.suite import Suite
from hardgate.model.values import digest
from hardgate.suite.loader import load_arms
from hardgate.suite.origins import Origin, expected_origins
from hardgate.suite.settings import EXTENSION_PREFIX

_Reader = tuple[Path, str]
"""A suite's file and a case's id."""
_HOLDERS = ("cases", "presets", "overrides")


class Change(NamedTuple):
    """Proposals that are taken together or not at all, as their cases share a written value."""

    proposals: Sequence[Proposal]
    path: Path
    place: Location
    splices: Sequence[Splice]


class _Placed(NamedTuple):
    proposal: Proposal
    path: Path
    node: Node
    edits: Sequence[tuple[Node, Splice]]


class Files:
    """The files that hold cases, as they were before any target ran."""

    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self.contents = {
            path: path.read_bytes() for suite, _ in loaded.suites for path in _case_files(suite)
        }
        self._opened: dict[Path, RewritableFile] = {}

    def rewritten(self, changes: Iterable[Change]) -> dict[Path, bytes]:
        """Raises UnwritableError."""
        edits = defaultdict[Path, list[Splice]](list)
        for change in changes:
            edits[change.path] += change.splices
        return {path: self._opened[path].encoded.spliced(own) for path, own in edits.items()}

    def place(
        self, proposals: Sequence[Proposal], suites: Sequence[Suite]
    ) -> tuple[list[Change], list[Left]]:
        if not proposals:
            return [], []
        wanted = {path for suite in _suites_of(proposals) for path in _case_files(suite)}
        refuse_if_edited({path: self.contents[path] for path in wanted})
        origins = {
            (suite.path, case_id): origin
            for suite in (*suites, *self._other_suites(wanted))
            if wanted & _case_files(suite)
            for case_id, origin in expected_origins(suite).items()
        }
        placed, left = dict[_Reader, _Placed](), list[Left]()
        for proposal in proposals:
            reader = (proposal.failure.suite.path, proposal.failure.case.id)
            try:
                node = self._node(origins[reader])
                edits = list(splices(node, proposal.old, proposal.new))
                placed[reader] = _Placed(
                    proposal, origins[reader].source.path.resolve(), node, edits
                )
            except UnwritableError as error:
                left.append(Left(proposal.failure, error.message))
        changes = list[Change]()
        for group, obstacle in _groups(placed, *self._readers(origins)):
            if obstacle:
                left += (Left(each.proposal.failure, obstacle) for each in group)
            else:
                changes.append(self._change(group))
        return self._encodable(changes, left)

    def _other_suites(self, wanted: set[Path]) -> Iterator[Suite]:
        """Those that were not asked for may read the same case files."""
        workspace, own = self._loaded.workspace, {suite.path for suite, _ in self._loaded.suites}
        if wanted - {path.resolve() for path in own}:
            for path in sorted(set(workspace.list_suites(workspace.root)) - own):
                with suppress(InputError):
                    yield from load_arms(path, workspace.root, self._loaded.options.variables)

    def _node(self, origin: Origin) -> Node:
        source, format, row, keys, _ = origin
        if (path := source.path.resolve()) not in self._opened:
            self._opened[path] = RewritableFile(self.contents[path], source, format)
        file = self._opened[path]
        return file.roots[0].at(keys) if row is None else file.field(source, row, str(keys[0]))

    def _readers(
        self, origins: Mapping[_Reader, Origin]
    ) -> tuple[Mapping[Node, Counter[_Reader]], set[Node]]:
        """How often each case's `expected` holds a node; and the nodes that anything else holds."""
        readers, foreign = defaultdict[Node, Counter[_Reader]](Counter), set[Node]()
        paths = {source: source.path.resolve() for source in {o.source for o in origins.values()}}
        suite_files = set[RewritableFile]()
        for reader, origin in origins.items():
            if (file := self._opened.get(paths[origin.source])) is None:
                continue
            for _, node in self._node(origin).walk():
                readers[node][reader] += 1
            if origin.row is None:
                suite_files.add(file)
            elif file.format == "yaml" and (row := file.row(origin.source, origin.row)):
                foreign.update(node for way, node in row.walk() if way[:1] != origin.keys)
        for way, node in (found for file in suite_files for found in file.roots[0].walk()):
            is_answer = way[2:3] == (EXPECTED,) and way[0] in _HOLDERS
            if way and not (is_answer or str(way[0]).startswith(EXTENSION_PREFIX)):
                foreign.add(node)
        return readers, foreign

    def _change(self, group: Sequence[_Placed]) -> Change:
        file = self._opened[group[0].path]
        place = Location(file.shown, file.encoded.line_of(group[0].node.start))
        edits = {node: splice for each in group for node, splice in each.edits}
        return Change([each.proposal for each in group], group[0].path, place, [*edits.values()])

    def _encodable(
        self, changes: list[Change], left: list[Left]
    ) -> tuple[list[Change], list[Left]]:
        for path in dict.fromkeys(change.path for change in changes):
            own = [change for change in changes if change.path == path]
            try:
                self.rewritten(own)
            except UnwritableError as error:
                left += (Left(p.failure, error.message) for c in own for p in c.proposals)
                changes = [change for change in changes if change.path != path]
        return changes, left


def _suites_of(proposals: Iterable[Proposal]) -> Iterable[Suite]:
    return {each.failure.suite.path: each.failure.suite for each in proposals}.values()


def _case_files(suite: Suite) -> set[Path]:
    names = {case.place.file for case in suite.cases if case.place.file}
    return {path.resolve() for path in (suite.path, *(suite.root / name for name in names))}


def _groups(
    placed: Mapping[_Reader, _Placed], readers: Mapping[Node, Counter[_Reader]], foreign: set[Node]
) -> Iterator[tuple[list[_Placed], Message | None]]:
    """The proposals that edit the same values, each time with what stands in their way."""
    writers, texts = defaultdict[Node, Counter[_Reader]](Counter), defaultdict[Node, set[str]](set)
    for reader, each in placed.items():
        for node, splice in each.edits:
            writers[node][reader] += 1
            texts[node].add(digest(splice))
    waiting = dict(placed)
    for first in (reader for reader in placed if reader in waiting):
        group, nodes = [waiting.pop(first)], set[Node]()
        for member in group:  # It grows as it is read.
            for node in {node for node, _ in member.edits} - nodes:
                nodes.add(node)
                group += (waiting.pop(reader) for reader in writers[node] if reader in waiting)
        objectors: set[_Reader] = set()
        for node in nodes:
            objectors.update(
                writers[node] if len(texts[node]) > 1 else readers[node] - writers[node]
            )
            for _, part in node.walk():
                objectors.update(readers[part].keys() - writers[node].keys())
        if objectors:
            yield group, Message("update.left.shared", cases=_named(objectors, first[0]))
        elif any(part in foreign for node in nodes for _, part in node.walk()):
            yield group, Message("update.left.anchor")
        else:
            yield group, None


def _named(readers: set[_Reader], own: Path) -> Message:
    names = (case if path == own else f"{path.name} / {case}" for path, case in sorted(readers))
    return some(map(Name, names), 3)
