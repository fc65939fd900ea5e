"""Which of a suite's cases a change can affect."""

from typing import NamedTuple

from hardgate.baseline.reuse import StoredSuite
from hardgate.model.result import Result
from hardgate.model.suite import Case


class Impact(NamedTuple):
    shared: bool = False
    """Something changed that every case depends on."""
    cause: str | None = None
    """Such a file, where it is one."""
    declared: bool = False
    """The suite has `depends_on`. Without it, only a skill's cases have known dependencies."""
    skills: frozenset[str] = frozenset()
    """Those whose installed files changed, under each name that they have."""
    sharing: frozenset[str] = frozenset()
    """Those that name a changed file outside their folder, which only their tasks are given."""
    folders: frozenset[str] = frozenset()
    """The skills in whose folder anything changed, evals included."""
    listings: bool = False
    """A skill came or went, or describes itself otherwise. It may now take another's queries."""
    stored: StoredSuite | None = None

    def affects(self, case: Case) -> bool:
        if case.skill is None:
            return self.affects_plain_cases
        name, layer = case.skill.skill.name, case.skill.layer
        own = name in self.skills or (layer == "lint" and name in self.folders)
        own = own or (layer == "task" and name in self.sharing)
        return self.shared or own or (layer == "trigger" and self.listings)

    @property
    def affects_plain_cases(self) -> bool:
        """They are given every skill."""
        return self.shared or not self.declared or self.listings or bool(self.skills | self.sharing)

    def went_through_change(self, case: Case, result: Result) -> bool:
        """Another skill answered the query, and what it now says may send the agent elsewhere."""
        if case.skill_layer != "trigger" or not self.skills:
            return False
        outputs = [result.output, *(trial.output for trial in result.trials)]
        traces = [output.trace for output in outputs if output and output.trace]
        used = {name.rpartition(":")[2] for trace in traces for name in trace.skills}
        return not traces or not used.isdisjoint(self.skills)
