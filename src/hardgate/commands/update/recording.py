"""The items of the change record: the edits that a rewrite made, and no others."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from hardgate.commands.update.proof import Rewrite, Updated
from hardgate.commands.update.proposals import expected_key, expected_of
from hardgate.decision.ratchet.compare import compare_suites
from hardgate.engine.lineage import with_lineage
from hardgate.engine.loaded import Loaded
from hardgate.grading.comparing import same
from hardgate.messages import Message, Name
from hardgate.model.changes import Edit, Item
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, digest


def items_for(loaded: Loaded, rewrites: Sequence[Rewrite]) -> tuple[list[Item], list[Message]]:
    """`loaded` was read after the rewrite. Also gives notes on what the record cannot cover."""
    if loaded.baseline is None:
        return [], []
    accepted = {item.digest for record in loaded.draft.records for item in record.items}
    earlier = with_lineage(loaded.baseline, [rewrite.before for rewrite in rewrites]).paired
    now = with_lineage(loaded.baseline, [rewrite.after for rewrite in rewrites]).paired
    items, notes, revision = list[Item](), list[Message](), loaded.draft.baseline
    for before, after, updated in (rewrite for rewrite in rewrites if rewrite.updated):
        paired = now.get(after.name)
        if problem := (paired and paired.problem) or (revision and revision.problem):
            notes.append(Message("update.no_baseline", suite=Name(after.name), problem=problem))
        if not (paired and (old := paired.suite)):
            continue
        was = (earlier.get(before.name) or paired).suite or old
        by_hand = _weakened_by_hand(was, before, updated, accepted)
        notes += (Message("update.edited_by_hand", case=Name(case)) for case in by_hand)
        own = [each for each in updated if each.proposal.failure.case.id not in by_hand]
        made = _edits_of(old, after, _with_twins(own, after))
        items += (_item(made[key]) for key in _without(made, _edits(was, before)))
        items += _differences(after, own, loaded)
    return items, notes


def _edits(old: Suite, new: Suite) -> dict[str, Edit]:
    """All that `update` asks of the ratchet."""
    edits = compare_suites(old, new).edits
    return {edit.digest: edit for edit in edits if edit.weakening and edit.kind == "checks"}


def _item(edit: Edit) -> Item:
    what = Message("decision.item.brief", what=edit.message)
    size = len(edit.cases)
    return Item(digest=edit.digest, label=edit.label, suite=edit.suite, what=what, size=size)


def _edits_of(old: Suite, new: Suite, updated: Mapping[str, Updated]) -> dict[str, Edit]:
    """Those that there would not be, had the baseline's cases lacked the rewritten checks. A
    check that was dropped by hand from the same case is an edit either way."""

    def stripped(case: Case) -> Case:
        if case.id not in updated:
            return case
        proposal, now = updated[case.id]
        kept = {check.key for check in now.checks}
        # A check that reads `expected` in a template changes with it.
        lost = [check for check in proposal.failure.case.checks if check.key not in kept]
        keys = {expected_key(case), *(check.key for check in lost)} - kept
        templates = [check.written for check in lost if check.written]
        checks = (c for c in case.checks if c.key not in keys and c.written not in templates)
        return replace(case, checks=tuple(checks))

    edits = _edits(old, new)
    others = _edits(replace(old, cases=tuple(map(stripped, old.cases))), new)
    return {key: edits[key] for key in _without(edits, others)}


def _without(edits: Mapping[str, Edit], others: Collection[str]) -> list[str]:
    return [key for key in edits if key not in others]


def _with_twins(updated: Sequence[Updated], suite: Suite) -> dict[str, Updated]:
    """By id. Where repeated rows became alike, the ratchet may take either for the edited one."""
    own = {each.case.id: each for each in updated}
    alike = {(each.case.id.partition("~")[0], each.case.digest): each for each in updated}
    keys = ((case.id, (case.id.partition("~")[0], case.digest)) for case in suite.cases)
    return {case_id: alike[key] for case_id, key in keys if key in alike} | own


def _weakened_by_hand(
    old: Suite, before: Suite, updated: Sequence[Updated], accepted: Collection[str]
) -> list[str]:
    """The cases whose `expected` keeps an edit that was made before, and that no record accepts.
    The ratchet sees one edit there, so a record of the rewrite would accept both."""
    baseline = {case.id: expected_of(case) for case in old.cases if expected_key(case)}
    suspects = {
        case.id: Updated(proposal, case)
        for proposal, _ in updated
        if (case := proposal.failure.case).id in baseline
        and not _is_overwritten(baseline[case.id], proposal.old, proposal.new)
    }
    edits = _edits_of(old, before, suspects) if suspects else {}
    return [case for key in _without(edits, accepted) for case in edits[key].cases]


def _is_overwritten(baseline: Json, before: Json, after: Json) -> bool:
    """Whether each part that differed from the baseline's has been rewritten."""
    if isinstance(baseline, dict) and baseline:
        return all(
            isinstance(before, dict)
            and isinstance(after, dict)
            and key in before.keys() & after.keys()
            and _is_overwritten(value, before[key], after[key])
            for key, value in baseline.items()
        ) or same(before, baseline)
    versions = (baseline, before, after)
    if all(isinstance(each, list) and len(each) == len(baseline) for each in versions):
        return all(map(_is_overwritten, *versions))
    return same(before, baseline) or not same(before, after)


def _differences(suite: Suite, updated: Sequence[Updated], loaded: Loaded) -> Iterator[Item]:
    """Under `explain: differences`, a case's new output needs an item too."""
    name = loaded.masker.name
    for _, case in updated if suite.policy.explain == "differences" else ():
        yield Item(
            digest=digest([name(suite.name), "explain", name(case.id), "pass"])[:16],
            label="expected_change",
            suite=suite.name,
            what=Message("update.new_output", case=Name(case.id)),
        )
