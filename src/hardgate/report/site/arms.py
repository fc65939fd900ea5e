"""Which suites are the arms of one `matrix`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hardgate.model.report import SuiteReport
from hardgate.report.site import links
from hardgate.report.site.series import Series


class ArmsLink(NamedTuple):
    address: str
    """From the site's root."""
    arms: int


def by_matrix(suites: Iterable[SuiteReport]) -> dict[str, list[SuiteReport]]:
    """By the name that they share. A single arm has none to stand beside."""
    found = defaultdict(list)
    for suite in suites:
        if suite.arm and suite.has_run:
            found[suite.arm.suite].append(suite)
    return {name: arms for name, arms in found.items() if len(arms) > 1}


def current_arms(series: Mapping[str, Series]) -> dict[str, list[SuiteReport]]:
    return by_matrix(one.latest.suite for one in series.values() if not one.removed)


def arms_links(series: Mapping[str, Series]) -> dict[str, ArmsLink]:
    """For each arm, the table that it is in."""
    return {
        arm.name: ArmsLink(f"compare.html?suite={arms_slug(name)}", len(arms))
        for name, arms in current_arms(series).items()
        for arm in arms
    }


def arms_slug(name: str) -> str:
    """The suite may have a grid of labels under its plain name, from before it had arms."""
    return links.slug(f"{name}[arms]")


def arm_label(suite: SuiteReport) -> str:
    values = suite.arm.values if suite.arm else {}
    return ", ".join(f"{var}={value}" for var, value in sorted(values.items()))
