"""A case's trials and repair rounds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardgate.model.result import Attempt, Result
from hardgate.report.site.cases.evidence import Evidence, Side, evidence
from hardgate.report.site.cases.failures import Failure, as_named, failures
from hardgate.report.site.cases.timeline import Timeline, timeline
from hardgate.report.site.cases.words import say
from hardgate.report.site.markup import Tag

MOST_TRIALS = 10


class AttemptView(NamedTuple):
    title: str
    tag: Tag
    failures: Sequence[Failure]
    evidence: Sequence[Evidence]
    timeline: Timeline | None


def trials(result: Result) -> list[AttemptView]:
    """Where there are too many to show, those that did not pass come first."""
    kept = sorted(result.trials, key=lambda trial: trial.status == "pass")[:MOST_TRIALS]
    return [
        _view(trial, say("site_case.trial", n=trial.number), None)
        for trial in sorted(kept, key=lambda trial: trial.number)
    ]


def repairs(result: Result) -> Iterator[AttemptView]:
    """Each is compared with the attempt that it was asked to repair."""
    last = _side(result, say("site_case.first_attempt"))
    for repair in result.repairs:
        title = say("site_case.repair_round", n=repair.number)
        yield _view(repair, title, last)
        last = _side(repair, title)


def _view(attempt: Attempt, title: str, before: Side | None) -> AttemptView:
    side = _side(attempt, title)
    steps = timeline(side.seen, as_named(side.unmet), None) if side else None
    return AttemptView(
        title,
        Tag(attempt.status),
        failures(attempt.checks, attempt.output),
        evidence(before, side, has_timeline=bool(steps)) if side else (),
        steps,
    )


def _side(attempt: Attempt | Result, title: str) -> Side | None:
    unmet = [check for check in attempt.checks if check.status != "pass"]
    return Side(attempt.output, unmet, title) if attempt.output else None
