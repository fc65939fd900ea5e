"""Takes the baseline's results from the history, where running it again would add nothing."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import NamedTuple

from hardgate.grading.checks import parts
from hardgate.model import codec
from hardgate.model.ports import RecordedCase
from hardgate.model.result import Result
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, digest
from hardgate.model.version import VERSION
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction, redact
from hardgate.store.runs import Run

_RESULT_FIELDS = [field.name for field in fields(Result)] + ["messages"]
_UNSTEADY = frozenset({"rubric", "not_rubric", "manual"})
"""Their verdicts can change while the case and the code stay the same."""


def platform() -> str:
    return f"{sys.platform}-{os.uname().machine}"


def case_digester(suite: Suite, masker: Masker) -> Callable[[str], str]:
    """Widens a case's digest by the vars, which a stored case must share too."""
    variables = (
        digest(Redaction(masker).judged(dict(suite.vars)))[:6]
        if suite.vars and suite.store == "all"
        else ""
    )
    return lambda own: own + variables


class Stored(NamedTuple):
    run: Run
    suite: str
    """Its name in that run."""
    passed: bool = False
    """The suite passed there."""

    def _documents(self) -> Iterator[dict[str, Json]]:
        return (case for case in self.run.case_documents() if case.get("suite") == self.suite)

    def _is_sound(self, case: Mapping[str, Json]) -> bool:
        """A failure from an outage must not pass for the baseline's own, and excuse a real one."""
        usual = self.passed and not case.get("crashed")
        return case.get("status") == "pass" or (case.get("status") == "fail" and usual)

    def found(self) -> list[RecordedCase]:
        return [
            RecordedCase(
                case["id"], case["trial_count"], case["status"] == "skipped", case["category"]
            )
            for case in self._documents()
        ]

    def results(
        self, digests: Mapping[str, str], masker: Masker
    ) -> Iterator[tuple[str, Result, bytes | None]]:
        """Of the cases whose digest is the one wanted: the id, the result, and its JSON."""
        redaction = Redaction(masker)
        for case in self._documents():
            if digests.get(case.get("id", "")) != case.get("digest") or not self._is_sound(case):
                continue
            whole = {name: case[name] for name in _RESULT_FIELDS if name in case}
            if masker.secrets:
                yield case["id"], redact(codec.load(Result, whole), redaction), None
                continue
            unmet = [check for check in whole["checks"] if check["status"] != "pass"]
            brief = {
                **whole,
                "input": None,
                "output": None,
                "checks": unmet,
                "trials": [],
                "repairs": [],
            }
            yield (
                case["id"],
                codec.load(Result, brief),
                json.dumps(whole, separators=(",", ":")).encode(),
            )


def is_steady(case: Case) -> bool:
    return not any(part.predicate in _UNSTEADY for check in case.checks for part in parts(check))


def usable_runs(runs: Sequence[Run], variables: Mapping[str, Json]) -> list[Run]:
    wanted = (VERSION, platform(), dict(variables))
    return [
        r
        for r in runs
        if r.has_cases and (r.report.version, r.report.platform, r.report.vars) == wanted
    ]


def find_stored(runs: Sequence[Run], old: Suite, name: str) -> Stored | None:
    if old.policy.noisy or old.store == "status":
        return None
    for run in runs:
        for suite in run.report.suites:
            alike = digest([suite.conditions, suite.judge]) == digest([old.conditions, old.judge])
            if suite.name == name and alike and sum(suite.counts.values()) == suite.selected:
                return Stored(run, name, suite.verdict == "pass")
    return None
