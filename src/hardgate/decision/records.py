"""Which change record accepts a reason."""

from collections.abc import Sequence
from dataclasses import replace

from hardgate.model.changes import ChangeRecord, Item
from hardgate.model.report import Reason


def with_record(reason: Reason, records: Sequence[ChangeRecord]) -> Reason:
    record = reason.item and _accepting(reason.item, records)
    if not record:
        return reason
    return replace(reason, record=record.file, reason=record.reason, request=record.request)


def _accepting(wanted: Item, records: Sequence[ChangeRecord]) -> ChangeRecord | None:
    held: dict[str, tuple[float, ChangeRecord]] = {}
    for record in records:
        for item in record.items:
            if item.digest not in held or (item.size or 0) > held[item.digest][0]:
                held[item.digest] = (item.size or 0, record)
    for digests in ((wanted.digest,), *wanted.equivalents):
        found = [held[each] for each in digests if each in held]
        if len(found) == len(digests) and (wanted.size or 0) <= sum(size for size, _ in found):
            return found[0][1]
    return None
