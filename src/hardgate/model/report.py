"""A run's summary. Its cases are stored apart, one a line."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Struct, field

from hardgate.messages import Message
from hardgate.model.changes import ChangeRecord, Edit, Item
from hardgate.model.classes import CLASS_METRICS, ClassReport
from hardgate.model.disclosure import Id, Masking, Named, Own, Prose, Settings, Unpublished
from hardgate.model.observation import AgentVersion
from hardgate.model.policy import Policy, Threshold
from hardgate.model.result import CaseReport, Status
from hardgate.model.revisions import Origin, Revision
from hardgate.model.values import Json, as_text
from hardgate.model.version import FORMAT, VERSION

ReasonCode = Literal[
    "regression_detected",
    "hard_gate_failed",
    "threshold_breached",
    "suite_weakened",
    "cases_failed",
    "unexplained_difference",
    "not_comparable",
    "needs_scenarios",
    "needs_trials",
    "needs_review",
]
"""Worst first: the order in which reasons are listed."""
Unit = Literal["rate", "gain", "fraction", "score", "seconds", "number"]
"""A `rate` is a share of cases, shown in per cent; a `fraction`, such as mrr, runs from 0 to 1;
a `score` from 0 to 100. A `gain` is one rate minus another."""
UNCATEGORISED = "(none)"
Conditions = Annotated[Id[Mapping[str, Json]], Settings()]
JudgeSettings = Annotated[Unpublished[Id[Json]], Settings(public=("provider", "name"))]


class Reason(Struct, frozen=True, kw_only=True):
    code: ReasonCode
    suite: Id[str | None]
    case: Id[str | None] = None
    message: Message
    """Complete by itself: it holds expected and actual, where there are any."""
    next: Message
    file: Named[str | None] = None
    line: int | None = None
    rerun: Unpublished[Named[str | None]] = None
    """The shell command that runs this one case again."""
    threshold: Threshold | None = None
    """The one that gave this reason."""
    group: Id[str | None] = None
    """The category, layer or class in which it did."""
    hides_failure: bool | None = None
    item: Unpublished[Item | None] = None
    """What a record must hold to accept it. None where no record can."""
    lapsed: Message | None = None
    """Why the record that was meant for it does not accept it."""
    # The rest is set once a record has accepted it.
    record: Named[str | None] = None
    reason: Prose[str | None] = None
    request: Named[str | None] = None
    author: Named[str | None] = None
    written_at: Named[str | None] = None
    offered_at: Named[str | None] = None


class Difference(Struct, frozen=True, kw_only=True):
    """Candidate minus baseline, paired over the cases that both sides have."""

    value: float
    interval: tuple[float, float] | None
    detectable: float | None
    """The smallest true change that this suite would show four times in five."""
    cases: int


class Metric(Struct, frozen=True, kw_only=True):
    value: float | None
    """None where nothing was measured."""
    interval: tuple[float, float] | None = None
    """95%, with a case as the unit."""
    baseline: float | None = None
    difference: Difference | None = None
    unit: Unit = "rate"
    cases: int = 0
    total: float | None = None
    """The sum over cases: the 27 of 27/30."""
    min: float | None = None
    max: float | None = None
    met: bool | None = None
    """Whether `min` and `max` hold. None where there is neither."""
    shown: Own[str] = ""
    """The value as text, with enough digits that a miss never looks like its bound."""


class Group(Struct, frozen=True, kw_only=True):
    counts: Own[Mapping[str, int]]
    metrics: Own[Mapping[str, Metric]]


class SkillReport(Struct, frozen=True, kw_only=True):
    layers: Own[Mapping[str, Group]] = field(default_factory=dict)
    """Those of `lint`, `trigger` and `task` in which it has a case. Each has `pass_rate`. The
    trigger layer also has `trigger_precision` and `trigger_recall`, and with a control the task
    layer has `control_pass_rate` and `lift`."""
    carried: int = 0
    """How many of its results were carried over."""


class Usage(Struct, frozen=True, kw_only=True):
    """The calls that a run made."""

    calls: int = 0
    tokens: int | None = None
    cost: float | None = None
    """Of the calls that told theirs. None where none did."""
    unpriced: int = 0
    """How many calls did not."""

    def __add__(self, other: "Usage") -> "Usage":
        tokens = [each.tokens for each in (self, other) if each.tokens is not None]
        costs = [each.cost for each in (self, other) if each.cost is not None]
        return Usage(
            calls=self.calls + other.calls,
            tokens=sum(tokens) if tokens else None,
            cost=round(sum(costs), 10) if costs else None,
            unpriced=self.unpriced + other.unpriced,
        )


class Spending(Struct, frozen=True, kw_only=True):
    """All that a run paid for: both sides, controls and re-runs, but nothing that was stored."""

    target: Usage = field(default_factory=Usage)
    judge: Usage = field(default_factory=Usage)

    def __add__(self, other: "Spending") -> "Spending":
        return Spending(target=self.target + other.target, judge=self.judge + other.judge)


class Arm(Struct, frozen=True, kw_only=True):
    """One combination of a suite's `matrix`."""

    suite: Id[str]
    """The name that its arms share."""
    values: Id[Mapping[str, str]]

    @classmethod
    def of(cls, family: str, values: Mapping[str, Json]) -> "Arm | None":
        """None for a suite with no `matrix`."""
        texts = {var: as_text(value) for var, value in values.items()}
        return cls(suite=family, values=texts) if texts else None


class GateCounts(Struct, frozen=True, kw_only=True):
    """In how many cases a hard gate held, and in how many it failed."""

    held: int = 0
    failed: int = 0


class OnDemand(Struct, frozen=True, kw_only=True):
    """A case that runs only on demand."""

    status: Status | None = None
    """None where it did not run."""


class Dimension(Struct, frozen=True, kw_only=True):
    weight: float
    score: float | None = None
    baseline: float | None = None


class Coverage(Struct, frozen=True, kw_only=True):
    """What the whole suite holds, whatever was selected. Skipped cases do not count."""

    cases: int = 0
    scenarios: Id[Mapping[str, int]] = field(default_factory=dict)
    categories: Id[Mapping[str, int]] = field(default_factory=dict)
    gates: Id[Mapping[str, int]] = field(default_factory=dict)
    layers: Id[tuple[str, ...]] = ()
    """Those that a check names, in skipped cases too."""


class SuiteBaseline(Struct, frozen=True, kw_only=True):
    """The baseline's side of one suite."""

    state: Literal["ran", "reused", "new", "unavailable"]
    """`new`: the baseline has no such suite. `reused`: some or all results were stored ones."""
    former_name: Id[str | None] = None
    """The suite's name on the baseline, where this change renamed it."""
    problem: Message | None = None
    """Why it is unavailable."""
    unlisted: Message | None = None
    """Why its report lists only some of its tests. Those are still compared."""
    lacks: Unpublished[Named[tuple[str, ...]]] = ()
    """Where it crashed: ignored paths that the candidate has and its own checkout does not."""
    reused_run: Own[str | None] = None
    reused_cases: int = 0
    version: Own[str | None] = None
    conditions: Conditions = field(default_factory=dict)
    judge: JudgeSettings = None
    policy: Policy | None = None
    cases: Unpublished[tuple[CaseReport, ...]] = ()
    """The baseline's version of each edited or removed case, in brief: its `result` is on the
    candidate's code, its `baseline` on the baseline's."""
    tried: Unpublished[tuple[CaseReport, ...]] = ()
    """Likewise where its `target` or guarded files were edited, and ran on the candidate's code.
    Only the cases that fared differently there."""
    untried: Message | None = None
    """Why they could not be run there."""
    helpers: Unpublished[Named[tuple[str, ...]]] = ()
    """The changed files that its scripts, its judge or its `verify` may load."""


class SuiteReport(Struct, frozen=True, kw_only=True):
    name: Id[str]
    file: Named[str] = ""
    version: Own[str] = ""
    description: Prose[str] = ""
    limitations: Prose[tuple[str, ...]] = ()
    verdict: Literal["pass", "block"] = "pass"
    kind: Own[str] = "command"
    """Of its target."""
    target: Unpublished[Own[str]] = ""
    """A digest of its `target`, which is no part of its version."""
    label: Named[str | None] = None
    """The agent or model, where that is known."""
    conditions: Conditions = field(default_factory=dict)
    judge: JudgeSettings = None
    store: Literal["all", "status"] = "all"
    policy: Policy = field(default_factory=Policy)
    coverage: Coverage = field(default_factory=Coverage)
    selected: int = 0
    """How many cases should have a result."""
    counts: Own[Mapping[str, int]] = field(default_factory=dict)
    headline: Own[str] = "pass_rate"
    """The metric to show first."""
    metrics: Own[Mapping[str, Metric]] = field(default_factory=dict)
    categories: Id[Mapping[str, Group]] = field(default_factory=dict)
    layers: Id[Mapping[str, Group]] = field(default_factory=dict)
    scenarios: Id[Mapping[str, Group]] = field(default_factory=dict)
    dimensions: Own[Mapping[str, Dimension]] = field(default_factory=dict)
    gates: Id[Mapping[str, GateCounts]] = field(default_factory=dict)
    """Those that were judged in any case."""
    unjudged_gates: Id[Mapping[str, int]] = field(default_factory=dict)
    """In how many cases each hard gate got no verdict, for an error or a review that is due."""
    on_demand: Id[Mapping[str, OnDemand]] = field(default_factory=dict)
    """By the case's id."""
    changes: Own[Mapping[str, int]] = field(default_factory=dict)
    """How many cases have each `change`."""
    known_misses: int = 0
    """Those that still fail."""
    pending: int = 0
    """How many cases have a check that awaits a person's review."""
    skills: Id[Mapping[str, SkillReport]] = field(default_factory=dict)
    classes: ClassReport | None = None
    """For a suite that has a `classification`."""
    arm: Arm | None = None
    carried: Own[Mapping[str, int]] = field(default_factory=dict)
    """How many results were carried over, by the commit on which they were last run."""
    agents: tuple[AgentVersion, ...] = ()
    """Each model and CLI version that the candidate's traces named."""
    spent: Spending | None = None
    advisories: tuple[Reason, ...] = ()
    """What would block if the suite were not advisory."""
    baseline: SuiteBaseline | None = None
    """None in a run with no baseline."""

    @property
    def has_run(self) -> bool:
        """A suite that selects no case may be in a run for its edits alone."""
        return bool(self.selected or any(self.counts.values()))

    @property
    def listed_metrics(self) -> Mapping[str, Metric]:
        """Without the metrics of each class that nobody asked for, which have their own table."""
        if self.classes is None:
            return self.metrics
        return {
            name: metric
            for name, metric in self.metrics.items()
            if name in self.classes.asked or name.partition(".")[0] not in CLASS_METRICS
        }

    @property
    def unasked(self) -> list[str]:
        """The on-demand cases that did not run."""
        return [id_ for id_, case in self.on_demand.items() if case.status is None]

    @property
    def carried_count(self) -> int:
        return sum(self.carried.values())

    def rerun_vars(self, report: "Report") -> Mapping[str, Json]:
        """What --var must say to run one of its cases again."""
        return {**report.vars, **(self.arm.values if self.arm else {})}

    @property
    def is_recorded(self) -> bool:
        """Its cases and trials are whatever a file held."""
        return self.kind == "recorded"


class IdleSuite(Struct, frozen=True, kw_only=True):
    """A suite that a run found and left out, because all of it runs only on demand."""

    name: Id[str]
    file: Named[str] = ""
    description: Prose[str] = ""
    arm: Arm | None = None


class Selection(Struct, frozen=True, kw_only=True):
    cases: Named[tuple[str, ...]] = ()
    tags: Named[tuple[str, ...]] = ()
    layers: Named[tuple[str, ...]] = ()
    shard: tuple[int, int] | None = None
    split: Own[str | None] = None
    """A digest of how all cases were dealt to shards. Shards of one run agree on it."""
    regraded: Own[str | None] = None
    """The run whose observations were graded again."""
    failed_in: Own[str | None] = None
    """The run whose failures were run again."""


class Fingerprint(Struct, frozen=True, kw_only=True):
    """What a run began with, beside its commit and its suites. Each value is a digest."""

    files: Id[Mapping[str, str]] = field(default_factory=dict)
    """Those that were edited or untracked."""
    written: Id[tuple[str, ...]] = ()
    """The files that the run wrote itself, which are no code."""
    environment: Own[Mapping[str, str]] = field(default_factory=dict)
    vars: Own[Mapping[str, str]] = field(default_factory=dict)


class Report(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    verdict: Literal["pass", "block"]
    partial: bool = False
    reasons: tuple[Reason, ...] = ()
    accepted: tuple[Reason, ...] = ()
    notes: tuple[Message, ...] = ()
    """Things worth saying that do not block."""
    id: Own[str]
    """Sorts by time, and is safe as a file name."""
    command: Literal["run", "check", "compare"] = "run"
    label: Named[str | None] = None
    started_at: Own[str] = ""
    """UTC, as 2026-09-30T12:00:00Z."""
    duration: float = 0.0
    version: Own[str] = VERSION
    grading: int = 1
    """The edition of the grading rules. A run that does not say has the first."""
    platform: Own[str] = ""
    vars: Annotated[Mapping[str, Json], Masking.WHOLE, Settings()] = field(default_factory=dict)
    """Those given with --var."""
    vary: Own[tuple[str, ...]] = ()
    selection: Selection = field(default_factory=Selection)
    origin: Origin = field(default_factory=Origin)
    candidate: Revision = field(default_factory=Revision)
    fingerprint: Unpublished[Fingerprint | None] = None
    """Only a shard has one, for `join` to hold against the others'."""
    baseline: Revision | None = None
    edits: tuple[Edit, ...] = ()
    records: tuple[ChangeRecord, ...] = ()
    """The change records that are new in this run. One that is `void` accepts nothing."""
    not_run: tuple[IdleSuite, ...] = ()
    suites: tuple[SuiteReport, ...] = ()

    @property
    def reason_codes(self) -> list[ReasonCode]:
        """Each once, in the order of the reasons."""
        return list(dict.fromkeys(reason.code for reason in self.reasons))

    @property
    def ordered_at(self) -> str:
        """The time that orders its commit among others. No commit is newer than its run."""
        dated = self.candidate.not_before or self.candidate.committed_at
        return min(filter(None, (dated, self.started_at)), default="")
