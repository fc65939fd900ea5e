"""One suite in one run, and whether its figures can be held against another's."""

from collections.abc import Iterator
from typing import NamedTuple

from hardgate.model.report import Report, SuiteReport
from hardgate.model.values import as_text


class Point(NamedTuple):
    report: Report
    suite: SuiteReport

    @property
    def label(self) -> str | None:
        return self.report.label or self.suite.label

    @property
    def is_whole(self) -> bool:
        return self.suite.has_run and not self.report.partial

    @property
    def is_mainline(self) -> bool:
        return self.suite.has_run and is_settled(self.report)

    @property
    def job(self) -> tuple[object, ...]:
        """Equal where one run repeats the other."""
        report, suite = self
        return self.label, suite.file, suite.conditions, report.platform, report.vars

    def other_settings(self, other: "Point") -> list[str]:
        """The names of the vars and conditions that differ."""
        return sorted({name for _, name, _ in self._settings() ^ other._settings()})

    def _settings(self) -> set[tuple[str, str, str]]:
        groups = {"var": self.suite.rerun_vars(self.report), "condition": self.suite.conditions}
        return {(of, name, as_text(value)) for of in groups for name, value in groups[of].items()}

    def asks_other_cases(self, other: "Point") -> bool:
        """Whether the two whole runs left out different on-demand cases."""
        one, two = self.suite, other.suite
        if not (self.is_whole and other.is_whole):
            return False
        if one.version and one.version == two.version:
            # This also holds for a run that was stored without its on-demand cases.
            return one.selected != two.selected
        return set(one.unasked) != set(two.unasked)

    def is_comparable(self, other: "Point") -> bool:
        return not (self.other_settings(other) or self.asks_other_cases(other))

    def is_like(self, other: "Point") -> bool:
        """Whether both measured the same cases with the same suite, settings and judge."""
        one, two = self.suite, other.suite
        return (one.version, one.judge) == (two.version, two.judge) and self.is_comparable(other)


def is_settled(report: Report) -> bool:
    return report.origin.mainline and not report.partial and not report.candidate.dirty


def idle_suites(report: Report) -> Iterator[SuiteReport]:
    """Those that the run found and did not ask for, as suites that ran no case."""
    for one in report.not_run:
        yield SuiteReport(name=one.name, file=one.file, description=one.description, arm=one.arm)


def suites_in(report: Report) -> tuple[SuiteReport, ...]:
    return (*report.suites, *idle_suites(report))
