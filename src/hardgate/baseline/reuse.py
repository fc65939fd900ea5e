"""Takes the baseline's results from the history, where running it again would add nothing."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hardgate.decision.metrics import parse_name
from hardgate.grading.checks import parts
from hardgate.grading.turns import within_turn
from hardgate.messages import Message
from hardgate.model.errors import InputError
from hardgate.model.ports import RecordedCase
from hardgate.model.report import SuiteReport
from hardgate.model.result import CaseReport, Result
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, digest
from hardgate.model.version import GRADING, VERSION
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction, redact
from hardgate.store.runs import Run

_UNSTEADY = frozenset({"rubric", "not_rubric", "manual"})
"""Their verdicts can change while the case and the code stay the same."""
_TIMES = ("duration", "first_token")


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
                definition=case.definition,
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


def is_reviewed(case: Case) -> bool:
    """A person's verdict on it may have been recorded since it was stored."""
    return any(part.predicate == "manual" for check in case.checks for part in parts(check))


def _is_time(at: str) -> bool:
    return within_turn(at) in _TIMES


def is_timed(case: Case) -> bool:
    return any(_is_time(part.at or "") for check in case.checks for part in parts(check))


def reads_times(suite: Suite) -> bool:
    """Stored times come from another machine or another day, so fresh ones are needed."""
    policy = suite.policy
    return any(map(_is_time, (*suite.spec.measures.values(), *policy.diff_on))) or any(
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


class StoredRuns(NamedTuple):
    """Those of the baseline's commit."""

    runs: Sequence[Run] = ()
    variables: Mapping[str, Json] = {}
    """This run's, as a stored one would hold them."""
    masker: Masker = Masker(())

    def built(self) -> "StoredRuns":
        """Without those that skipped `setup`, and so may have tested an older build."""
        skipped = Message("engine.setup_skipped")
        return self._replace(runs=[run for run in self.runs if skipped not in run.report.notes])

    def find(self, old: Suite) -> StoredSuite | None:
        def setting(of: Mapping[str, Json]) -> dict[str, Json]:
            # An arm has its values whether or not --var picked it.
            return {name: value for name, value in of.items() if name not in old.arm}

        wanted = (platform(), setting(self.variables))
        own = SuiteReport(name=old.name, conditions=old.conditions, judge=old.judge)
        identities = {_identity(own), _identity(redact(own, Redaction(self.masker)))}
        for run in self.runs:
            if not run.has_cases or (run.report.platform, setting(run.report.vars)) != wanted:
                continue
            for suite in run.report.suites:
                if _identity(suite) in identities and sum(suite.counts.values()) == suite.selected:
                    return StoredSuite(run, suite.name, suite.verdict == "pass")
        return None


def _identity(suite: SuiteReport) -> str:
    return digest([suite.name, suite.conditions, suite.judge])
