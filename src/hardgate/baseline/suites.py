"""Checks the baseline out, loads its suites, and pairs them with the candidate's."""

import dataclasses
import filecmp
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.baseline.checkout import CheckoutError
from hardgate.baseline.commit import choose_baseline
from hardgate.baseline.reuse import StoredSuite
from hardgate.baseline.trees import Trees
from hardgate.clients.files import shown_path
from hardgate.clients.partial_trees import on_disk
from hardgate.grading.text import strings_in
from hardgate.messages import Message
from hardgate.model.changes import FileEdits
from hardgate.model.errors import InputError, refuse
from hardgate.model.ports import RecordedCase
from hardgate.model.revisions import Revision
from hardgate.model.suite import SUFFIXES, Case, Suite
from hardgate.model.values import as_text
from hardgate.store.git import Repository
from hardgate.suite.loader import load_suite, reload
from hardgate.suite.matrix import ArmValues, peek_arms, sibling_names
from hardgate.suite.workspace import Workspace, default_name


class MixedTree(NamedTuple):
    root: Path
    target: Suite
    """The baseline's, as it runs there."""
    listed: frozenset[str] | None = None
    """For a recording, the ids of the cases that ran there."""
    redefined: frozenset[str] = frozenset()
    """Of another tool's samples, those that it defined there otherwise than on the baseline."""


class MixedTrees(NamedTuple):
    """Where one side's `target` and guarded files meet the other side's code."""

    old_suite: MixedTree | None = None
    """The candidate's code, with the baseline's guarded files."""
    problem: Message | None = None
    """Why that could not be had."""
    more_cases: tuple[Case, ...] = ()
    """Failures that only its report has, such as a row for something that the new code adds."""
    old_code: MixedTree | None = None
    """The baseline's code, with the candidate's guarded files."""


class BaselineSuite(NamedTuple):
    name: str
    file: str
    suite: Suite | None
    problem: Message | None = None
    """Why it cannot be read, or its recorded cases cannot be had."""
    unlisted: Message | None = None
    """Why its report lists only some of its tests."""
    stored: StoredSuite | None = None
    renamed_titles: Mapping[str, str] = {}
    """The tests in its guarded files that have a new name and the same text."""
    renamed_tests: Mapping[str, str] = {}
    """From its own ids to the candidate's."""
    woken_tests: frozenset[str] = frozenset()
    """Its own ids of the tests that its runner skipped, and the candidate's ran."""
    files: FileEdits = FileEdits()
    mixed: MixedTrees = MixedTrees()
    regraded: frozenset[str] = frozenset()
    """The cases whose script, judge or `verify` may load a file that changed."""
    helpers: tuple[str, ...] = ()
    """Such files, where a name leads to them."""
    stable: frozenset[str] = frozenset()
    """In a noisy suite, the masked ids of the cases that passed in every recent run."""
    same_code: bool = False
    """The candidate adds cases to this suite, and changes nothing but its cases."""


class _Listed(NamedTuple):
    """A suite of the baseline's that has not been loaded."""

    path: Path
    name: str
    """Empty where the file cannot be parsed."""
    arm: ArmValues


class BaselineTree(NamedTuple):
    """The checkout of the baseline's commit."""

    trees: Trees
    candidate: Workspace
    variables: Mapping[str, str]

    @property
    def repository(self) -> Repository:
        """With all its files, which takes long in a large repository."""
        return self.trees.baseline_with(["."])

    @property
    def root(self) -> Path:
        return self.repository.root

    def root_with(self, *paths: str) -> Path:
        """For a reader of these files or folders alone."""
        return self.trees.baseline_with(paths).root

    def counterpart(self, path: Path) -> Path:
        """Of a path of the candidate's. A folder exists, but may not have its files yet."""
        root = self.candidate.root
        if not path.is_relative_to(root):
            return path
        return on_disk(self.root_with() / path.relative_to(root), below=False)

    def pair(self, suites: Sequence[Suite]) -> tuple[dict[str, BaselineSuite], list[BaselineSuite]]:
        """The earlier version of each suite that has one, by its name; and the suites that were
        selected on the baseline and are not now."""
        asked = (p for p in self.candidate.paths if p.is_relative_to(self.candidate.root))
        repository = self._with_suites(suites)
        root = repository.root
        own = Workspace(root, root, repository, tuple(map(self.counterpart, asked)))
        selected = own.find_suites()
        paired = {
            suite.name: BaselineSuite(suite.name, suite.file, same)
            for suite in suites
            if (same := self._unchanged(suite))
        }
        waiting = [suite for suite in suites if suite.name not in paired]
        unpaired = {root / suite.file for suite in waiting}
        taken = {root / earlier.file for earlier in paired.values()} - unpaired
        files = [*selected, *unpaired, *(own.list_suites(root) if waiting else ())]
        # An arm that --var leaves out is still there.
        settled = {name for suite in suites for name in sibling_names(suite)}
        settled -= {suite.name for suite in waiting}
        listed = [
            _Listed(path, name, arm)
            for path in dict.fromkeys(files)
            if path not in taken and path.is_file()
            for name, arm in (peek_arms(path) or {"": {}}).items()
            if not (arm and name in settled)
        ]
        for suite in waiting:
            path = root / suite.file
            found = [e for e in listed if e.name == suite.name or (e.path, e.name) == (path, "")]
            if found:
                listed.remove(entry := min(found, key=lambda entry: entry.path != path))
                paired[suite.name] = self._read(entry)
        gone = [self._read(e) for e in listed if e.path in selected or e.path in unpaired]
        heirs = [(old, new) for new in waiting for old in gone if _is_renamed(old.suite, new)]
        for old, new in sorted(heirs, key=lambda pair: -_shared_values(pair[0].suite, pair[1])):
            if new.name not in paired and any(old is each for each in gone):
                if _has_rival(old, new, [h for h in heirs if h[1].name not in paired], gone):
                    continue
                gone = [each for each in gone if each is not old]
                paired[new.name] = old
        # A file that cannot be read may have held any of the arms.
        unread = {old.file: old for old in paired.values() if not old.suite}
        return {s.name: unread[s.file] for s in waiting if s.file in unread} | paired, gone

    def load(self, old: Suite, found: Sequence[RecordedCase]) -> Suite:
        """Again, with the cases that its recording holds."""
        return reload(old, self.variables, found)

    def _with_suites(self, suites: Sequence[Suite]) -> Repository:
        """With every suite file. The baseline's suites most likely read what the candidate's do,
        so those files are written in the same step."""
        files = [name for name in self.trees.baseline_files if name.endswith(SUFFIXES)]
        read = (path for suite in suites for path in suite.reads.files | suite.reads.sources)
        files += (shown_path(path, self.candidate.root) for path in read)
        return self.trees.baseline_with([*files, *(suite.file for suite in suites)], below=False)

    def _read(self, entry: _Listed) -> BaselineSuite:
        (path, name, arm), root = entry, self.root_with()
        file, name = shown_path(path, root), name or default_name(path)
        try:
            suite = load_suite(path, root, self.variables, arm=arm, borrow=self._borrow)
        except InputError as error:
            problem = Message("engine.unreadable_baseline", cause=error.diagnostics[0].whole)
            return BaselineSuite(name, file, None, problem)
        return BaselineSuite(name, file, suite)

    def _unchanged(self, suite: Suite) -> Suite | None:
        """A suite whose files are all as they were need not be read twice."""
        is_inside = suite.path.is_relative_to(self.candidate.root)
        with suppress(OSError):
            if (
                is_inside
                and not (suite.reads.folders or suite.finds_cases)
                and all(
                    filecmp.cmp(p, self.counterpart(p), shallow=False) for p in suite.reads.files
                )
            ):
                root, reads = self.root_with(), suite.reads._replace(borrow=self._borrow)
                return replace(suite, path=root / suite.file, root=root, reads=reads)
        return None

    def _borrow(self, path: Path) -> Path:
        """Data that git does not hold, outside the repository or ignored, is the same for
        both sides."""
        _, root, repository, _ = self.candidate
        own = (root / os.path.relpath(path, self.root_with())).resolve()
        is_shared = repository and (not own.is_relative_to(root) or repository.ignores(own))
        return own if is_shared and own.exists() else path


def _is_renamed(old: Suite | None, new: Suite) -> bool:
    """Without a `name`, a suite is named after its file. One that got a new name and a new file
    is found later, by its cases."""
    if old is None or old.file == new.file:
        return old is not None
    shared = {case.id for case in old.cases} & {case.id for case in new.cases}
    same_recording = old.finds_cases and old.target.settings == new.target.settings
    return same_recording or ("name" not in old.written and 2 * len(shared) > len(old.cases))


def _has_rival(
    old: BaselineSuite,
    new: Suite,
    heirs: Sequence[tuple[BaselineSuite, Suite]],
    gone: Sequence[BaselineSuite],
) -> bool:
    """Where several arms could have replaced one, their order must not choose. It was dropped."""
    if not (old.suite and old.suite.arm and new.arm):
        return False
    rivals = (
        _shared_values(before.suite, after)
        for before, after in heirs
        if (before is old) != (after is new) and any(before is each for each in gone)
    )
    return _shared_values(old.suite, new) <= max(rivals, default=-1)


def _shared_values(old: Suite | None, new: Suite) -> int:
    """Where a `matrix` comes or goes, the arm that runs as the whole suite does is the same one."""
    if old is None:
        return 0

    def found(arm: ArmValues, other: Suite) -> int:
        texts = {text for _, text in strings_in(dict(other.target.settings))}
        return sum(
            as_text(other.vars[var]) == as_text(value)
            if var in other.vars
            else as_text(value) in texts
            for var, value in arm.items()
        )

    return found(new.arm, old) + found(old.arm, new)


def find_baseline(
    workspace: Workspace, base: str | None, suites: Sequence[Suite]
) -> Revision | None:
    """None if there is no earlier commit."""
    if workspace.repository is None:
        raise refuse("not_a_repository", Message("engine.no_repository"))
    files = frozenset().union(*(suite.reads.files for suite in suites))
    return choose_baseline(workspace.repository, base, suite_files=files)


def check_out_baseline(
    workspace: Workspace,
    revision: Revision | None,
    variables: Mapping[str, str],
    stack: ExitStack,
    *,
    whole: bool,
) -> tuple[Revision | None, BaselineTree | None]:
    """If there is no tree, the revision says why."""
    if not (workspace.repository and revision and revision.commit) or revision.problem:
        return revision, None
    try:
        trees = Trees(workspace.repository, revision.commit, stack, whole=whole)
    except CheckoutError as error:
        return dataclasses.replace(revision, problem=error.message), None
    return revision, BaselineTree(trees, workspace, variables)
