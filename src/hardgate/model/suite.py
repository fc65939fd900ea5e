"""A suite as it was read: what to run, and how to judge it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from hardgate.model.errors import NOWHERE, Diagnostic, Location
from hardgate.model.policy import KnownMiss, Policy
from hardgate.model.values import Json

PRIVACY_GATE = "privacy"
CLAIMS_GATE = "forbidden-claims"


@dataclass(frozen=True, kw_only=True, slots=True)
class Check:
    """One subject and one predicate, with its templates rendered for one case."""

    at: str | None
    """None is the default: `output`, or the enclosing check's subject."""
    predicate: str
    argument: Json = None
    branches: tuple["Check", ...] = ()
    ignore_case: bool = False
    when: "Check | None" = None
    gate: str | None = None
    dimension: str | None = None
    weight: float = 1
    layer: str | None = None
    name: str | None = None
    place: Location = NOWHERE
    key: str = ""
    """A digest of what it demands, whatever its gate, weight or name."""
    shared: str | None = None
    """For a check of the whole suite, a digest of it before rendering."""
    source: Json = None
    """Its template, kept only where it must be rendered again for each trial."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Case:
    id: str
    place: Location
    fields: Mapping[str, Json]
    """The user's own data in this case, without the suite's vars."""
    category: str | None = None
    scenario: str | None = None
    tags: tuple[str, ...] = ()
    layer: str | None = None
    note: str | None = None
    gate: str | None = None
    skip: str | None = None
    """Why it is skipped."""
    on_demand: bool = False
    known_miss: KnownMiss | None = None
    given: Mapping[str, Json]
    """Its `args`, `env`, `stdin`, `files`, `verify` and mock `routes`, as written."""
    given_digests: Mapping[str, str]
    """What each of those means once rendered, for the ratchet."""
    answers: Mapping[str, Json]
    """Its `expected` and `forbidden_claims`, as written."""
    checks: tuple[Check, ...] = ()
    """The suite's, then its own, with `answers` and `never_print` as checks."""
    relevant: tuple[Mapping[str, float], ...] = ()
    """For each ranking of the suite, the grade of each relevant id."""
    material: Mapping[str, str]
    """The digest of each data file that it uses, by its path from the suite's folder."""
    call_digest: str = ""
    """Covers all that the case gives to the target."""
    digest: str = ""
    """Covers all that can change its result, but for the code and `target`."""


class Ranking(NamedTuple):
    name: str
    """Empty for a suite's only, unnamed ranking."""
    results: str
    relevant: str
    k: int
    match: Literal["id", "label", "keyword", "word"] = "id"
    fields: tuple[str, ...] = ()
    catalog: frozenset[str] | None = None
    place: Location = NOWHERE


class Secret(NamedTuple):
    """An entry of `never_print`."""

    text: str
    is_pattern: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class Suite:
    name: str
    path: Path
    root: Path
    """Of the tree that it was read from."""
    file: str
    lines: Mapping[str, int] = field(default_factory=dict)
    """The line of each top-level key."""
    written: Mapping[str, Json] = field(default_factory=dict)
    """Its top-level keys but `cases`, so that the ratchet can deny one that has no ruling."""
    shared_checks: frozenset[str] = frozenset()
    """A digest of each of its own checks, as written."""
    description: str = ""
    limitations: tuple[str, ...] = ()
    version: str = ""
    vars: Mapping[str, Json] = field(default_factory=dict)
    unset_vars: tuple[Diagnostic, ...] = ()
    """An on-demand suite needs its vars only when it is to run."""
    kind: str = "command"
    target: Mapping[str, Json] = field(default_factory=dict)
    """As written: its templates are rendered for each trial."""
    services: Mapping[str, Json] = field(default_factory=dict)
    artifact: Mapping[str, Json] | None = None
    verify: Mapping[str, Json] | None = None
    judge: Mapping[str, Json] | None = None
    conditions: Mapping[str, Json] = field(default_factory=dict)
    condition_names: frozenset[str] = frozenset()
    """The vars that `conditions` report."""
    hidden: frozenset[str] = frozenset()
    """Fields that the target cannot read: `hidden`, and those that hold relevant ids."""
    target_names: frozenset[str] = frozenset()
    """Names that the target's templates read."""
    used_names: frozenset[str] = frozenset()
    """Names that any template reads."""
    never_print: tuple[Secret, ...] = ()
    off_limits: tuple[str, ...] = ()
    dimensions: Mapping[str, float] = field(default_factory=dict)
    rankings: tuple[Ranking, ...] = ()
    measures: Mapping[str, str] = field(default_factory=dict)
    metrics: tuple[str, ...] = ()
    policy: Policy = field(default_factory=Policy)
    trials: int | None = None
    """None is one, or as many as were recorded."""
    min_passes: int | None = None
    repair_rounds: int = 0
    budget: Mapping[str, float] = field(default_factory=dict)
    """Bounds on the re-runs of a noisy suite: `calls` and `cost`."""
    on_demand: bool = False
    store: Literal["all", "status"] = "all"
    finds_cases: bool = False
    """The cases are whatever the recorded file holds."""
    cases: tuple[Case, ...] = ()
    files_read: frozenset[Path] = frozenset()
    reads_folders: bool = False
    """A glob or a folder of fixtures could hold other files on another commit."""
    borrow: Callable[[Path], Path] | None = None
    """Where else to find a data file that its tree lacks."""
    idle_overrides: Mapping[str, Diagnostic] = field(default_factory=dict)
    """Overrides that match none of the cases found."""

    @property
    def folder(self) -> Path:
        return self.path.parent

    def place(self, key: str) -> Location:
        return Location(self.file, self.lines.get(key, 1))
