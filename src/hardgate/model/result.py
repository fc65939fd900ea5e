"""How one case went, on one side and on both."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from hardgate.messages import Message
from hardgate.model.classes import Classified
from hardgate.model.disclosure import Bounded, Id, Named, Own, Private, Prose, Unpublished
from hardgate.model.observation import AgentVersion, Observation
from hardgate.model.policy import KnownMiss
from hardgate.model.scores import Definition
from hardgate.model.values import Json

Status = Literal["pass", "fail", "error", "invalid", "skipped"]
STATUSES: tuple[Status, ...] = ("pass", "fail", "error", "invalid", "skipped")
JUDGED = frozenset({"pass", "fail", "error"})
"""The statuses that count in a rate."""
Change = Literal["same", "regressed", "fixed", "output_changed", "flaky"]
Unknown = Literal["crashed", "unjudged", "missing", "older_rules"]
Trigger = Literal["hit", "missed", "quiet", "misfired"]
"""A skill that should fire is a `hit` or `missed`. One that should not is `quiet` or `misfired`."""
Classification = Literal["regression", "fix", "expected_change", "fixture_update"]


class CheckResult(Struct, frozen=True, kw_only=True):
    name: Named[str]
    """The user's name for it, else its subject and predicate. Never holds a value."""
    status: Literal["pass", "fail", "error", "pending"]
    at: Unpublished[Named[str]] = "output"
    extract: str | None = None
    """The pattern that picked a part of the subject."""
    turn: int | None = None
    """In a conversation, the one that it read or failed in, from 1."""
    predicate: Private[Own[str]] = ""
    expected: Annotated[Json, Bounded()] = None
    actual: Annotated[Json, Bounded(unless="review")] = None
    """Kept where it did not pass. Long values are cut."""
    missing: Private[bool] = False
    """The subject was not there, so `actual` means nothing."""
    message: Private[Message | None] = None
    """Why, where expected and actual do not say it; a judge's reason."""
    score: Private[float | None] = None
    review: Private[Own[str | None]] = None
    """For `manual` and `rubric`, the digest that a recorded verdict is filed under."""
    gate: Id[str | None] = None
    dimension: Own[str | None] = None
    layer: Id[str | None] = None
    weight: float = 1
    key: Unpublished[Own[str]] = ""
    file: Named[str | None] = None
    line: int | None = None


class Ranked(Struct, frozen=True, kw_only=True):
    """One ranking of one trial: enough to work out any metric at any depth."""

    name: Own[str] = ""
    hits: tuple[tuple[int, float], ...] = ()
    """The rank, from 1, and the grade of each relevant result."""
    grades: tuple[float, ...] = ()
    """Of all that is relevant, highest first."""
    returned: tuple[str, ...] = ()
    """The first results."""
    relevant: tuple[str, ...] = ()
    at: Named[str] = ""
    """The subject that holds all the results. With `fields`, it finds the rest in the output."""
    fields: Named[tuple[str, ...]] = ()


class Input(Struct, frozen=True, kw_only=True):
    argv: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """What the suite set, without the inherited part."""
    stdin: str | None = None
    request: Json = None
    """The `input`, `http` or `model` request of targets that take one."""
    data: Mapping[str, Json] = field(default_factory=dict)
    """The case's own fields, without answers."""


class Attempt(Struct, frozen=True, kw_only=True):
    """One trial, or one repair round."""

    number: int
    status: Status
    score: float
    input: Private[Input | None] = None
    output: Private[Observation | None] = None
    checks: tuple[CheckResult, ...] = ()


class Result(Struct, frozen=True, kw_only=True):
    """One case on one side. With several trials, input, output and checks are the deciding one's,
    with the hard-gate failures of the others added."""

    status: Status
    score: float | None = None
    message: Private[Message | None] = None
    """Why it was skipped or invalid."""
    input: Private[Input | None] = None
    output: Private[Observation | None] = None
    checks: tuple[CheckResult, ...] = ()
    gates: Id[Mapping[str, bool]] = field(default_factory=dict)
    """Whether each hard gate held. One that could not be judged is left out."""
    waived: Id[Mapping[str, int]] = field(default_factory=dict)
    """For each hard gate, how many of its checks did not apply because of their `when`."""
    dimensions: Own[Mapping[str, float]] = field(default_factory=dict)
    layers: Id[Mapping[str, bool]] = field(default_factory=dict)
    lists: Unpublished[Named[tuple[str, ...]]] = ()
    """The subjects that a check searched, and that were a list or a mapping, and not text."""
    ranked: Unpublished[tuple[Ranked, ...]] = ()
    classified: Unpublished[Classified | None] = None
    values: Unpublished[Own[Mapping[str, float]]] = field(default_factory=dict)
    """Measures, as means over trials; `tokens` and `cost`, as sums."""
    durations: Unpublished[tuple[float, ...]] = ()
    crashed: bool = False
    crash: Unpublished[Own[str]] = ""
    """A digest of how it crashed, without what varies from run to run."""
    crash_cause: Literal["missing", "unsaid"] | None = None
    """Whether the crash said that a file is missing, or said nothing of its cause."""
    started: bool = True
    """False where the program under test was not there to run."""
    intermittent: bool = False
    """The baseline of a noisy suite crashed, and then answered in a re-run."""
    output_digest: Private[Own[str]] = ""
    """Of the subjects in `diff_on`."""
    trial_count: int = 0
    trial_passes: int = 0
    trials: Unpublished[tuple[Attempt, ...]] = ()
    """Empty where there was just one."""
    first_pass: bool | None = None
    repair_pass: bool | None = None
    repair_count: int = 0
    repairs: Unpublished[tuple[Attempt, ...]] = ()
    trigger: Trigger | None = None
    """For a skill's trigger query that was judged."""
    control: "Result | None" = None
    """The same task without its skill."""
    ran_on: Own[str | None] = None
    """For a control that was carried over, the commit on which it was run."""
    agent: AgentVersion | None = None
    called: bool = True
    """False where Hardgate needed no call of the target, as for a skill's lint."""

    @property
    def unmet(self) -> tuple[CheckResult, ...]:
        """The checks that did not pass."""
        return tuple(check for check in self.checks if check.status != "pass")

    @property
    def awaits_review(self) -> bool:
        return any(check.status == "pending" for check in self.checks)

    @property
    def may_lack_files(self) -> bool:
        """It ended as it would if a file were missing."""
        return self.crashed or bool(self.crash) or self.status == "error"

    def brief(self) -> "Result":
        """Without inputs and outputs: all that the decision needs, small enough to keep."""
        control = self.control and self.control.brief()
        return replace(
            self, input=None, output=None, checks=self.unmet, trials=(), repairs=(), control=control
        )


class Confirmation(Struct, frozen=True, kw_only=True):
    """What re-running a flip of a noisy suite showed."""

    outcome: Literal["regressed", "flaky", "unsettled"]
    pairs: int
    baseline_passes: int
    candidate_passes: int
    gate_failures: Id[Mapping[str, int]] = field(default_factory=dict)
    """How often each hard gate failed in the candidate's re-runs."""


UNSETTLED = Confirmation(outcome="unsettled", pairs=0, baseline_passes=0, candidate_passes=0)
"""A flip that was never run again."""


class CaseReport(Struct, frozen=True, kw_only=True):
    suite: Id[str]
    id: Id[str]
    result: Result
    """In JSON its fields stand beside `id`."""
    baseline: Result | None = None
    """The same case on the baseline's code."""
    baseline_unknown: Unknown | None = None
    """Why that result says nothing of the baseline's code, if it does not."""
    change: Change | None = None
    edit: Literal["added", "edited"] | None = None
    former_id: Id[str | None] = None
    """Its id on the baseline, where this change renamed it."""
    former_suite: Id[str | None] = None
    """Its suite on the baseline, where this change moved it or renamed that suite."""
    classification: Classification | None = None
    request: Named[str | None] = None
    """The change request behind a difference: a record's, else the pull request or commit."""
    confirmation: Confirmation | None = None
    edit_confirmation: Confirmation | None = None
    """Where its edit follows the code, the re-runs against its old version on the baseline."""
    carried_over: bool = False
    """The change cannot affect it, so its result is a stored one, and nothing was called."""
    carried_from: Own[str | None] = None
    """The commit on which it was last run."""
    ran_once: bool = False
    """The change cannot affect it, and nothing was stored, so one run stands for both sides."""
    skill: Id[str | None] = None
    """The skill whose evals gave it. Its `layer` is `lint`, `trigger` or `task`."""
    query: Annotated[str | None, Bounded()] = None
    """What a trigger case asks, which its id does not say."""
    statements: int = 0
    """How many a skill's task has for the judge."""
    known_miss: KnownMiss | None = None
    gate: Id[str | None] = None
    category: Id[str | None] = None
    scenario: Id[str | None] = None
    layer: Id[str | None] = None
    tags: Named[tuple[str, ...]] = ()
    note: Unpublished[Prose[str | None]] = None
    file: Named[str | None] = None
    line: int | None = None
    position: int = 0
    """In the whole suite, so that shards can be put back in order."""
    digest: Private[Own[str]] = ""
    """Of all that can change its result, but for the code and `target`."""
    call_digest: Private[Own[str]] = ""
    """Of all that it gives to the target."""
    definition: Unpublished[Definition | None] = None
    """For a sample of another tool's log."""

    @property
    def known_baseline(self) -> Result | None:
        return None if self.baseline_unknown else self.baseline

    @property
    def counted_baseline(self) -> Result | None:
        """A new case that crashes the baseline's code is the usual proof that a crash was fixed."""
        return self.baseline if self.edit == "added" else self.known_baseline

    @property
    def guards_fix(self) -> bool:
        """A new case that fails on the baseline's code and passes now."""
        return self.edit == "added" and self.change == "fixed"

    def brief(self) -> "CaseReport":
        baseline = self.baseline and self.baseline.brief()
        return replace(self, result=self.result.brief(), baseline=baseline)
