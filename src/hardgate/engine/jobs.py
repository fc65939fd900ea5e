"""What `plan` gives to `execute`, and what `execute` gives to `decide`."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from hardgate.baseline.lacking import Lacking
from hardgate.baseline.reuse import StoredSuite
from hardgate.baseline.suites import MixedTrees
from hardgate.engine.impact import Impact
from hardgate.messages import Message
from hardgate.model.changes import Comparison, Edit
from hardgate.model.report import Report, Spending
from hardgate.model.result import Confirmation, Result
from hardgate.model.suite import Case, Suite
from hardgate.redaction.masking import Masker

Role = Literal[
    "candidate",
    "baseline",
    "earlier",
    "earlier_baseline",
    "earlier_suite",
    "removed",
    "control",
    "baseline_control",
]
"""What a job's results are for. `earlier` is the baseline's version of a case on the candidate's
code, and `earlier_baseline` the same on its own. `earlier_suite` is `earlier` with the baseline's
`target` and guarded files too. `removed` is a suite that only the baseline has. A control
is a skill's task without the skill."""
ON_BASELINE_CODE: tuple[Role, ...] = ("baseline", "earlier_baseline", "baseline_control")
CONTROLS: tuple[Role, ...] = ("control", "baseline_control")


class Pairing(NamedTuple):
    """Whose cases run through whose target on whose code."""

    cases: Suite
    """It also gives the checks, the services and the suite's own files, such as fixtures."""
    target: Suite
    code: Path
    """The root of the tree under test."""

    @classmethod
    def of(cls, suite: Suite) -> "Pairing":
        """A suite as it stands, on its own tree."""
        return cls(suite, suite, suite.root)

    @property
    def folder(self) -> Path:
        """Where the target starts: its suite's folder, in the tree under test."""
        target = self.target
        return target.folder if self.code == target.root else (self.code / target.file).parent

    def has_skill_of(self, case: Case) -> bool:
        """The target's suite may know a renamed skill by another name, but the case by this id."""
        if case.skill is None or any(s.name == case.skill.skill.name for s in self.target.skills):
            return True
        return any(other.id == case.id and other.skill for other in self.target.cases)


class BaselineCase(NamedTuple):
    """The baseline's version of a case, to grade on the same observations."""

    suite: Suite
    case: Case
    verifies: bool = False
    """Its own `verify` runs too, as a file that this loads has changed."""


Work = Literal[
    "run",
    "reuse",
    "recheck",
    "regrade",
    "repair",
    "confirm",
    "confirm_edits",
    "carry",
    "carry_over",
    "share",
    "setup",
]


class Job(NamedTuple):
    suite: str
    role: Role
    pairing: Pairing
    cases: tuple[Case, ...]
    """One that an earlier job of the same role has given a result is not run again."""
    work: Work = "run"
    optional: bool = False
    """The baseline can be compared with even if it fails."""
    baseline_cases: Mapping[str, BaselineCase] = {}
    stored: StoredSuite | None = None
    """What `reuse`, `carry_over` and `regrade` read."""
    impact: Impact | None = None
    """Without one, `share` gives the baseline only passes."""
    control: Pairing | None = None
    """The side of `confirm` that did better."""
    stable: frozenset[str] = frozenset()
    """The masked ids of the cases that `confirm` may give a second look."""


class BaselinePlan(NamedTuple):
    suite: Suite | None = None
    """None where the baseline lacks it, or cannot read it."""
    problem: Message | None = None
    """Why there will be no baseline results."""
    unlisted: Message | None = None
    """Why only some of its cases are known."""
    comparison: Comparison = Comparison()
    earlier_cases: tuple[Case, ...] = ()
    """Its version of the selected cases that were edited or removed, or whose script may have
    been."""
    stored: StoredSuite | None = None
    stable: frozenset[str] = frozenset()
    same_code: bool = False
    tried_cases: tuple[Case, ...] = ()
    """Its version of the selected cases that an edit of `target` or of guarded files can affect."""
    mixed: MixedTrees = MixedTrees()
    helpers: tuple[str, ...] = ()
    impact: Impact | None = None
    """None where every case must be run."""


class SuitePlan(NamedTuple):
    suite: Suite
    cases: tuple[Case, ...]
    """Those selected."""
    baseline: BaselinePlan | None = None
    """None in a run with no baseline."""


class Removal(NamedTuple):
    """A suite that only the baseline has."""

    edit: Edit
    job: Job | None = None
    """Tries it on the candidate's code. None where it must not be started."""


class Plan(NamedTuple):
    draft: Report
    suites: tuple[SuitePlan, ...]
    removals: tuple[Removal, ...]
    jobs: tuple[Job, ...]
    masker: Masker
    here: str
    """The folder that rerun commands start from."""


class Results(NamedTuple):
    briefs: Mapping[tuple[Role, str], Mapping[str, Result]]
    """By role and suite, and then by case. They are redacted, and hold no input or output."""
    problems: Mapping[str, Message]
    """Why a suite's baseline could not be run."""
    reused: Mapping[str, int]
    confirmations: Mapping[tuple[Role, str], Mapping[str, Confirmation]]
    untried: Mapping[str, Message]
    """Why a suite's `earlier_suite` job failed."""
    lacks: Lacking
    """It is looked for only where the baseline crashed."""
    carried: Mapping[str, Mapping[str, str]]
    """By suite and case, the commit that a result was carried over from."""
    shared: Mapping[str, Collection[str]]
    """By suite, the cases that have one result for both sides."""
    spent: Mapping[str, Spending]
    interrupted: bool
    failed_in_crowd: bool
    """A call failed while Hardgate had raised the number of concurrent calls."""
