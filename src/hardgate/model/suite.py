"""A suite as it was read: what to run, and how to judge it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from hardgate.messages import Message
from hardgate.model.errors import NOWHERE, Diagnostic, Location
from hardgate.model.keys import keys_of
from hardgate.model.located import place_at
from hardgate.model.policy import KnownMiss, Policy
from hardgate.model.scores import Definition
from hardgate.model.skills import Skill, SkillCase
from hardgate.model.spec import SuiteSpec, TargetSpec
from hardgate.model.values import Json, WrittenWord

SUFFIXES = (".eval.yml", ".eval.yaml")
PRIVACY_GATE = "privacy"
CLAIMS_GATE = "forbidden-claims"


class Check(Struct, frozen=True, kw_only=True):
    """One subject and one predicate, with its templates rendered for one case."""

    at: str | None
    """None is the default: `output`, or the enclosing check's subject."""
    predicate: str
    argument: Json = None
    branches: tuple["Check", ...] = ()
    ignore_case: bool = False
    extract: str = ""
    """The pattern that picks a part of the subject: its own, or the enclosing check's."""
    is_plugin: bool = False
    """A plug-in answers it, even if a built-in predicate has the same name."""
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
    files: tuple[str, ...] = ()
    """For a script, the digests of the files that its command names."""
    written: Json = None
    """Before rendering. None for a check that a key such as `expected` stands for."""
    source: Json = None
    """Its template, kept only where it must be rendered again for each trial."""


class Case(Struct, frozen=True, kw_only=True):
    id: str
    place: Location
    fields: Mapping[str, Json]
    """The user's own data in this case, without the suite's vars."""
    words: Mapping[str, WrittenWord] = field(default_factory=dict)
    """Those of its `fields` and `answers` that are spelled like `TRUE`, for its templates."""
    spelled: frozenset[str] = frozenset()
    """Those of the `words` that a program gets as text, so that their spelling counts."""
    category: str | None = None
    scenario: str | None = None
    tags: tuple[str, ...] = ()
    layer: str | None = None
    note: str | None = None
    gate: str | None = None
    skip: bool | str = False
    """True, or the reason."""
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
    label: str | None = None
    """Its class, in a suite that has a `classification`."""
    data_files: Mapping[str, str]
    """The digest of each data file that it uses, by its path from the suite's folder."""
    call_digest: str = ""
    """Covers all that the case gives to the target."""
    digest: str = ""
    """Covers all that can change its result, but for the code and `target`."""
    turns: tuple[str, ...] = ()
    """What its own suite's `target.turns` makes of it."""
    skill: SkillCase | None = None
    """For a case that a skill's evals gave."""
    definition: Definition | None = None
    """For a sample of another tool's log. It is no part of `digest`, as that tool applies it."""
    former_id: str | None = None
    """A baseline's case takes the id that the candidate gives it. This is its own."""
    former_suite: str | None = None
    """Likewise for one that moved, or whose suite was renamed."""

    @property
    def own_id(self) -> str:
        """What its templates, scripts and reviews know it by."""
        return self.former_id or self.id

    @property
    def skill_layer(self) -> str | None:
        """Unlike `layer`, no override changes it."""
        return self.skill.layer if self.skill else None

    @property
    def has_answer(self) -> bool:
        """A lint or a trigger query has none, so the suite's checks and `verify` leave it alone."""
        return self.skill_layer in (None, "task")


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


Settings = Mapping[str, Json]
"""A suite's `target`, as written or once rendered."""


class TargetKind(Struct, frozen=True, kw_only=True):
    """All that differs between kinds of target. Nothing else branches on the kind."""

    name: str
    spec: type[TargetSpec]
    open: Callable[..., Any]
    """Takes the run's `Processes`, and gives a `Target`. For a kind that `is_recorded` it also
    takes the call that makes the recording, and gives a `Recording`."""
    is_recorded: bool = False
    """Something else ran the code, so no case can be run again or with another input."""
    runs_code: bool = True
    """False where it reaches the tree only through `source`, `setup` or a service."""
    is_remote: Callable[[Settings], bool] = lambda _: False
    """Its calls only wait on a server, and slow down at a 429, so many may be open at once."""
    gets_id: bool = True
    """False where the system learns a case's id only from a template."""
    prepare: Callable[[Settings], Settings] = lambda settings: settings
    """Refuses what the types cannot, and writes short forms out."""
    argv: Callable[[Settings, Mapping[str, str], Sequence[str]], Json] = lambda *_: None
    """The words of its program, from its settings, its environment and the case's `args`."""
    scripts: Callable[[Settings], Sequence[str]] = lambda _: ()
    """The files beside the suite that it runs, other than those in `argv`."""
    keeps_history: Callable[[Settings], bool] = lambda _: False
    """It sends a conversation's earlier turns by itself, so its calls must hold them."""
    request_key: str = "input"
    """The key that reports show as the request."""
    metrics: tuple[str, ...] = ()
    """Those that its suites report without being asked."""
    refused_keys: tuple[str, ...] = ("args", "stdin")
    """Keys of a case that it would ignore."""
    label: Callable[[Settings, Callable[[Json], str]], str | None] = lambda *_: None
    """The agent or model that it names. The function gives a setting's text, or its var's."""
    chat_model: Callable[[Settings], Settings | None] = lambda _: None
    """The model that it calls, whose API key must be masked."""
    is_test_report: Callable[[Settings], bool] = lambda _: False
    """Each case is a test, which must have passed."""
    is_eval_log: Callable[[Settings], bool] = lambda _: False
    """Each case is a sample that another tool has defined and scored."""
    skills_folder: Callable[[Settings], str | None] | None = None
    """For a kind that can run an agent: where in `tmp` that looks for a project's skills. It gives
    None where these settings run no agent."""
    weakenings: "Callable[[Suite, Suite], Iterable[tuple[Message, Json]]]" = lambda *_: ()
    """Edits of how its results are read or measured, each with the value that a record accepts.
    It is asked of the older suite's kind."""


class SuiteTarget(NamedTuple):
    kind: TargetKind
    settings: Settings
    """As written: its templates are rendered for each trial."""
    names: frozenset[str] = frozenset()
    """Those that its templates and the mocks' routes read."""

    def has(self, key: str) -> bool:
        """Not where the key is the name of a plug-in."""
        return key in self.settings and key in keys_of(self.kind.spec)

    @property
    def converses(self) -> bool:
        return self.has("turns")

    def calls_for(self, case: Case) -> int:
        """In one trial."""
        return max(len(case.turns), 1) if self.converses else 1


class Reads(NamedTuple):
    """What a suite depends on beyond its own text."""

    names: frozenset[str] = frozenset()
    """Those that any template reads."""
    condition_names: frozenset[str] = frozenset()
    """The vars that `conditions` report."""
    files: frozenset[Path] = frozenset()
    sources: frozenset[Path] = frozenset()
    """The files under test that `source` reads."""
    folders: bool = False
    """A glob or a folder of fixtures could hold other files on another commit."""
    doubts: Mapping[Location, Message] = {}
    borrow: Callable[[Path], Path] | None = None
    """Where else to find a data file that its tree lacks."""


class Suite(Struct, frozen=True, kw_only=True):
    name: str
    path: Path
    root: Path
    """Of the tree that it was read from."""
    file: str
    written: Mapping[str, Json]
    """The document, for its lines and for the parts that are rendered or digested as written."""
    spec: SuiteSpec
    target: SuiteTarget
    reads: Reads = field(default_factory=Reads)
    # The keys whose meaning takes more than their type.
    vars: Mapping[str, Json]
    conditions: Mapping[str, Json] = field(default_factory=dict)
    judge: Mapping[str, Json] | None = None
    hidden: frozenset[str]
    """Fields that the target cannot read: `hidden`, and those that hold relevant ids or labels."""
    never_print: tuple[Secret, ...]
    rankings: tuple[Ranking, ...]
    metrics: tuple[str, ...]
    policy: Policy
    cases: tuple[Case, ...] = ()
    skills: tuple[Skill, ...] = ()
    arm: Mapping[str, Json] = field(default_factory=dict)
    """Its values of the vars of `matrix`. They end its name."""
    family: str = ""
    """Its name without them."""
    version: str = ""
    # A baseline's suite takes the names that the candidate uses. These map its own to them.
    renamed_fields: Mapping[str, str] = field(default_factory=dict)
    """Its cases hold each under both names."""
    renamed_gates: Mapping[str, str] = field(default_factory=dict)
    former_name: str | None = None
    # Mistakes that count only in some runs.
    unset_vars: tuple[Diagnostic, ...] = ()
    """An on-demand suite needs its vars only when it is to run."""
    idle_overrides: Mapping[str, Diagnostic] = field(default_factory=dict)
    """Overrides that match none of the cases found."""

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def finds_cases(self) -> bool:
        """The cases are whatever its recording holds."""
        return self.target.kind.is_recorded and "cases" not in self.written

    @property
    def is_test_report(self) -> bool:
        return self.target.kind.is_test_report(self.target.settings)

    @property
    def is_eval_log(self) -> bool:
        return self.target.kind.is_eval_log(self.target.settings)

    @property
    def is_fixed_recording(self) -> bool:
        """No command makes its recording, so there is nothing to run again."""
        kind, settings, _ = self.target
        return kind.is_recorded and not kind.argv(settings, {}, ())

    @property
    def answer_subjects(self) -> list[str]:
        """Those that its rankings and its classification read."""
        spec = self.spec.classification
        return [*(each.results for each in self.rankings), *([spec.predicted] if spec else [])]

    @property
    def services(self) -> Mapping[str, Json]:
        return self.written["services"] if self.spec.services else {}

    def place(self, *keys: str | int) -> Location:
        return place_at(self.written, keys, Location(self.file, 1))


def under_stricter_store(suite: Suite, other: Suite) -> Suite:
    """Until a change to `store` is merged, the stricter side's holds for both."""
    if other.spec.store == "all":
        return suite
    return replace(suite, spec=msgspec.structs.replace(suite.spec, store=other.spec.store))
