"""The cases that an edit of `target`, or of guarded files, can affect."""

from collections.abc import Sequence

from hardgate.baseline.suites import BaselineSuite
from hardgate.decision.ratchet.target_edits import is_moved
from hardgate.model.changes import GUARDED, OF_THE_RUN, Edit
from hardgate.model.errors import InputError
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, digest
from hardgate.templates.compiler import compile_value
from hardgate.templates.context import PER_TRIAL, CaseData, TrialContext, stand_in_services


def affected_cases(
    earlier: BaselineSuite, new: Suite, edits: Sequence[Edit], cases: Sequence[Case]
) -> tuple[Case, ...]:
    """Of the baseline's `cases`."""
    old = earlier.suite
    assert old
    tried = [e for e in edits if e.kind in OF_THE_RUN and (e.weakening or e.provisional)]
    # A test that the baseline skipped could not fail. But where it was edited and kept its mark,
    # it may be skipped only for want of a file that a fresh checkout lacks.
    marked = {file.path for file in earlier.files.guarded if not file.unskips}
    edited = {id_ for e in tried if e.kind == GUARDED and e.file in marked for id_ in e.cases}
    ran = (case for case in cases if case.own_id not in earlier.woken_tests or case.id in edited)
    cases = [case for case in ran if not case.skip] if tried else []
    # What a template makes of these cannot be told from a stand-in.
    varies = (PER_TRIAL | {"read"}) & (old.target.names | new.target.names)
    if not cases or varies or is_moved(old, new) or any(edit.kind == GUARDED for edit in tried):
        return tuple(cases)
    named = {id_ for edit in tried for id_ in edit.cases}
    before, after = _Requests(old, old), _Requests(new, old)
    return tuple(c for c in cases if c.id in named or (before.of(c) or 0) != after.of(c))


class _Requests:
    """What one suite's `target` makes of each case of another, whatever tree it runs on."""

    def __init__(self, owner: Suite, suite: Suite) -> None:
        self._target = compile_value(dict(owner.target.settings), owner.place("target"))
        self._vars, self._hidden = {**owner.vars, **suite.vars}, suite.hidden
        self._context = TrialContext(
            fixture=lambda path: f"<fixture {path}>",
            read=lambda path: f"<text of {path}>",
            source=lambda path: f"<source {path}>",
            services=stand_in_services({*owner.services, *suite.services}),
        )

    def of(self, case: Case) -> Json:
        """None where it cannot be rendered."""
        data = CaseData(case, self._vars, self._hidden)
        try:
            return digest(self._target.render(data.for_target(data.with_args(self._context))))
        except InputError:
            return None
