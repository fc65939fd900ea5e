"""A run as one row of the list of changes."""

from collections.abc import Sequence
from typing import NamedTuple

from hardgate.messages import Message
from hardgate.model.report import Report
from hardgate.report.site.markup import Tag
from hardgate.report.site.run_index import IndexedRun
from hardgate.report.site.stamps import Stamp, stamp
from hardgate.report.site.standing import run_tag

_KINDS = (
    "gate",
    "regressed",
    "invalid",
    "error",
    "pending",
    "fixed",
    "as_edited",
    "flaky",
    "output_changed",
)


class ChangeRow(NamedTuple):
    report: Report
    run: Stamp
    state: Tag
    reason: Message | None
    tags: Sequence[Tag]


def change_row(run: IndexedRun) -> ChangeRow:
    report, kinds = run.report, run.kinds_in_brief
    tags = [Tag("partial")] * report.partial
    tags += [Tag(kind, kinds[kind]) for kind in _KINDS if kinds.get(kind)]
    if hiding := sum(bool(edit.hides_failure) for edit in report.edits):
        tags.append(Tag("hides", hiding))
    tags += dict.fromkeys(Tag(reason.item.label) for reason in report.accepted if reason.item)
    if report.accepted:
        tags.append(Tag("accepted", len(report.accepted)))
    if carried := sum(suite.carried_count for suite in report.suites):
        tags.append(Tag("carried", carried))
    reasons = (*report.reasons, *(reason for suite in report.suites for reason in suite.advisories))
    first = Message(f"site.reason.{reasons[0].code}") if reasons else None
    return ChangeRow(report, stamp(report), run_tag(report), first, tags)
