"""Finds every edit between the baseline's suite and the candidate's."""

from hardgate.decision.ratchet.case_keys import rule_on_case
from hardgate.decision.ratchet.edit_log import NEEDS_OWN_RUN, EditLog
from hardgate.decision.ratchet.suite_keys import rule_on_suite
from hardgate.messages import Message, Name
from hardgate.model.changes import Comparison, Edit
from hardgate.model.suite import Case, Suite
from hardgate.model.values import digest


def compare_suites(old: Suite, new: Suite) -> Comparison:
    log = EditLog(old, new)
    rule_on_suite(log)
    before = {case.id: case for case in old.cases}
    same_vars, added, edited = digest(old.vars) == digest(new.vars), set(), set()
    for case in new.cases:
        earlier = before.pop(case.id, None)
        if earlier is None:
            added.add(case.id)
            log.free(
                "case", Message("ratchet.cases_added"), case=case, shared=True, place=case.place
            )
        elif not (same_vars and _alike(earlier, case)):
            rule_on_case(log, earlier, case)
            if earlier.digest != case.digest:
                edited.add(case.id)
    for case in before.values():
        removal = Message(
            "ratchet.gate_removed" if case.gate else "ratchet.case_removed",
            case=Name(case.id),
            gate=Name(case.gate or ""),
        )
        log.weaker("case", removal, None, case=case)
    edits = log.edits()
    shared = {case.id for case in new.cases} - added
    own_run: set[str] = set()
    for edit in edits:
        edited.update(shared.intersection(edit.cases))
        if edit.weakening and edit.kind in NEEDS_OWN_RUN:
            own_run.update(edit.cases or shared)
    return Comparison(
        tuple(edits), frozenset(added), frozenset(edited | (own_run & shared)), frozenset(own_run)
    )


def without_added_cases(comparison: Comparison, listed: set[str]) -> Comparison:
    """Where the baseline `listed` only some of its cases, any other may be an old one."""
    edits = tuple(edit for edit in comparison.edits if edit.kind != "case" or edit.weakening)
    return comparison._replace(edits=edits, added=comparison.added & listed)


def suite_edit(name: str, file: str, cases: int, *, removed: bool) -> Edit:
    suite = Message("ratchet.sized_suite" if cases else "ratchet.suite", name=Name(name), n=cases)
    return Edit(
        suite=name,
        kind="suite",
        message=Message("ratchet.suite_removed" if removed else "ratchet.suite_added", suite=suite),
        weakening=removed,
        file=file,
        line=1,
        digest=digest([name, "suite", removed])[:16],
    )


def _alike(old: Case, new: Case) -> bool:
    def labels(case: Case) -> tuple[object, ...]:
        marks = (case.category, case.scenario, case.tags, case.on_demand, bool(case.known_miss))
        return (case.digest, case.data_files, *marks)

    return old is new or labels(old) == labels(new)
