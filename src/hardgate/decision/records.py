"""Which change record accepts a reason, and why one does not."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.messages import Message, Name, sentences
from hardgate.model.changes import ANY_SIZE, ChangeRecord, Item
from hardgate.model.report import Reason, Report

_ONLY_SHARD = (1, 1)


class _Held(NamedTuple):
    record: ChangeRecord
    size: float
    failures: frozenset[str] | None = None

    def covers(self, item: Item) -> bool:
        is_within = self.failures is None or self.failures.issuperset(item.failures or ())
        return is_within and (item.size or 0) <= self.size


def with_records(reasons: Iterable[Reason], records: Sequence[ChangeRecord]) -> list[Reason]:
    held = _by_digest(record for record in records if not record.void)
    return [_with_record(reason, held) for reason in reasons]


def _with_record(reason: Reason, held: Mapping[str, _Held]) -> Reason:
    if reason.item is None:
        return reason
    item = reason.item
    record = next((each.record for each in _holding(item, held) if each.covers(item)), None)
    if record is None:
        return reason
    return replace(
        reason,
        record=record.file,
        reason=record.reason,
        request=record.request,
        author=record.author,
        written_at=record.written_at,
        offered_at=record.offered_at,
    )


def with_lapses(report: Report) -> Report:
    """Says why a record does not count: on the reason that it was meant for, else in a note."""
    if not report.records:
        return report
    reasons, stale = list(report.reasons), _stale_items(report)
    valid = _by_digest(record for record in report.records if not record.void)
    void = _by_digest(record for record in report.records if record.void)
    told = set[str]()
    for index, reason in enumerate(reasons):
        if found := _same_item_lapse(reason, valid, void):
            record, lapse = found
            reasons[index] = replace(reason, lapsed=_with_remedy(lapse))
            told.add(record.file)
    for indexes, record, items in list(_changed_since(reasons, report.records, stale)):
        tied = {item.digest for item in items}
        stale[record.file] = [item for item in stale[record.file] if item.digest not in tied]
        for index in indexes:
            reasons[index] = replace(reasons[index], lapsed=_with_remedy(_changed(record, items)))
    notes = [_with_remedy(note) for note in _notes(report, stale, told)]
    return replace(
        report, reasons=tuple(reasons), notes=tuple(dict.fromkeys((*report.notes, *notes)))
    )


def acceptable_items(report: Report) -> list[Item]:
    """What a record must hold to accept all that it can of this run."""
    return list(dict.fromkeys(reason.item for reason in report.reasons if reason.item))


def unfit_to_accept(report: Report) -> Message | None:
    """Why no record can be written from this run, with a remedy."""
    if report.command != "check":
        return Message("records.unfit.no_baseline", command=Name(report.command))
    if report.selection.shard not in (None, _ONLY_SHARD):
        return Message("records.unfit.shard")
    if any(reason.code == "needs_trials" and not reason.suite for reason in report.reasons):
        return Message("records.unfit.unfinished")
    digests = [*(edit.digest for edit in report.edits), *(suite.target for suite in report.suites)]
    if digests and not any(digests):
        return Message("records.unfit.published")
    return None


def _digest_sets(item: Item) -> Iterator[tuple[str, ...]]:
    return filter(None, ((item.digest,), *item.equivalents))


def _by_digest(records: Iterable[ChangeRecord]) -> dict[str, _Held]:
    """The record that allows most of each."""
    held: dict[str, _Held] = {}
    for record in records:
        for item in record.items or record.void_items:
            size, failures = (
                item.size or 0,
                None if item.failures is None else frozenset(item.failures),
            )
            if (
                (other := held.get(item.digest))
                and other.failures is not None
                and failures is not None
            ):
                failures |= other.failures
            most = other if other and other.size >= size else _Held(record, size)
            held[item.digest] = most._replace(failures=failures)
    return held


def _holding(wanted: Item, held: Mapping[str, _Held]) -> Iterator[_Held]:
    """For each set of its digests that is held whole: who holds it, and at what size."""
    for digests in _digest_sets(wanted):
        found = [held.get(each) for each in digests if each != ANY_SIZE]
        if len(parts := [each for each in found if each]) == len(found):
            size = math.inf if ANY_SIZE in digests else sum(each.size for each in parts)
            limits = [each.failures for each in parts if each.failures is not None]
            yield _Held(parts[0].record, size, frozenset().union(*limits) if limits else None)


def _same_item_lapse(
    reason: Reason, valid: Mapping[str, _Held], void: Mapping[str, _Held]
) -> tuple[ChangeRecord, Message] | None:
    """A record names this very item, and the reason still blocks."""
    if reason.item is None:
        return None
    if meant := next(_holding(reason.item, void), None):
        return meant.record, _void(meant.record)
    held = max(_holding(reason.item, valid), key=lambda each: each.size, default=None)
    if held is None:
        return None
    if (reason.item.size or 0) <= held.size:
        return held.record, Message("records.lapse.hides_other", record=Name(held.record.file))
    key = "records.lapse.hides_more" if reason.code == "suite_weakened" else "records.lapse.larger"
    sizes = {"now": reason.item.size or 0, "allowed": held.size}
    return held.record, Message(key, record=Name(held.record.file), **sizes)


def _sees_everything(report: Report) -> bool:
    """Otherwise a record may be for what was not run, or be one that the baseline has too."""
    return not report.partial and report.baseline is not None and not report.baseline.problem


def _stale_items(report: Report) -> dict[str, list[Item]]:
    """By record, what it accepts in this run's suites and the run does not have."""
    if not _sees_everything(report):
        return {}
    advisories = (reason for suite in report.suites for reason in suite.advisories)
    known = {edit.digest for edit in report.edits}
    known.update(*(digests for edit in report.edits for digests in edit.equivalents))
    for reason in (*report.reasons, *report.accepted, *advisories):
        known.update(*(_digest_sets(reason.item) if reason.item else ()))
    suites = _suites_of(report)
    return {
        record.file: [i for i in record.items if i.suite in suites and i.digest not in known]
        for record in report.records
    }


def _suites_of(report: Report) -> set[str | None]:
    """Another job may run the others."""
    former = (suite.baseline.former_name for suite in report.suites if suite.baseline)
    return {None, *former, *(s.name for s in report.suites), *(e.suite for e in report.edits)}


def _changed_since(
    reasons: Sequence[Reason], records: Sequence[ChangeRecord], stale: Mapping[str, list[Item]]
) -> Iterator[tuple[list[int], ChangeRecord, list[Item]]]:
    """A digest does not say what it was of. So reasons are tied to the newest record that has
    as many stale items of their suite and label."""
    alike = defaultdict(list)
    for index, reason in enumerate(reasons):
        if reason.item and not reason.lapsed:
            alike[reason.item.suite, reason.item.label].append(index)
    newest_first = sorted(records, key=lambda r: r.written_at or r.offered_at or "", reverse=True)
    for kind, indexes in alike.items():
        for record in newest_first:
            items = [i for i in stale.get(record.file, ()) if (i.suite, i.label) == kind]
            if len(items) >= len(indexes):
                yield indexes, record, items
                break


def _changed(record: ChangeRecord, items: Sequence[Item]) -> Message:
    key = "records.lapse.changed" if len(items) == 1 else "records.lapse.changed_several"
    return Message(key, record=Name(record.file), what=items[0].what)


def _void(record: ChangeRecord) -> Message:
    key = "records.lapse.spent" if record.void == "spent" else "records.lapse.placeholder"
    return Message(key, record=Name(record.file))


def _notes(report: Report, stale: Mapping[str, list[Item]], told: set[str]) -> Iterator[Message]:
    if not _sees_everything(report):
        return
    suites = _suites_of(report)
    for record in report.records:
        is_ours = not record.void_items or any(i.suite in suites for i in record.void_items)
        if record.void and is_ours and record.file not in told:
            yield _void(record)
        elif items := stale[record.file]:
            is_whole = len(items) == len(record.items)
            key = "records.lapse.unmatched" if is_whole else "records.lapse.partly_unmatched"
            yield Message(key, record=Name(record.file), what=items[0].what, n=len(items))


def _with_remedy(lapse: Message) -> Message:
    return sentences(lapse, lapse.remedy)
