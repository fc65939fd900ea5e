"""Finds every edit between the baseline's suite and the candidate's."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from hardgate.decision.ratchet.case_keys import rule_on_case
from hardgate.decision.ratchet.definitions import rule_on_definitions
from hardgate.decision.ratchet.edit_log import NEEDS_OWN_RUN, EditLog, edit_digest
from hardgate.decision.ratchet.suite_keys import rule_on_suite
from hardgate.messages import Message, Name
from hardgate.model.changes import ANY_SIZE, MOVE, OF_THE_RUN, Comparison, Edit, FileEdits
from hardgate.model.suite import Case, Suite
from hardgate.model.values import digest

_NO_FILES = FileEdits()


def compare_suites(
    old: Suite, new: Suite, files: FileEdits = _NO_FILES, escaped: Collection[str] = ()
) -> Comparison:
    """`old` has the names that `new` uses, for all that was renamed. The `escaped` cases were
    selected by their old ids, and are not by their new ones."""
    log = EditLog(old, new, files)
    rule_on_suite(log)
    rule_on_definitions(log)
    _list_renames(log)
    before = {case.id: case for case in old.cases}
    same_vars, added, edited = digest(old.vars) == digest(new.vars), set(), set()
    for case in new.cases:
        earlier = before.pop(case.id, None)
        if earlier and case.id in escaped:
            what = Message("ratchet.left_filter", before=Name(earlier.own_id), after=Name(case.id))
            log.weaker("case", what, "unselected", case=earlier, place=case.place)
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
            case=Name(case.own_id if case.definition else case.id),
            gate=Name(case.gate or ""),
        )
        log.weaker("case", removal, None, case=case)
    renamed = {case.id: case for case in old.cases if case.former_id or case.former_suite}
    edits = [_as_removal_too(edit, renamed, old, new) if renamed else edit for edit in log.edits()]
    edits = [_as_unmeasured_too(edit, old) if old.renamed_fields else edit for edit in edits]
    shared = {case.id for case in new.cases} - added
    own_run: set[str] = set()
    for edit in (edit for edit in edits if edit.kind not in (*OF_THE_RUN, MOVE, "rename")):
        edited.update(shared.intersection(edit.cases))
        if (edit.weakening or edit.provisional) and edit.kind in NEEDS_OWN_RUN:
            own_run.update(edit.cases or shared)
    return Comparison(
        tuple(edits), frozenset(added), frozenset(edited | (own_run & shared)), frozenset(own_run)
    )


def is_no_looser(old: Suite, new: Suite, *, but_for: Collection[str] = ()) -> bool:
    """By their rules for the whole suite."""
    log = EditLog(old, new, _NO_FILES)
    rule_on_suite(log)
    return not any(edit.weakening and edit.kind not in but_for for edit in log.edits())


def without_added_cases(comparison: Comparison, listed: set[str]) -> Comparison:
    """Where the baseline `listed` only some of its cases, any other may be an old one."""
    edits = tuple(edit for edit in comparison.edits if edit.kind != "case" or edit.weakening)
    return comparison._replace(edits=edits, added=comparison.added & listed)


def with_fewer_cases(comparison: Comparison, gone: Collection[str]) -> Comparison:
    """For a suite that runs fewer cases than it did. Those that no longer run are `gone`."""
    kinds = ("case", "skip", "on_demand", "tags", "layer", "checks")

    def mark(edit: Edit) -> Edit:
        takes_one = edit.weakening and edit.kind in kinds and any(c in gone for c in edit.cases)
        return replace(edit, loses=edit.loses or "cases") if takes_one else edit

    return comparison._replace(edits=tuple(map(mark, comparison.edits)))


def suite_edit(name: str, file: str, cases: int, *, removed: bool) -> Edit:
    suite = Message("ratchet.sized_suite" if cases else "ratchet.suite", name=Name(name), n=cases)
    return Edit(
        suite=name,
        kind="suite",
        message=Message("ratchet.suite_removed" if removed else "ratchet.suite_added", suite=suite),
        weakening=removed,
        loses="cases" if removed else None,
        file=file,
        line=1,
        digest=digest([name, "suite", removed])[:16],
    )


def replaced_by(removal: str, heir: Suite) -> str:
    """The digest of a suite's removal, where another has its file. It holds for that one alone."""
    return digest([removal, heir.version])[:16]


def _list_renames(log: EditLog) -> None:
    old, kept = log.old, {case.id for case in log.new.cases}
    renames = {
        "suite": {old.former_name: log.new.name} if old.former_name else {},
        "case": {c.former_id: c.id for c in old.cases if c.former_id and c.id in kept},
        "gate": old.renamed_gates,
        "field": old.renamed_fields,
    }
    for kind, names in renames.items():
        pairs = [Message("ratchet.to", before=Name(a), after=Name(b)) for a, b in names.items()]
        if pairs:
            more = [Message("ratchet.more_renamed", n=len(pairs) - 3)] if pairs[3:] else []
            what = Message(f"ratchet.renamed.{kind}", n=len(pairs), names=[*pairs[:3], *more])
            log.free("rename", what)
    moved = defaultdict(list)
    for case in old.cases:
        if case.former_suite and case.former_suite != old.former_name:
            moved[case.former_suite].append(case)
    for source, cases in moved.items():
        what = Message("ratchet.cases_moved", suite=Name(source))
        for case in cases:
            log.provisional(MOVE, what, source, case=case, shared=True)


def _as_removal_too(edit: Edit, renamed: Mapping[str, Case], old: Suite, new: Suite) -> Edit:
    """Hardgate 0.1 took what was renamed or moved for removed, and its records say so."""
    ids = edit.cases or [case.id for case in old.cases]
    if not (ids and all(id_ in renamed for id_ in ids) and (edit.weakening or edit.provisional)):
        return edit
    places = [(renamed[id_].former_suite or new.name, renamed[id_].own_id) for id_ in ids]
    removals = [tuple(edit_digest(suite, "case", id_, None) for suite, id_ in places)]
    if (source := places[0][0]) != new.name:
        whole = suite_edit(source, "", 0, removed=True).digest
        removals += [(whole,), (replaced_by(whole, new),)]
    return replace(edit, equivalents=(*edit.equivalents, *removals))


def _as_unmeasured_too(edit: Edit, old: Suite) -> Edit:
    """Hardgate 0.1 took a renamed field for removed, and then could not try the case. So where a
    record accepts that, it gives the case's other edits no size."""
    read = sorted(old.renamed_fields.keys() & old.target.names)
    if not (read and edit.weakening and edit.cases):
        return edit
    field = edit_digest(old.name, "field", edit.cases[0], [read[0], None, []])
    own = next(iter(edit.equivalents), (edit.digest,))
    return replace(edit, equivalents=((*own, field, ANY_SIZE), *edit.equivalents))


def _alike(old: Case, new: Case) -> bool:
    def labels(case: Case) -> tuple[object, ...]:
        marks = (case.category, case.scenario, case.tags, case.on_demand, bool(case.known_miss))
        return (case.digest, case.data_files, *marks)

    return old is new or labels(old) == labels(new)
