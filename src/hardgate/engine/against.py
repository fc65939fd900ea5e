"""The baseline's part in preparing a check: its suites, their edits and the change records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hardgate.baseline.plugin_edits import plugin_edits
from hardgate.baseline.reuse import usable_runs
from hardgate.baseline.suites import BaselineSuite, open_baseline
from hardgate.decision.failure_messages import some, why
from hardgate.decision.ratchet.compare import suite_edit
from hardgate.engine.execute import failures_of_removed
from hardgate.engine.load import Loaded, missing_paths
from hardgate.engine.options import Options
from hardgate.engine.plan import Plan
from hardgate.engine.plan_baseline import add_baseline
from hardgate.engine.selection import select
from hardgate.engine.session import Session
from hardgate.model.changes import Comparison, Edit
from hardgate.model.report import Report
from hardgate.model.suite import Suite
from hardgate.model.values import digest
from hardgate.redaction.redact import Redaction, redact
from hardgate.store.history import fetch_history, runs_of_commit
from hardgate.store.records import new_records
from hardgate.store.runs import Run


class BaselinePlan:
    def __init__(self, session: Session, options: Options, loaded: Sequence[Loaded]) -> None:
        self._session, self._options = session, options
        self._named = {suite.name: named for suite, named in loaded}
        self._versions = {suite.file: suite.version for suite, _ in loaded}
        self._revision, self._tree = open_baseline(session, options.base, loaded, options.variables)
        self._paired, self._gone = self._tree.pair(loaded) if self._tree else ({}, [])
        workspace = session.workspace
        if self._tree:
            self._tree.refuse_missing_paths()
        elif (error := missing_paths(workspace, workspace.paths)).diagnostics:
            raise error

    def suites(self) -> Iterator[Suite]:
        return (earlier.suite for earlier in (*self._paired.values(), *self._gone) if earlier.suite)

    def complete(self, draft: Report, plans: Sequence[Plan]) -> Report:
        """Gives each plan its baseline, and the report what concerns no one suite."""
        tree, revision = self._tree, self._revision
        records = new_records(self._session.workspace.root, tree.root if tree else None)
        runs = self._stored_runs(draft)
        for plan in plans:
            name = plan.suite.name
            plan.compared, plan.problem = True, revision.problem if revision else None
            if tree and name in self._paired:
                add_baseline(
                    plan,
                    self._paired[name],
                    self._session,
                    tree,
                    runs,
                    draft.selection,
                    named=self._named[name],
                )
            elif not plan.problem:
                plan.comparison = Comparison(edits=(suite_edit(plan.suite, removed=False),))
        notes = () if revision else ("There is no earlier commit, so every suite is new.",)
        removals = (
            *(self._removal(earlier, draft) for earlier in self._gone),
            *self._overturned_reviews(),
            *self._plugin_edits(plans),
        )
        return replace(draft, baseline=revision, records=records, edits=removals, notes=notes)

    def _overturned_reviews(self) -> Iterator[Edit]:
        """Both sides are graded by today's verdicts, so only this can show one being undone."""
        if not (self._tree and (self._tree.root / ".hardgate/reviews").is_dir()):
            return
        from hardgate.judges.reviews import overturned

        for review, file in overturned(self._tree.root, self._session.workspace.root):
            yield Edit(
                suite=review.suite,
                kind="review",
                message=f"A recorded `fail` verdict on `{review.case}` was changed or removed.",
                weakening=True,
                cases=(review.case,),
                label="expected_change",
                file=file,
                line=1,
                digest=digest([review.suite, "review", review.digest])[:16],
            )

    def _plugin_edits(self, plans: Sequence[Plan]) -> Iterator[Edit]:
        before, now = self._tree and self._tree.repository, self._session.workspace.repository
        for plan in plans:
            if before and now and plan.old:
                yield from plugin_edits(plan.old, plan.suite, before, now)

    def _stored_runs(self, draft: Report) -> list[Run]:
        repository, commit = (
            self._session.workspace.repository,
            self._revision and self._revision.commit,
        )
        if not (repository and commit and self._tree):
            return []
        if draft.origin.event != "local":
            fetch_history(repository)
        if not self._options.reuse or draft.vars != self._options.variables:
            return []
        return usable_runs(
            runs_of_commit(repository, commit), redact(draft, Redaction(self._session.masker)).vars
        )

    def _removal(self, earlier: BaselineSuite, draft: Report) -> Edit:
        root = self._session.workspace.root
        suite = earlier.suite or Suite(
            name=earlier.name, path=root / earlier.file, root=root, file=earlier.file
        )
        edit, shard = suite_edit(suite, removed=True), draft.selection.shard
        if heir := self._versions.get(earlier.file):
            # A record of a renaming holds only for the suite as it was renamed.
            edit = replace(edit, digest=digest([edit.digest, heir])[:16])
        # A live suite is never started just to see what its removal hides.
        cases = [
            case
            for case in select(suite, draft.selection, named=False)
            if not (case.skip or case.on_demand)
        ]
        if suite.on_demand or (shard and shard[0] > 1):
            return edit
        failures = failures_of_removed(self._session, suite, cases)
        if not failures:
            return replace(edit, hides_failure=None if failures is None else False)
        hidden = f"{some([id_ for id_, _ in failures], 3)} would fail: {why(failures[0][1])}"
        return replace(edit, hides_failure=True, hidden=hidden, hidden_count=len(failures))
