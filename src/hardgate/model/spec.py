"""The keys of a suite and of a case. The loader, the JSON Schema, the reference page, the ratchet
and the digests all read these declarations. Each kind of target declares its own keys."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, field

from hardgate.messages import Message
from hardgate.model.keys import (
    Amount,
    Argv,
    CheckAsWritten,
    Commands,
    Count,
    Digest,
    Env,
    Label,
    Labels,
    Number,
    Positive,
    Ruling,
    Seconds,
    Spec,
    Text,
    Word,
    example,
    key,
)
from hardgate.model.limits import MEGABYTE, TRIALS
from hardgate.model.policy import DEFAULT_DIFF_ON, Explain, Ratchet

Rate = Annotated[Number | str, example(0.9)]
Checks = Annotated[Sequence[CheckAsWritten], example([{"contains": "hello"}])]
Matrix = Mapping[str, Annotated[Sequence[Word], Meta(min_length=1), example(["small", "large"])]]
CaseAsWritten = Annotated[Mapping[str, Any], Meta(extra_json_schema={"$ref": "#/$defs/CaseSpec"})]
"""Its keys are those of `CaseSpec`, beside any fields of the user's."""


def _one_of(*keys: str) -> Meta:
    return Meta(extra_json_schema={"oneOf": [{"required": [name]} for name in keys]})


class TargetSpec(Spec, frozen=True, kw_only=True):
    """The keys that every kind of target takes."""

    setup: Annotated[Commands, key("Commands to run first, in each tree under test.")] = ()
    env: Annotated[Env, key("Variables to set. `null` unsets one.")] = {}
    pass_env: Annotated[
        Sequence[Text], key("Names or globs of variables to inherit. Values are masked.")
    ] = ()
    cwd: Annotated[Text, key("The folder to run in. By default, the suite file's.")] = ""
    copy: Annotated[
        Sequence[Text], key("Globs of files to copy from the tree under test into `tmp`.")
    ] = ()
    timeout: Annotated[Seconds | str, key("Seconds for one trial or turn; 60.")] = ""
    max_output: Annotated[
        Positive, Meta(le=1024 * MEGABYTE), key("Bytes that each stream may hold; 10 MB.")
    ] = 0
    jobs: Annotated[Positive, key("The most trials at once, whatever `-j` says.")] = 0


Turns = Annotated[
    Sequence[Any] | Text,
    example('turns: "{{ messages }}"'),
    key("User messages to send one after another. Templates then read `turn` and `history`."),
]
HistoryAt = Annotated[Text, key("With `turns`, the JSONPath of what `history` keeps of an answer.")]


class Prices(Spec, frozen=True):
    input: Amount
    output: Amount


class ChatModelSpec(Spec, frozen=True, kw_only=True):
    provider: Literal["openai", "anthropic"] = "openai"
    base_url: Text = ""
    api_key_env: Text = ""
    prices: Prices | UnsetType = UNSET
    params: Mapping[str, Any] = {}
    retries: Count = 0


class JudgeSpec(ChatModelSpec, frozen=True, kw_only=True):
    name: Text = ""
    command: Argv = ()
    timeout: Seconds = 0


class RouteSpec(Spec, frozen=True):
    path: Text
    method: Text = ""
    status: int | str = ""
    headers: Mapping[str, Word] = {}
    body: Any = None
    delay: Number | str = 0


Routes = Sequence[RouteSpec | Text] | Text


class Readiness(Spec, frozen=True):
    tcp: bool = False
    http: Text = ""


class ServiceSpec(Spec, frozen=True):
    command: Argv = ()
    cwd: Text = ""
    ready: Readiness = Readiness()
    env: Env = {}
    timeout: Seconds = 0
    routes: Routes = ()


class VerifySpec(Spec, frozen=True):
    command: Argv
    files: Mapping[str, Any] = {}
    before: Commands = ()
    after: Commands = ()
    lock: Word = False
    timeout: Seconds | str = ""
    env: Env = {}


class ArtifactSpec(Spec, frozen=True):
    extract: Literal["code", "json", "none"] = "none"
    name: Text = ""
    file: Text = ""
    source: Text = field(default="", name="from")


class TableFile(Spec, frozen=True):
    """A file of cases, or of recorded outputs."""

    file: Text
    format: Text = ""
    at: Text = ""
    sheet: Label = ""
    encoding: Text = ""
    fields: Mapping[str, str | Number | None] = {}


class CaseFile(TableFile, frozen=True):
    column_names: Annotated[Sequence[Label], Meta(min_length=1)] = ()


class CatalogFile(Spec, frozen=True):
    file: Text
    at: Text = "$[*]"


class RankingSpec(Spec, frozen=True):
    results: Annotated[Text, example('results: "$.ranked[*]"')]
    relevant: Annotated[Text, example("relevant: expect")]
    k: Annotated[Positive, example("k: 4")]
    name: Text = ""
    fields: Sequence[Text] = ()
    match: Literal["id", "label", "keyword", "word"] = "id"
    catalog: CatalogFile | Sequence[Label] | Text | UnsetType = UNSET


class ClassificationSpec(Spec, frozen=True):
    label: Annotated[Text, example("label: intent")] = "label"
    predicted: Annotated[Text, example('predicted: "$.intent"')] = "output"
    classes: Sequence[Label | bool] = ()
    ignore_case: bool = False


class Bounds(Spec, frozen=True):
    min: Rate | UnsetType = UNSET
    max: Rate | UnsetType = UNSET
    max_drop: Rate | UnsetType = UNSET
    max_rise: Rate | UnsetType = UNSET
    per: Literal["category", "layer", "label"] | UnsetType = UNSET


class RequiresSpec(Spec, frozen=True):
    min_cases: Count = 0
    scenarios: Sequence[Label] = ()
    gates: Sequence[Label] = ()
    categories: Mapping[str, Count] = {}


class Pattern(Spec, frozen=True):
    matches: Text


class Repair(Spec, frozen=True):
    rounds: Annotated[Count, Meta(le=100)]


class Budget(Spec, frozen=True):
    calls: Count | UnsetType = UNSET
    cost: Amount | UnsetType = UNSET


class KnownMissSpec(Spec, frozen=True):
    reason: Text
    plan: Text = ""


FREE, ELSEWHERE, FIXED, OWN = Ruling.FREE, Ruling.ELSEWHERE, Ruling.FIXED, Ruling.OWN
SWITCH, VERSION, CASES = Ruling.MAY_SWITCH_OFF, Digest.VERSION, Digest.CASES


class CaseSpec(Spec, frozen=True, kw_only=True, forbid_unknown_fields=False):
    id: Annotated[
        Label | bool, key("Its identity across commits. By default, a digest of its inputs.", FREE)
    ] = ""
    category: Annotated[Word, key("Its row in the report's table.", OWN, VERSION)] = ""
    scenario: Annotated[Word, key("What it covers, for `requires.scenarios`.", OWN, VERSION)] = ""
    tags: Annotated[Labels, key("Labels for `--tag`.", OWN, VERSION)] = ()
    layer: Annotated[
        Label, key("The part of the system that it tests; the default for its checks.", OWN, CASES)
    ] = ""
    note: Annotated[Any, key("Prose.", FREE)] = ""
    gate: Annotated[
        Text | bool,
        key("Makes the whole case a hard gate. `true` names it after the case.", OWN, CASES),
    ] = False
    skip: Annotated[
        bool | str,
        key("`true`, or the reason.", SWITCH, CASES, rerun=True, effect=Message("ratchet.skipped")),
    ] = False
    on_demand: Annotated[
        bool,
        key(
            "Runs only when a filter, or the path of its suite, names it.",
            SWITCH,
            VERSION,
            rerun=True,
            effect=Message("ratchet.case_on_demand"),
        ),
    ] = False
    known_miss: Annotated[
        Text | KnownMissSpec | Literal[False],
        key(
            "Why it is known to fail: a reason, or `{reason, plan}`.",
            SWITCH,
            VERSION,
            effect=Message("ratchet.known_miss"),
        ),
    ] = False
    use: Annotated[
        Labels,
        key("Presets to pull in. Later ones win; `env` merges and `checks` append.", ELSEWHERE),
    ] = ()
    args: Annotated[
        Sequence[Any] | Word, key("Appended to the command.", FIXED, CASES, is_input=True)
    ] = ()
    env: Annotated[
        Env, key("Variables to set, over the target's.", FIXED, CASES, is_input=True)
    ] = {}
    stdin: Annotated[
        Any,
        key(
            "Standard input, in place of the target's. Not a template.", FIXED, CASES, is_input=True
        ),
    ] = None
    files: Annotated[
        Mapping[str, Any],
        key(
            "Files to put in `tmp`, from path to content. Not templates.",
            FIXED,
            CASES,
            is_input=True,
        ),
    ] = {}
    checks: Annotated[Checks, key("Its own checks, after the suite's.", OWN, CASES)] = ()
    verify: Annotated[
        VerifySpec | UnsetType,
        key("Replaces the suite's `verify`.", Ruling.MAY_ADD, CASES, rerun=True),
    ] = UNSET
    expected: Annotated[
        Any,
        key(
            "A mapping: fields of the JSON output. Else the whole trimmed output.", ELSEWHERE, CASES
        ),
    ] = UNSET
    forbidden_claims: Annotated[
        Labels, key("Phrases that it must not say; a hard gate.", ELSEWHERE, CASES)
    ] = ()


class SuiteSpec(Spec, frozen=True, kw_only=True):
    schema: Annotated[Text, key("For editors.", FREE)] = field(default="", name="$schema")
    name: Annotated[
        Label, key("Its identity across commits. By default, the file's stem.", FREE)
    ] = ""
    description: Annotated[str, key("Prose.", FREE)] = ""
    limitations: Annotated[Sequence[Text] | Text, key("What its figures do not show.", FREE)] = ()
    vars: Annotated[
        Mapping[str, Any],
        key(
            "Defaults for every case. A `null` must come from `--var`.",
            ELSEWHERE,
            VERSION,
            is_input=True,
        ),
    ] = {}
    matrix: Annotated[
        Matrix,
        key("Lists of values for vars. Each combination runs as a suite of its own.", ELSEWHERE),
    ] = {}
    target: Annotated[
        Mapping[str, Any],
        example("target: {command: [python3, tool.py]}"),
        key("The system under test.", OWN),
    ] = {}
    skills: Annotated[
        Sequence[Text] | Text,
        example("skills: skills/*"),
        key("Globs of the folders that hold a `SKILL.md`. Their evals become cases.", ELSEWHERE),
    ] = ()
    control: Annotated[
        bool, key("Also run each task of a skill without the skill, for `lift`.", FREE, VERSION)
    ] = False
    services: Annotated[
        Mapping[str, Annotated[ServiceSpec, _one_of("command", "routes")]],
        key(
            "Programs or mock back ends to start first, by name.",
            Ruling.MAY_ADD,
            CASES,
            is_input=True,
        ),
    ] = {}
    conditions: Annotated[
        Mapping[str, Any], key("What must be equal for runs to compare: model, tool...", ELSEWHERE)
    ] = {}
    vary: Annotated[
        Labels, key("The conditions that may differ, or `judge`.", Ruling.MAY_SHRINK, VERSION)
    ] = ()
    hidden: Annotated[
        Labels, key("Fields that the target's templates cannot read.", OWN, CASES, rerun=True)
    ] = ()
    never_print: Annotated[
        Sequence[Label | Pattern],
        key(
            "Text, or `{matches: PATTERN}`, that must not be emitted. A hard gate; always masked.",
            OWN,
            CASES,
        ),
    ] = ()
    off_limits: Annotated[
        Sequence[Text],
        key("Globs of scoring material. A case that sees it is `invalid`.", Ruling.MAY_GROW, CASES),
    ] = ()
    max_invalid: Annotated[
        Rate, key("The share of cases that may be invalid; 10%.", OWN, VERSION)
    ] = 0.1
    dimensions: Annotated[
        Mapping[str, Amount], key("The weight of each part of the score.", OWN, CASES)
    ] = {}
    checks: Annotated[Checks, key("Checks for every case.", ELSEWHERE, CASES)] = ()
    artifact: Annotated[
        ArtifactSpec | UnsetType,
        key(
            "The answer to save and freeze: `extract`, `name`, `file`, `from`.",
            FIXED,
            CASES,
            rerun=True,
        ),
    ] = UNSET
    verify: Annotated[
        VerifySpec | UnsetType,
        key(
            "A command that tries the artifact, apart from the agent.",
            Ruling.MAY_ADD,
            CASES,
            rerun=True,
        ),
    ] = UNSET
    repair: Annotated[
        Repair, key("`{rounds: N}` further tries for failed cases, counted apart.", OWN, CASES)
    ] = Repair(0)
    judge: Annotated[
        Annotated[JudgeSpec, _one_of("command", "name")] | UnsetType,
        key("Who answers `rubric` checks: a model, or a `command`.", ELSEWHERE),
    ] = UNSET
    ranking: Annotated[
        RankingSpec | Sequence[RankingSpec],
        key("How to read a ranked answer, or a list of these.", OWN, CASES),
    ] = ()
    classification: Annotated[
        ClassificationSpec | UnsetType,
        key(
            "Grades a classifier: `label` is a field of each case, and `predicted` a subject. Also "
            "`classes` and `ignore_case`.",
            OWN,
            CASES,
        ),
    ] = UNSET
    measures: Annotated[
        Mapping[str, Text],
        key("Numbers in the output to average, from name to JSONPath.", OWN, CASES),
    ] = {}
    metrics: Annotated[Sequence[Text], key("Further metrics to report.", FREE)] = ()
    thresholds: Annotated[
        Mapping[str, Annotated[Number | str | Bounds | Sequence[Bounds], example(0.9)]],
        key(
            "`METRIC: N`, or `{min, max, max_drop, max_rise, per}`, or a list of those. `N` is a "
            "`max` on latency, cost and tokens, and otherwise a `min`.",
            OWN,
            VERSION,
        ),
    ] = {}
    requires: Annotated[
        RequiresSpec,
        key(
            "What the suite must hold: `min_cases`, `scenarios`, `gates`, `categories`.",
            OWN,
            VERSION,
        ),
    ] = RequiresSpec()
    explain: Annotated[
        Explain,
        key(
            "Which differences need a change record: `nothing`, `regressions` or `differences`.",
            Ruling.MAY_RISE,
            VERSION,
        ),
    ] = "nothing"
    diff_on: Annotated[
        Labels, key("The subjects whose change counts as a changed output.", OWN, CASES)
    ] = DEFAULT_DIFF_ON
    ratchet: Annotated[
        Ratchet,
        key(
            "Which weakenings block: all (`strict`), those that hide or loosen something "
            "(`balanced`), or none (`warn`).",
            Ruling.MAY_RISE,
            VERSION,
        ),
    ] = "strict"
    guarded: Annotated[
        Sequence[Text] | Text,
        key(
            "Globs of files that belong to the suite: tests, snapshots, wrappers and data.",
            OWN,
            VERSION,
        ),
    ] = ()
    depends_on: Annotated[
        Sequence[Text] | Text,
        key(
            "Globs of the files that can change its results. Where none has changed, a check "
            "carries the baseline's results over.",
            OWN,
            VERSION,
        ),
    ] = ()
    advisory: Annotated[
        bool,
        key(
            "Report, and block only on a weakened suite.",
            SWITCH,
            VERSION,
            effect=Message("ratchet.advisory"),
        ),
    ] = False
    trials: Annotated[
        Positive, Meta(le=TRIALS), key("How often to run each case; 1.", OWN, CASES, rerun=True)
    ] = 0
    min_passes: Annotated[
        Positive, key("How many trials must pass. By default, all.", OWN, CASES)
    ] = 0
    noisy: Annotated[
        bool,
        key(
            "Equal code can give different results: flips are confirmed.",
            SWITCH,
            VERSION,
            effect=Message("ratchet.noisy"),
        ),
    ] = False
    budget: Annotated[Budget, key("Bounds those re-runs: `{calls, cost}`.", OWN, VERSION)] = (
        Budget()
    )
    on_demand: Annotated[
        bool,
        key(
            "Runs only when its path or a filter names it.",
            SWITCH,
            VERSION,
            rerun=True,
            effect=Message("ratchet.suite_on_demand"),
        ),
    ] = False
    store: Annotated[
        Literal["all", "status"], key("`status` keeps no input, output or value.", FIXED, CASES)
    ] = "all"
    presets: Annotated[
        Mapping[str, CaseAsWritten], key("Parts of cases, by name, for `use`.", ELSEWHERE, CASES)
    ] = {}
    overrides: Annotated[
        Mapping[str, CaseAsWritten], key("Additions to cases, by id or glob.", ELSEWHERE, CASES)
    ] = {}
    cases: Annotated[
        Sequence[Text | CaseAsWritten] | Text | CaseFile,
        key(
            "Cases, and paths or globs of case files, or `{file, format, at, fields, sheet, "
            "encoding, column_names}`.",
            ELSEWHERE,
            CASES,
        ),
    ] = ()
