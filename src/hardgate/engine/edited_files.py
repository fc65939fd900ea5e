"""Completes a baseline suite with what differs in its files, and with the trees that measure it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from hardgate.baseline.checkout import CheckoutError
from hardgate.baseline.file_diffs import read_file_edits
from hardgate.baseline.guarded import Guarded, definition_files
from hardgate.baseline.helper_files import changed_helpers, graders_of
from hardgate.baseline.own_code import NotOwnCodeError
from hardgate.baseline.suites import BaselineSuite, BaselineTree, MixedTree, MixedTrees
from hardgate.clients.files import shown_path
from hardgate.decision.ratchet.target_edits import depends_on_code, is_edited
from hardgate.engine.jobs import Pairing
from hardgate.engine.runtime import Runtime
from hardgate.model.changes import FileEdits
from hardgate.model.errors import InputError
from hardgate.model.skills import SKILL_FILE
from hardgate.model.suite import SUFFIXES, Case, Suite, under_stricter_store
from hardgate.model.values import to_json
from hardgate.suite.definitions import same_samples
from hardgate.targets.recorded.eval_logs import RecordedLog
from hardgate.targets.recorded.reports import RecordedTests

_FAILURES = (InputError, NotOwnCodeError, CheckoutError)


class EditedFiles:
    def __init__(self, tree: BaselineTree, runtime: Runtime, old: Suite, new: Suite) -> None:
        self._tree, self._runtime, self._new = tree, runtime, new
        self._old = under_stricter_store(old, new)

    def added_to(
        self, earlier: BaselineSuite, guarded: Guarded, chosen: Sequence[Case]
    ) -> BaselineSuite:
        """`chosen` are the candidate's selected cases."""
        old, new, repository = self._old, self._new, self._tree.candidate.repository
        read = (
            read_file_edits(old, new, repository) if repository and old.cases != new.cases else {}
        )
        # One edit is one item, and a file that a case names has its own.
        named = {(old.folder / name).resolve() for name in read}
        edits = tuple(
            edit._replace(state="fixture")
            if not named.isdisjoint((path := old.root / edit.path, *path.parents))
            else edit
            for edit in guarded.edits
        )
        is_tried = bool(edits) or is_edited(old, new)
        code_changed = is_tried and bool(self._changed() - guarded.paths)
        files = FileEdits(read, edits, guarded.unguarded, code_changed)
        mixed = self._mix(guarded, chosen) if code_changed and chosen else MixedTrees()
        return self._with_helpers(earlier._replace(files=files, mixed=mixed))

    def _changed(self) -> frozenset[str]:
        own = definition_files(self._old) | definition_files(self._new)
        return frozenset(
            p for p in self._tree.trees.changes.paths - own if not p.endswith(SUFFIXES)
        )

    def _of_skills(self) -> set[str]:
        """What an agent is given. No grader loads it, whatever it is called."""
        found = set[str]()
        for suite in (self._old, self._new):
            pages = [suite.root / skill.folder / SKILL_FILE for skill in suite.skills]
            attached = {
                n for case in suite.cases if case.skill for n in case.skill.attached.values()
            }
            paths = (*pages, *map(Path.resolve, pages), *(suite.folder / n for n in attached))
            found.update(shown_path(path, suite.root) for path in paths)
        return found

    def _with_helpers(self, earlier: BaselineSuite) -> BaselineSuite:
        """Nothing says which files a grading program loads, so the baseline's grades too."""
        old, regraded, helpers = self._old, set[str](), set[str]()
        uses = {case.id: graders_of(old, case) for case in old.cases}
        kinds = {kind for own in uses.values() for kind in own}
        changed = self._changed() - self._of_skills() if kinds else frozenset()
        for kind in kinds:
            commands = {to_json(own[kind]) for own in uses.values() if kind in own}
            found = changed_helpers(self._tree, sorted(commands), changed)
            # A judge or `verify` costs more than a script, and chance can tell two runs apart.
            if found or (changed and kind == "script" and not old.policy.noisy):
                regraded.update(id_ for id_, own in uses.items() if kind in own)
            helpers.update(found)
        return earlier._replace(regraded=frozenset(regraded), helpers=tuple(sorted(helpers)))

    def _mix(self, guarded: Guarded, chosen: Sequence[Case]) -> MixedTrees:
        old, trees, mixed = self._old, self._tree.trees, MixedTrees()
        if not depends_on_code(old):
            return mixed
        try:
            root = self._tree.candidate.root
            if not old.is_fixed_recording:
                root = trees.mixed(trees.changes.paths - guarded.paths, guarded.paths)
            target = trees.renames_in(root).in_target(old, self._new)
            target = replace(target, skills=self._new.skills)
            pairing = Pairing(cases=old, target=target, code=root)
            redefined = self._redefined(pairing) if old.is_eval_log else frozenset()
            listed = self._listed(pairing, [case.own_id for case in old.cases], aligned=True)
            more = self._more_cases(pairing) if guarded.edits else ()
            mixed = MixedTrees(
                old_suite=MixedTree(root, target, listed, redefined), more_cases=more
            )
        except _FAILURES as error:
            mixed = MixedTrees(problem=error.message)
        known = {case.id for case in old.cases}
        # Another tool's new samples are never run on the baseline, as that would take a whole run.
        if (
            guarded.edits
            and not old.is_eval_log
            and any(not (case.skip or case.id in known) for case in chosen)
        ):
            # It only shows which new cases guard a fix.
            with suppress(*_FAILURES):
                pairing = Pairing(self._new, replace(old, cases=()), trees.mixed(guarded.paths))
                listed = self._listed(pairing, [case.id for case in self._new.cases], aligned=False)
                mixed = mixed._replace(old_code=MixedTree(pairing.code, pairing.target, listed))
        return mixed

    def _redefined(self, pairing: Pairing) -> frozenset[str]:
        """The tool's config is the candidate's there unless it is guarded, and so are its ids."""
        log = cast(RecordedLog, self._runtime.recording(pairing, mixed=True))
        had = {case.own_id: case.definition for case in self._old.cases if case.definition}
        has = {name: case.definition for name, case in log.cases.items() if case.definition}
        ids = same_samples(had, has)
        same = {name for name, there in ids.items() if had[name].digest == has[there].digest}
        # A fixed log in the candidate's own tree is the very one that the candidate is graded on.
        if pairing.code != self._new.root:
            log.rename({there: name for name, there in ids.items()})
        return frozenset(had.keys() - same)

    def _listed(
        self, pairing: Pairing, ids: Collection[str], *, aligned: bool
    ) -> frozenset[str] | None:
        """`aligned`: its tests are the baseline's, whose namesakes have the candidate's ids."""
        if not pairing.target.target.kind.is_recorded:
            return None
        recording = self._runtime.recording(pairing, mixed=True)
        if isinstance(recording, RecordedTests):
            now = (
                self._runtime.recording(Pairing.of(self._new)) if self._new.is_test_report else None
            )
            if aligned and isinstance(now, RecordedTests):
                recording.align_with(now, keep_failures=True)
            recording.expect(ids)
        return frozenset(name for name, case in recording.cases.items() if not case.skipped)

    def _more_cases(self, pairing: Pairing) -> tuple[Case, ...]:
        old = self._old
        recording = self._runtime.recording(pairing) if old.finds_cases else None
        if not isinstance(recording, RecordedTests) or self._is_part():
            return ()
        known = {name for case in old.cases for name in (case.id, case.own_id)}
        found = [
            recording.cases[name]
            for name, test in recording.tests.items()
            if test.is_failure and test.role != "unloaded" and name not in known
        ]
        return self._tree.load(old, found).cases if found else ()

    def _is_part(self) -> bool:
        """It was split off from a suite that is still there."""
        old = self._old
        return old.former_name is None and any(case.former_suite for case in old.cases)
