"""Where a run's results came from, and what it paid for them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hardgate.decision.provenance import agent_names
from hardgate.grading.trials import SUMMED
from hardgate.messages import Figure, Message, Name, some
from hardgate.model.report import Report, Spending, SuiteReport, Usage

_NAMED = 3


def carried_over(suites: Sequence[SuiteReport]) -> Message | None:
    """It follows every tally, which would otherwise read as a fresh run."""
    commits = sum((Counter(suite.carried) for suite in suites), Counter[str]())
    if not commits:
        return None
    total = sum(sum(suite.counts.values()) for suite in suites)
    named = some((commit_name(commit) for commit, _ in commits.most_common()), _NAMED)
    return Message("skill_report.carried", n=commits.total(), of=total, commits=named)


def commit_name(commit: str | None) -> Message | Figure:
    return Figure(commit[:7]) if commit else Message("report.outside_git")


def answered_by(suites: Sequence[SuiteReport]) -> Message | None:
    agents = list(dict.fromkeys(agent for suite in suites for agent in suite.agents))
    names = some(agent_names(agents), 2 * _NAMED)
    return Message("skill_report.answered_by", agents=names) if agents else None


def is_paid_for(suite: SuiteReport) -> bool:
    """Whether its calls may cost money. Nobody wants a count of the calls of a plain program."""
    if suite.spent is None:
        return False
    target = suite.spent.target
    told = target.tokens is not None or target.cost is not None or has_totals(suite)
    return bool(told or suite.spent.judge.calls or suite.skills or suite.kind == "agent")


def has_totals(suite: SuiteReport) -> bool:
    return any(suite.metrics[name].value is not None for name in SUMMED if name in suite.metrics)


def spending(report: Report) -> Iterator[Message]:
    paid = [suite for suite in report.suites if is_paid_for(suite)]
    ran = [suite for suite in report.suites if suite.has_run]
    is_free = all(
        suite.spent == Spending() for suite in report.suites if suite.has_run or suite.spent
    )
    if ran and is_free and (paid or any(suite.carried for suite in ran)):
        yield Message("skill_report.no_call")
    elif paid:
        spent = sum((suite.spent or Spending() for suite in paid), Spending())
        payees = {"target": spent.target, "judge": spent.judge}
        calls = [
            Message(f"skill_report.calls.{payee}", n=usage.calls, usage=_usage(usage))
            for payee, usage in payees.items()
            if usage.calls
        ]
        yield (
            Message("skill_report.spent", calls=calls) if calls else Message("skill_report.unpaid")
        )
        if calls and (free := [Name(suite.name) for suite in ran if not is_paid_for(suite)]):
            yield Message("skill_report.uncounted", suites=some(free, _NAMED))


def money(cost: float) -> Figure:
    """In the unit of whoever told it. A small sum keeps two digits that count."""
    digits = next((n for n in range(2, 10) if not cost or abs(cost) >= 10 ** (1 - n)), 10)
    return Figure(f"{cost:,.{digits}f}")


def _usage(usage: Usage) -> Message:
    parts = [] if usage.tokens is None else [Message("skill_report.usage.tokens", n=usage.tokens)]
    if usage.cost is None:
        parts.append(Message("skill_report.usage.no_cost"))
    elif usage.unpriced:
        cost = money(usage.cost)
        parts.append(Message("skill_report.usage.cost_in_part", cost=cost, n=usage.unpriced))
    else:
        parts.append(Message("skill_report.usage.cost", cost=money(usage.cost)))
    return Message("skill_report.usage.parts", parts=parts)
