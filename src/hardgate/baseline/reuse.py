"""Takes the baseline's results from the history, where running it again would add nothing."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hardgate.decision.metrics import parse_name
from hardgate.grading.checks import parts
from hardgate.model.errors import InputError
from hardgate.model.ports import RecordedCase
from hardgate.model.result import CaseReport, Result
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, digest
from hardgate.model.version import GRADING, VERSION
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction
from hardgate.store.runs import Run

_UNSTEADY = frozenset({"rubric", "not_rubric", "manual"})
"""Their verdicts can change while the case and the code stay the same."""
_TIME = "duration"


def platform() -> str:
    return f"{sys.platform}-{os.uname().machine}"


def vars_digest(suite: Suite, masker: Masker) -> str:
    """It ends each stored digest of a case, since a stored result must share the vars too."""
    return digest(Redaction(masker).judged(dict(suite.vars)))[:6] if suite.vars else ""


class StoredSuite(NamedTuple):
    run: Run
    name: str
    passed: bool = False

    def cases(self) -> Iterator[CaseReport]:
        return (case for case in self.run.cases() if case.suite == self.name)

    def found(self, suite: Suite, masker: Masker) -> list[RecordedCase]:
        """Stored names are masked, so those that `suite` knows are put back."""
        known = (*suite.spec.overrides, *(n for c in suite.cases for n in (c.id, c.category) if n))
        real = {masker.name(name): name for name in known}
        return [
            RecordedCase(
                real.get(case.id, case.id),
                case.result.trial_count,
                case.result.status == "skipped",
                case.category and real.get(case.category, case.category),
            )
            for case in self.cases()
        ]

    @property
    def has_older_rules(self) -> bool:
        return (self.run.report.version, self.run.report.grading) != (VERSION, GRADING)

    def is_sound(self, result: Result) -> bool:
        """A failure from an outage must not pass for the baseline's own, and excuse a real one."""
        usual = self.passed and not (result.crashed or result.crash)
        return result.status == "pass" or (result.status == "fail" and usual)


def is_steady(case: Case) -> bool:
    return not any(part.predicate in _UNSTEADY for check in case.checks for part in parts(check))


def is_timed(case: Case) -> bool:
    return any(part.at == _TIME for check in case.checks for part in parts(check))


def reads_times(suite: Suite) -> bool:
    """Stored times come from another machine or another day, so fresh ones are needed."""
    policy = suite.policy
    return _TIME in (*suite.spec.measures.values(), *policy.diff_on) or any(
        parse_name(threshold.metric).kind == "latency_p" for threshold in policy.thresholds
    )


def agrees(stored: Result, fresh: Result) -> bool:
    """Today's rules gave the same output the same grade."""
    return all(
        getattr(stored, name) == getattr(fresh, name)
        for name in ("status", "score", "gates", "output_digest")
    )


def stable_cases(runs: Iterable[Run], suites: Collection[str]) -> dict[str, frozenset[str]]:
    """By suite, the cases that passed in each of these runs that judged them."""
    passed: dict[str, dict[str, bool]] = {name: {} for name in suites}
    for run in runs:
        with suppress(InputError):
            for case in run.cases():
                if case.suite in passed and case.result.status in ("pass", "fail"):
                    so_far = passed[case.suite].get(case.id, True)
                    passed[case.suite][case.id] = so_far and case.result.status == "pass"
    return {name: frozenset(filter(own.__getitem__, own)) for name, own in passed.items()}


def usable_runs(runs: Sequence[Run], variables: Mapping[str, Json]) -> list[Run]:
    wanted = (platform(), dict(variables))
    return [
        run for run in runs if run.has_cases and (run.report.platform, run.report.vars) == wanted
    ]


def find_stored(runs: Sequence[Run], old: Suite) -> StoredSuite | None:
    if old.policy.noisy or old.spec.store == "status":
        return None
    for run in runs:
        for suite in run.report.suites:
            alike = digest([suite.conditions, suite.judge]) == digest([old.conditions, old.judge])
            if suite.name == old.name and alike and sum(suite.counts.values()) == suite.selected:
                return StoredSuite(run, suite.name, suite.verdict == "pass")
    return None
