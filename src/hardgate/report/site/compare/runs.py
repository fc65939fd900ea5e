"""What the grid and the picker both say of a run."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from hardgate.decision.suite_rules import differing
from hardgate.messages import Message
from hardgate.model.report import Report, SuiteReport
from hardgate.model.values import Json, as_text, clip, digest
from hardgate.report.site.run_index import IndexedRun

Leeway = Literal["always", "by_label", "by_label_or_name", "never"]
"""`by_label_or_name` holds only where the runs have the same cases."""


class Setting(NamedTuple):
    """Something other than the code that bears on a suite's results."""

    key: str
    title: str
    value: str
    mark: str
    """Equal where the whole values are."""
    may_differ: Leeway

    @property
    def is_users(self) -> bool:
        """A condition or a var."""
        return not self.key.startswith(".")


def label_of(report: Report, suite: SuiteReport) -> str:
    return report.label or suite.label or ""


def is_partial(report: Report) -> bool:
    return report.partial or any(sum(s.counts.values()) < s.selected for s in report.suites)


def settings(report: Report, suite: SuiteReport) -> Iterator[Setting]:
    """A label stands for an agent or a model, which is chosen by conditions and vars. Where `vary`
    says which conditions those are, it stands for no other."""
    vary = (*suite.policy.vary, *report.vary)

    def setting(group: str, name: str, value: Json, may_differ: Leeway) -> Setting:
        is_varied = not differing({name: 0}, {name: 1}, vary)
        title = name if group else Message(f"site_compare.setting.{name}")
        shown = clip(as_text(value), 200)
        rule: Leeway = "always" if is_varied else may_differ
        return Setting(f"{group}.{name}", str(title), shown, digest(value)[:8], rule)

    yield setting("", "suite", suite.version, "by_label_or_name")
    yield setting("", "platform", report.platform, "never")
    yield setting("", "grading", report.grading, "never")
    if suite.judge is not None:
        yield setting("", "judge", suite.judge, "never")
    # A condition most often reports the var of its name, which would only repeat it.
    repeated = {
        name
        for name, value in report.vars.items()
        if name in suite.conditions and as_text(value) in (as_text(suite.conditions[name]), "…")
    }
    own_vars = {name: value for name, value in report.vars.items() if name not in repeated}
    for name, value in suite.conditions.items():
        yield setting("conditions", name, value, "never" if vary else "by_label")
    for name, value in own_vars.items():
        yield setting("vars", name, value, "by_label")


def withheld(run: IndexedRun, suite: SuiteReport) -> str:
    """Why the site has no inputs or outputs of it, if it has none."""
    if run.results_only:
        return str(Message("site_compare.withheld"))
    return str(Message("site_compare.not_stored")) if suite.store == "status" else ""
