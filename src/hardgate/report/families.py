"""A family is the arms of one suite's `matrix`, or a suite that has none."""

from collections.abc import Sequence

from hardgate.model.report import Report, SuiteReport

_LONGEST_NAME = 40
"""A table would cut a longer one, and two arms may differ only at its end."""


def families(report: Report) -> list[list[SuiteReport]]:
    """Those that block come first."""
    found: dict[tuple[bool, str], list[SuiteReport]] = {}
    for suite in report.suites:
        key = (True, suite.arm.suite) if suite.arm and suite.has_run else (False, suite.name)
        found.setdefault(key, []).append(suite)
    return sorted(found.values(), key=passes)


def passes(family: Sequence[SuiteReport]) -> bool:
    return all(suite.verdict == "pass" for suite in family)


def family_name(family: Sequence[SuiteReport]) -> str:
    first = family[0]
    return first.arm.suite if first.arm and len(family) > 1 else first.name


def arm_name(suite: SuiteReport) -> str:
    values = suite.arm.values if suite.arm else {}
    name = ",".join(f"{var}={value}" for var, value in values.items())
    return name if len(name) <= _LONGEST_NAME else ",".join(values.values())
