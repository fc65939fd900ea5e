"""Why a case is on a change's page. The header counts by this, and the list filters by it."""

from collections.abc import Mapping
from typing import Protocol

from hardgate.model.result import Change, Result, Status

KINDS = (
    "gate",
    "regressed",
    "invalid",
    "error",
    "blocking",
    "pending",
    "flaky",
    "fixed",
    "as_edited",
    "added",
    "edited",
    "output_changed",
    "failing",
    "same_task",
    "passed_task",
)
"""Worst first."""
TASK_KINDS = ("same_task", "passed_task")
"""A skill's task that was run and is of no other kind. The judge's reasons are new all the same."""
PLAIN_KINDS = ("failing", *TASK_KINDS)
"""These are no news, so their cards are closed, and older runs have none."""


class Outcome(Protocol):
    status: Status
    change: Change | None
    gates: Mapping[str, bool]
    skill: str | None
    layer: str | None
    carried_over: bool

    @property
    def edit(self) -> str | None: ...


def shown_status(result: Result) -> str:
    """A case with nothing else to judge is stored as skipped while it awaits a review."""
    return "pending" if result.status == "skipped" and result.awaits_review else result.status


def is_of_no_kind(case: Outcome, *, has_reasons: bool) -> bool:
    """A quick test that is true of nearly every case of a run. `kinds_of` decides for the rest."""
    if case.skill and _is_fresh_task(case):
        return False
    if case.status == "pass":
        return case.change in (None, "same") and not case.edit
    is_old_failure = case.status == "fail" and case.change == "same"
    return is_old_failure and not (case.edit or case.gates or has_reasons)


def kinds_of(
    case: Outcome, *, blocks: bool, passed_before_edit: bool, is_held_for_review: bool = False
) -> tuple[str, ...]:
    """Worst first. A case counts under each, so `regressed` and `fixed` are the terminal's."""
    failing = case.status not in ("pass", "skipped")
    is_no_fix = case.change == "fixed" and passed_before_edit
    found = {"as_edited" if is_no_fix else case.change, case.edit}
    if is_held_for_review:
        found.add("pending")
    if case.status in ("invalid", "error"):
        # As in the terminal, this says more than that its output changed.
        found = found - {"output_changed"} | {case.status}
    if failing and False in case.gates.values():
        found.add("gate")
    elif case.status == "fail" and blocks and case.change not in ("regressed", "flaky"):
        found.add("blocking")
    is_old_failure = case.status == "fail" and case.change == "same"
    otherwise: tuple[str, ...] = ("failing",) if failing and not is_old_failure else ()
    if not otherwise and case.skill and _is_fresh_task(case):
        otherwise = ("same_task" if case.change else "passed_task",)
    return tuple(kind for kind in KINDS if kind in found) or otherwise


def _is_fresh_task(case: Outcome) -> bool:
    return case.layer == "task" and not case.carried_over and case.status != "skipped"
