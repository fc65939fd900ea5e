"""Finds every edit between the baseline's suite and the candidate's."""

from collections.abc import Callable

from hardgate.decision.failure_messages import count
from hardgate.decision.ratchet import case_keys
from hardgate.decision.ratchet.edit_log import NEEDS_OWN_RUN, EditLog
from hardgate.decision.ratchet.suite_keys import rule_on_suite
from hardgate.model.changes import Comparison, Edit
from hardgate.model.suite import Case, Suite
from hardgate.model.values import digest


def compare_suites(old: Suite, new: Suite, mask: Callable[[str], str] = str) -> Comparison:
    notes = EditLog(old, new, mask)
    rule_on_suite(notes)
    before = {case.id: case for case in old.cases}
    same_vars, added, edited = digest(old.vars) == digest(new.vars), set(), set()
    for case in new.cases:
        earlier = before.pop(case.id, None)
        if earlier is None:
            added.add(case.id)
            notes.free("case", "Cases were added.", case=case, shared=True, place=case.place)
        elif not (same_vars and _alike(earlier, case)):
            for ruling in case_keys.RULINGS.values():
                ruling(notes, earlier, case)
            if earlier.digest != case.digest:
                edited.add(case.id)
    for case in before.values():
        gate = f", the hard gate `{case.gate}`," if case.gate else ""
        notes.weaker("case", f"The case `{case.id}`{gate} was removed.", None, case=case)
    edits = notes.edits()
    shared = {case.id for case in new.cases} - added
    own_run: set[str] = set()
    for edit in edits:
        edited.update(shared.intersection(edit.cases))
        if edit.weakening and edit.kind in NEEDS_OWN_RUN:
            own_run.update(edit.cases or shared)
    return Comparison(
        tuple(edits), frozenset(added), frozenset(edited | (own_run & shared)), frozenset(own_run)
    )


def suite_edit(suite: Suite, *, removed: bool) -> Edit:
    what = "was removed, renamed or is no longer selected" if removed else "is new"
    size = f", with {count(len(suite.cases), 'case')}," if suite.cases else ""
    return Edit(
        suite=suite.name,
        kind="suite",
        message=f"The suite `{suite.name}`{size} {what}.",
        weakening=removed,
        file=suite.file,
        line=1,
        digest=digest([suite.name, "suite", removed])[:16],
    )


def _alike(old: Case, new: Case) -> bool:
    def labels(case: Case) -> tuple[object, ...]:
        marks = (case.category, case.scenario, case.tags, case.on_demand, bool(case.known_miss))
        return (case.digest, case.material, *marks)

    return old is new or labels(old) == labels(new)
