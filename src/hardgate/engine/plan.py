"""Works out what one suite needs run: which cases, and against which earlier version."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hardgate.baseline.reuse import Stored
from hardgate.decision.failure_messages import some
from hardgate.decision.metric_names import parse_name
from hardgate.engine.load import Loaded
from hardgate.engine.selection import select
from hardgate.engine.session import Session
from hardgate.model.changes import Comparison
from hardgate.model.errors import InputError, refuse
from hardgate.model.ports import RecordedCase
from hardgate.model.report import Selection
from hardgate.model.suite import Case, Suite
from hardgate.suite.loader import is_junit, load_suite


@dataclass(kw_only=True)
class Plan:
    suite: Suite
    cases: list[Case]
    """Those selected."""
    compared: bool = False
    """The run has a baseline, whether or not that has this suite."""
    old: Suite | None = None
    problem: str | None = None
    """Why there are no baseline results."""
    comparison: Comparison = field(default_factory=Comparison)
    earlier_cases: list[Case] = field(default_factory=list)
    """The baseline's version of the selected cases that were edited or removed, or whose
    script may have been."""
    stored: Stored | None = None
    reused: int = 0


def with_found_cases(session: Session, suite: Suite, variables: Mapping[str, str]) -> Suite:
    """Reads a recorded file now, where the suite's cases or trials come from it."""
    if suite.kind != "recorded":
        return suite
    recorded = session.recording(suite).cases
    if suite.finds_cases:
        suite = load_suite(suite.path, suite.root, variables, found=list(recorded.values()))
    _refuse_unread_rows(suite, recorded)
    fewest = suite.trials or min(
        (recorded[c.id].trials for c in suite.cases if c.id in recorded), default=1
    )
    for name in suite.metrics:
        if parse_name(name).kind in ("pass@", "pass^") and (parse_name(name).k or 0) > fewest:
            message = (
                f"`{name}` needs more trials of each case than the {fewest} that were recorded."
            )
            raise refuse("bad_metric", message, "Record more, or lower k.", suite.place("target"))
    return suite


def _refuse_unread_rows(suite: Suite, recorded: Mapping[str, RecordedCase]) -> None:
    """A row that no case reads could be the one that fails."""
    ids, junit = {case.id for case in suite.cases}, is_junit(suite)
    if junit and (unlisted := [name for name in recorded if name not in ids]):
        message = f"The report has tests that `cases` does not list: {some(unlisted, 3)}."
        raise refuse(
            "unread_rows",
            message,
            "Drop `cases`, and gate a test with `overrides`.",
            suite.place("cases"),
        )
    if junit and (suite.trials or 1) > 1:
        raise refuse(
            "bad_value",
            "A JUnit report holds one trial of each test.",
            "Remove `trials`.",
            suite.place("trials"),
        )
    if more := [
        case.id
        for case in recorded.values()
        if case.id in ids and case.trials > (suite.trials or case.trials)
    ]:
        message = (
            f"More trials were recorded than the {suite.trials} of `trials`, for {some(more, 3)}."
        )
        raise refuse("unread_rows", message, "Raise `trials`, or remove it.", suite.place("trials"))


def plan_alone(loaded: Loaded, selection: Selection) -> Plan:
    return Plan(suite=loaded.suite, cases=select(loaded.suite, selection, named=loaded.named))


def refuse_idle_overrides(plan: Plan, *, strict: bool) -> None:
    """A misspelt id would leave a hard gate unset. One whose case was just removed is the
    ratchet's, but `strict` refuses it too: once merged, it would stop every run."""
    before = plan.old.written.get("overrides", {}) if plan.old and not strict else {}
    worked = before.keys() - (plan.old.idle_overrides.keys() if plan.old else set())
    if idle := [mistake for key, mistake in plan.suite.idle_overrides.items() if key not in worked]:
        raise InputError(idle)
