"""What a run's report knows of its edited cases, and they themselves do not."""

from collections.abc import Collection
from typing import NamedTuple

from hardgate.model.report import Report
from hardgate.report.case_lists import passed_before_edit


class EditNotes(NamedTuple):
    """Each holds suites and ids."""

    accepted: Collection[tuple[str | None, str | None]] = ()
    """A change record accepted the case's edits, or its difference."""
    passed_before: Collection[tuple[str, str]] = ()


def edit_notes(report: Report) -> EditNotes:
    digests = {reason.item.digest for reason in report.accepted if reason.item}
    accepted: set[tuple[str | None, str | None]] = {
        (reason.suite, reason.case)
        for reason in report.accepted
        if reason.code == "unexplained_difference"
    }
    blocking: set[tuple[str | None, str | None]] = set()
    for edit in report.edits:
        if edit.digest in digests or edit.blocks:
            cases = ((edit.suite, case) for case in edit.cases)
            (accepted if edit.digest in digests else blocking).update(cases)
    return EditNotes(accepted - blocking, passed_before_edit(report))
