"""The notes that say where results came from: an earlier commit, or another model."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hardgate.decision.findings import Evidence
from hardgate.decision.summary import agents_of
from hardgate.messages import Argument, Figure, Message, Name, some
from hardgate.model.observation import AgentVersion


def without_provenance(notes: Sequence[Message]) -> list[Message]:
    """A shard's counts are not those of the run that joins it."""
    return [note for note in notes if not note.id.startswith("carrying.")]


def provenance(evidence: Evidence) -> Iterator[Message]:
    suite, cases = Name(evidence.suite.name), evidence.cases
    if commits := Counter(case.carried_from or "" for case in cases if case.carried_over):
        yield Message("carrying.carried", suite=suite, of=len(cases), **_counted(commits))
    controls = (case.result.control for case in cases if not case.carried_over)
    if commits := Counter(control.ran_on for control in controls if control and control.ran_on):
        yield Message("carrying.controls", suite=suite, **_counted(commits))
    has_own_baseline = evidence.report.command != "compare"
    if once := has_own_baseline and sum(case.ran_once for case in cases):
        yield Message("carrying.ran_once", suite=suite, n=once)
    fresh = agents_of(case.result for case in cases if not case.carried_over)
    carried = agents_of(case.result for case in cases if case.carried_over)
    apart = [
        case for case in cases if not (has_own_baseline and (case.carried_over or case.ran_once))
    ]
    before = agents_of(case.baseline for case in apart if case.baseline)
    now = agents_of(case.result for case in apart if case.baseline)
    if before and now and set(before) != set(now):
        yield Message(
            "carrying.agents_differ",
            suite=suite,
            before=agent_names(before),
            after=agent_names(now),
        )
    if fresh and not set(carried) <= set(fresh):
        yield Message(
            "carrying.carried_agent",
            suite=suite,
            before=agent_names(carried),
            after=agent_names(fresh),
        )


def _counted(commits: Counter[str]) -> dict[str, Argument]:
    named = some((Figure(commit[:7]) for commit, _ in commits.most_common()), 3)
    return {"n": commits.total(), "commits": named}


def agent_name(agent: AgentVersion) -> Message | Name:
    if not agent.cli:
        return Name(agent.model or "")
    key = "carrying.model_and_cli" if agent.model else "carrying.cli"
    return Message(key, model=Name(agent.model or ""), cli=Name(agent.cli))


def agent_names(agents: Sequence[AgentVersion]) -> list[Message | Name]:
    return list(map(agent_name, agents))
