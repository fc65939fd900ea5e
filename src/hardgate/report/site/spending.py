"""What a run paid, which leaves out all that was carried over."""

from collections.abc import Sequence
from typing import NamedTuple

from hardgate.decision.figures import show
from hardgate.grading.trials import SUMMED
from hardgate.messages import Message
from hardgate.model.report import Spending, SuiteReport, Usage
from hardgate.report.site.tables import Cell, Table


class Paid(NamedTuple):
    table: Table
    caveat: Message | None
    """Where a metric could be taken for what was paid."""


def paid(suites: Sequence[SuiteReport]) -> Paid | None:
    """None where no call can have had a price."""
    spending = [suite for suite in suites if suite.spent and _may_pay(suite, suite.spent)]
    if not spending:
        return None
    total = sum((suite.spent for suite in spending if suite.spent), Spending())
    parts = {"target": total.target, "judge": total.judge}
    rows = [
        [Cell(_say(name)), Cell(f"{usage.calls:,}"), _tokens(usage), cost(usage)]
        for name, usage in parts.items()
        if usage.calls or name == "target" or any(suite.judge for suite in spending)
    ]
    has_sums = any(name in suite.metrics for suite in spending for name in SUMMED)
    return Paid(
        Table([_say(name) for name in ("of", "calls", "tokens", "cost")], rows),
        Message("site_skills.paid.not_the_metrics") if has_sums else None,
    )


def cost(usage: Usage) -> Cell:
    """A call that told no price is never counted as free."""
    if usage.cost is None:
        return Cell(aside=_say("untold")) if usage.calls else Cell("0", is_strong=True)
    unpriced = Message("site_skills.paid.unpriced", n=usage.unpriced) if usage.unpriced else ""
    return Cell(show(usage.cost, "number"), str(unpriced), is_strong=True)


def _may_pay(suite: SuiteReport, spent: Spending) -> bool:
    both = spent.target + spent.judge
    is_told = both.tokens is not None or both.cost is not None
    return bool(is_told or suite.skills or suite.arm or suite.carried)


def _tokens(usage: Usage) -> Cell:
    if usage.tokens is None:
        return Cell(aside=_say("untold")) if usage.calls else Cell("0")
    return Cell(f"{usage.tokens:,}")


def _say(name: str) -> str:
    return str(Message(f"site_skills.paid.{name}"))
