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

    setup: Annotated[
        Commands,
        key(
            "Commands that install or build the code. They run for both the baseline and the "
            "candidate."
        ),
    ] = ()
    env: Annotated[Env, key("Environment variables to set. `null` unsets a variable.")] = {}
    pass_env: Annotated[
        Sequence[Text],
        key("Names or globs of extra environment variables to inherit. Their values are redacted."),
    ] = ()
    cwd: Annotated[
        Text,
        key("The working directory. Default: the suite file's directory, or `tmp` for an `agent`."),
    ] = ""
    copy: Annotated[
        Sequence[Text],
        key("Globs of files to copy from the code under test into the trial's `tmp` directory."),
    ] = ()
    timeout: Annotated[
        Seconds | str,
        key(
            "Seconds allowed for one trial or conversation turn. Default: 60, or 600 for an "
            "`agent` and 1,800 for a `recorded` command."
        ),
    ] = ""
    max_output: Annotated[
        Positive,
        Meta(le=1024 * MEGABYTE),
        key("The maximum bytes in each output stream. Default: 10 MiB, or 100 MiB for an `agent`."),
    ] = 0
    jobs: Annotated[
        Positive, key("The maximum number of concurrent trials, even if `-j` is higher.")
    ] = 0


Turns = Annotated[
    Sequence[Any] | Text,
    example('turns: "{{ messages }}"'),
    key(
        "The user messages of a conversation, in order. Templates can then read `turn` and "
        "`history`."
    ),
]
HistoryAt = Annotated[
    Text, key("With `turns`, a JSONPath to the part of each answer to put in `history`.")
]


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
        Label | bool,
        key("Identifies the case across commits. Default: a hash of its inputs.", FREE),
    ] = ""
    category: Annotated[
        Word, key("A group name, used in reports and by `per: category` thresholds.", OWN, VERSION)
    ] = ""
    scenario: Annotated[
        Word, key("The scenario that the case covers, for `requires.scenarios`.", OWN, VERSION)
    ] = ""
    tags: Annotated[Labels, key("Labels for selecting cases with `--tag`.", OWN, VERSION)] = ()
    layer: Annotated[
        Label,
        key(
            "The part of the system that the case tests. Its checks inherit this layer.", OWN, CASES
        ),
    ] = ""
    note: Annotated[Any, key("A free-form comment.", FREE)] = ""
    gate: Annotated[
        Text | bool,
        key(
            "Makes the whole case a hard gate with this name. `true` uses the case's id as the "
            "name.",
            OWN,
            CASES,
        ),
    ] = False
    skip: Annotated[
        bool | str,
        key(
            "Skips the case. Give `true` or a reason.",
            SWITCH,
            CASES,
            rerun=True,
            effect=Message("ratchet.skipped"),
        ),
    ] = False
    on_demand: Annotated[
        bool,
        key(
            "Runs the case only if you name its suite's file or select it with a filter.",
            SWITCH,
            VERSION,
            rerun=True,
            effect=Message("ratchet.case_on_demand"),
        ),
    ] = False
    known_miss: Annotated[
        Text | KnownMissSpec | Literal[False],
        key(
            "Marks the case as an expected failure. Give a reason, or `{reason, plan}`.",
            SWITCH,
            VERSION,
            effect=Message("ratchet.known_miss"),
        ),
    ] = False
    use: Annotated[
        Labels,
        key(
            "The `presets` to apply. Later values win, but `env` is merged and `checks` are "
            "appended.",
            ELSEWHERE,
        ),
    ] = ()
    args: Annotated[
        Sequence[Any] | Word,
        key("Arguments to append to the target's command.", FIXED, CASES, is_input=True),
    ] = ()
    env: Annotated[
        Env,
        key("Environment variables that override the target's `env`.", FIXED, CASES, is_input=True),
    ] = {}
    stdin: Annotated[
        Any,
        key(
            "Standard input that replaces the target's `stdin`. It is not a template.",
            FIXED,
            CASES,
            is_input=True,
        ),
    ] = None
    files: Annotated[
        Mapping[str, Any],
        key(
            "Files to create in the trial's `tmp` directory, as `{PATH: CONTENT}`. They are "
            "not templates.",
            FIXED,
            CASES,
            is_input=True,
        ),
    ] = {}
    checks: Annotated[
        Checks, key("Checks for this case, in addition to the suite's `checks`.", OWN, CASES)
    ] = ()
    verify: Annotated[
        VerifySpec | UnsetType,
        key("Replaces the suite's `verify` for this case.", Ruling.MAY_ADD, CASES, rerun=True),
    ] = UNSET
    expected: Annotated[
        Any,
        key(
            "The expected output. A mapping lists required fields of the JSON output. A list "
            "must equal the JSON output. Other values must equal the trimmed text.",
            ELSEWHERE,
            CASES,
        ),
    ] = UNSET
    forbidden_claims: Annotated[
        Labels,
        key("Phrases that the output must not contain. This is a hard gate.", ELSEWHERE, CASES),
    ] = ()


class SuiteSpec(Spec, frozen=True, kw_only=True):
    schema: Annotated[
        Text, key("The path or URL of the JSON Schema, for editors. Hardgate ignores it.", FREE)
    ] = field(default="", name="$schema")
    name: Annotated[
        Label,
        key(
            "Identifies the suite across commits. Default: the file name without `.eval.yml`.", FREE
        ),
    ] = ""
    description: Annotated[str, key("A description of the suite, shown in reports.", FREE)] = ""
    limitations: Annotated[
        Sequence[Text] | Text,
        key("Caveats about what the suite does not measure, shown in reports.", FREE),
    ] = ()
    vars: Annotated[
        Mapping[str, Any],
        key(
            "Default fields for every case. A `null` value must be supplied with `--var`.",
            ELSEWHERE,
            VERSION,
            is_input=True,
        ),
    ] = {}
    matrix: Annotated[
        Matrix,
        key("Lists of values for vars. Each combination runs as a separate suite.", ELSEWHERE),
    ] = {}
    target: Annotated[
        Mapping[str, Any],
        example("target: {command: [python3, tool.py]}"),
        key("The system under test.", OWN),
    ] = {}
    skills: Annotated[
        Sequence[Text] | Text,
        example("skills: skills/*"),
        key(
            "Globs of directories that contain a `SKILL.md`. The skills' evals become cases.",
            ELSEWHERE,
        ),
    ] = ()
    control: Annotated[
        bool,
        key("Also runs each skill's tasks without the skill, to measure `lift`.", FREE, VERSION),
    ] = False
    services: Annotated[
        Mapping[str, Annotated[ServiceSpec, _one_of("command", "routes")]],
        key(
            "Named programs or mock back ends that the target can call.",
            Ruling.MAY_ADD,
            CASES,
            is_input=True,
        ),
    ] = {}
    conditions: Annotated[
        Mapping[str, Any],
        key(
            "Named values, such as the model, that must match for two runs to be comparable.",
            ELSEWHERE,
        ),
    ] = {}
    vary: Annotated[
        Labels,
        key(
            "The names of `conditions` that may differ between compared runs. `judge` is also "
            "accepted.",
            Ruling.MAY_SHRINK,
            VERSION,
        ),
    ] = ()
    hidden: Annotated[
        Labels,
        key(
            "Case fields that the target's templates cannot read, such as answers.",
            OWN,
            CASES,
            rerun=True,
        ),
    ] = ()
    never_print: Annotated[
        Sequence[Label | Pattern],
        key(
            "Secrets that the target must not emit, as text or `{matches: PATTERN}`. This is a "
            "hard gate, and matches are redacted.",
            OWN,
            CASES,
        ),
    ] = ()
    off_limits: Annotated[
        Sequence[Text],
        key(
            "Globs of files that an agent must not see, such as answers. If it sees one, the "
            "case is `invalid`.",
            Ruling.MAY_GROW,
            CASES,
        ),
    ] = ()
    max_invalid: Annotated[
        Rate,
        key(
            "The share of cases that may be `invalid` before the suite blocks. Default: 10%.",
            OWN,
            VERSION,
        ),
    ] = 0.1
    dimensions: Annotated[
        Mapping[str, Amount],
        key("The named parts of a case's score, as `{NAME: WEIGHT}`.", OWN, CASES),
    ] = {}
    checks: Annotated[Checks, key("Checks that apply to every case.", ELSEWHERE, CASES)] = ()
    artifact: Annotated[
        ArtifactSpec | UnsetType,
        key(
            "How to extract and save an agent's answer before it is verified: `extract`, "
            "`name`, `file`, `from`.",
            FIXED,
            CASES,
            rerun=True,
        ),
    ] = UNSET
    verify: Annotated[
        VerifySpec | UnsetType,
        key(
            "A command that tests the saved `artifact` in a separate directory.",
            Ruling.MAY_ADD,
            CASES,
            rerun=True,
        ),
    ] = UNSET
    repair: Annotated[
        Repair,
        key(
            "`{rounds: N}` retries failed cases with feedback. The results are reported "
            "separately.",
            OWN,
            CASES,
        ),
    ] = Repair(0)
    judge: Annotated[
        Annotated[JudgeSpec, _one_of("command", "name")] | UnsetType,
        key("The model or `command` that grades `rubric` checks.", ELSEWHERE),
    ] = UNSET
    ranking: Annotated[
        RankingSpec | Sequence[RankingSpec],
        key(
            "How to grade a ranked list of results. Give a list to grade several rankings.",
            OWN,
            CASES,
        ),
    ] = ()
    classification: Annotated[
        ClassificationSpec | UnsetType,
        key(
            "Grades a classifier. `label` names the case field with the true class, and "
            "`predicted` is the subject with the prediction. Also accepts `classes` and "
            "`ignore_case`.",
            OWN,
            CASES,
        ),
    ] = UNSET
    measures: Annotated[
        Mapping[str, Text],
        key(
            "Custom metrics, as `{NAME: SUBJECT}`. Each is the mean of a numeric subject, such "
            "as a JSONPath.",
            OWN,
            CASES,
        ),
    ] = {}
    metrics: Annotated[Sequence[Text], key("Extra metrics to show in reports.", FREE)] = ()
    thresholds: Annotated[
        Mapping[str, Annotated[Number | str | Bounds | Sequence[Bounds], example(0.9)]],
        key(
            "Limits on metrics, as `METRIC: {min, max, max_drop, max_rise, per}` or a list of "
            "those. `METRIC: N` sets `max` for latency, cost and tokens, and `min` for other "
            "metrics.",
            OWN,
            VERSION,
        ),
    ] = {}
    requires: Annotated[
        RequiresSpec,
        key(
            "The coverage that the suite must have: `min_cases`, `scenarios`, `gates`, "
            "`categories`.",
            OWN,
            VERSION,
        ),
    ] = RequiresSpec()
    explain: Annotated[
        Explain,
        key(
            "Which differences from the baseline need a change record: `nothing` (the "
            "default), `regressions` or `differences`.",
            Ruling.MAY_RISE,
            VERSION,
        ),
    ] = "nothing"
    diff_on: Annotated[
        Labels,
        key(
            "The subjects that are compared to detect a changed output. Default: `output`, "
            "`exit_code` and `status`.",
            OWN,
            CASES,
        ),
    ] = DEFAULT_DIFF_ON
    ratchet: Annotated[
        Ratchet,
        key(
            "Which edits that weaken the suite block: all (`strict`, the default), those that "
            "hide a failure or loosen a rule (`balanced`), or none (`warn`).",
            Ruling.MAY_RISE,
            VERSION,
        ),
    ] = "strict"
    guarded: Annotated[
        Sequence[Text] | Text,
        key(
            "Globs of files that the ratchet treats as part of the suite, such as tests and "
            "snapshots.",
            OWN,
            VERSION,
        ),
    ] = ()
    depends_on: Annotated[
        Sequence[Text] | Text,
        key(
            "Globs of the files that can affect the results. If none has changed, `check` "
            "reuses the baseline's results.",
            OWN,
            VERSION,
        ),
    ] = ()
    advisory: Annotated[
        bool,
        key(
            "Reports failures without blocking. Weakening the suite still blocks.",
            SWITCH,
            VERSION,
            effect=Message("ratchet.advisory"),
        ),
    ] = False
    trials: Annotated[
        Positive,
        Meta(le=TRIALS),
        key("How many times to run each case. Default: 1.", OWN, CASES, rerun=True),
    ] = 0
    min_passes: Annotated[
        Positive, key("How many trials must pass for the case to pass. Default: all.", OWN, CASES)
    ] = 0
    noisy: Annotated[
        bool,
        key(
            "Marks the target as nondeterministic. A case that newly fails is re-run to "
            "confirm the regression.",
            SWITCH,
            VERSION,
            effect=Message("ratchet.noisy"),
        ),
    ] = False
    budget: Annotated[
        Budget, key("Limits the re-runs of a `noisy` suite: `{calls, cost}`.", OWN, VERSION)
    ] = Budget()
    on_demand: Annotated[
        bool,
        key(
            "Runs the suite only if you name its file or select its cases with a filter.",
            SWITCH,
            VERSION,
            rerun=True,
            effect=Message("ratchet.suite_on_demand"),
        ),
    ] = False
    store: Annotated[
        Literal["all", "status"],
        key(
            "What to store: `all` (the default), or `status` to omit inputs, outputs and "
            "actual values.",
            FIXED,
            CASES,
        ),
    ] = "all"
    presets: Annotated[
        Mapping[str, CaseAsWritten],
        key("Named groups of case keys, which a case applies with `use`.", ELSEWHERE, CASES),
    ] = {}
    overrides: Annotated[
        Mapping[str, CaseAsWritten],
        key("Keys to add to cases, by id or by a pattern with `*`.", ELSEWHERE, CASES),
    ] = {}
    cases: Annotated[
        Sequence[Text | CaseAsWritten] | Text | CaseFile,
        key(
            "A list of cases and case files. A file is a path, a glob or `{file, format, at, "
            "fields, sheet, encoding, column_names}`.",
            ELSEWHERE,
            CASES,
        ),
    ] = ()
