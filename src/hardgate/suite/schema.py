"""The keys of a suite: one definition for the reader, for editors and for the reference page."""

from hardgate.grading.checks import MODIFIERS
from hardgate.grading.predicates import PREDICATES
from hardgate.model.limits import MEGABYTE, TRIALS
from hardgate.model.values import Json


def _mapping(required: tuple[str, ...] = (), /, **properties: Json) -> dict[str, Json]:
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {**schema, "required": list(required)} if required else schema


def _list(items: Json) -> dict[str, Json]:
    return {"type": "array", "items": items}


def _named(values: Json) -> dict[str, Json]:
    return {"type": "object", "additionalProperties": values}


def _either(*options: Json) -> dict[str, Json]:
    return {"anyOf": list(options)}


def _doc(description: str, schema: Json) -> dict[str, Json]:
    return {**schema, "description": description}


TEXT = {"type": "string", "minLength": 1}
LABEL = {"type": ["string", "number"], "minLength": 1}
FLAG = {"type": "boolean"}
COUNT = {"type": "integer", "minimum": 0}
POSITIVE = {"type": "integer", "minimum": 1}
AMOUNT = {"type": "number", "minimum": 0}
SECONDS = {"type": "number", "exclusiveMinimum": 0, "maximum": 86400 * 7}
TEMPLATED_SECONDS = {**SECONDS, "type": ["number", "string"]}
WORD = {"type": ["string", "number", "boolean"]}
ARGV = {**_list(WORD), "minItems": 1, "examples": [["python3", "tool.py", "{{ input }}"]]}
COMMANDS = {**_list(_either(WORD, ARGV)), "examples": [[["npm", "ci"]]]}
ENV = _named({"type": ["string", "number", "boolean", "null"]})
CHECKS = {**_list({"$ref": "#/$defs/check"}), "examples": [[{"contains": "hello"}]]}
LABELS = _either(_list(LABEL), LABEL)
TABLE = {
    "file": TEXT,
    "format": TEXT,
    "at": TEXT,
    "sheet": LABEL,
    "encoding": TEXT,
    "fields": _named({"type": ["string", "number", "null"]}),
}
_MODEL = {
    "provider": {"enum": ["openai", "anthropic"]},
    "name": TEXT,
    "base_url": TEXT,
    "api_key_env": TEXT,
    "prices": _mapping(("input", "output"), input=AMOUNT, output=AMOUNT),
    "params": {"type": "object"},
    "retries": COUNT,
}
_ROUTE = _mapping(
    ("path",),
    path=TEXT,
    method=TEXT,
    status={"type": ["integer", "string"]},
    headers=_named(WORD),
    body={},
    delay={"type": ["number", "string"]},
)
ROUTES = _either(_list(_either(_ROUTE, TEXT)), TEXT)
_RATE = {"type": ["number", "string"], "examples": [0.9]}
_BOUNDS = _mapping(
    min=_RATE, max=_RATE, max_drop=_RATE, max_rise=_RATE, per={"enum": ["category", "layer"]}
)
_RANKING = _mapping(
    ("results", "relevant", "k"),
    name=TEXT,
    results={**TEXT, "examples": ['results: "$.ranked[*]"']},
    fields=_list(TEXT),
    relevant={**TEXT, "examples": ["relevant: expect"]},
    k={**POSITIVE, "examples": ["k: 4"]},
    match={"enum": ["id", "label", "keyword", "word"]},
    catalog=_either(_mapping(("file",), file=TEXT, at=TEXT), _list(LABEL), TEXT),
)
VERIFY = _mapping(
    ("command",),
    command=ARGV,
    files=_named({}),
    before=COMMANDS,
    after=COMMANDS,
    lock=WORD,
    timeout=TEMPLATED_SECONDS,
    env=ENV,
)

KINDS: dict[str, Json] = {
    "command": _doc("A fresh process for every trial, run without a shell.", _either(ARGV, TEXT)),
    "worker": _doc("Long-lived processes that read and write one JSON line a case.", ARGV),
    "python": _doc("`module:function`, called with `input` in your own interpreter.", TEXT),
    "http": _doc(
        "A request: `url`, `method`, `headers`, `body`, `retries`.",
        _mapping(
            ("url",),
            url=TEXT,
            method=TEXT,
            headers=_named(_either(WORD, _mapping(("env",), env=TEXT, prefix=TEXT))),
            body={},
            retries=COUNT,
        ),
    ),
    "model": _doc(
        "A chat model: `provider`, `name`, `base_url`, `prompt`, `system`, `prices` and more.",
        _mapping(
            ("name", "prompt"),
            **_MODEL,
            prompt={"type": ["string", "array"]},
            system=TEXT,
        ),
    ),
    "recorded": _doc(
        "Outputs that something else made: `file`, `format`, `fields`, `command`.",
        _either(_mapping(("file",), **TABLE, command=ARGV), TEXT),
    ),
}
TARGET: dict[str, Json] = {
    **KINDS,
    "input": _doc("What a `worker` or `python` target gets: a template, or a mapping of them.", {}),
    "interpreter": _doc("The Python of a `python` target. By default, the one on PATH.", TEXT),
    "setup": _doc("Commands to run once in each tree under test.", COMMANDS),
    "stdin": _doc("Standard input. By default there is none.", {}),
    "env": _doc("Variables to set. `null` unsets one.", ENV),
    "pass_env": _doc("Names or globs of variables to inherit. Values are masked.", _list(TEXT)),
    "cwd": _doc("The folder to run in. By default, the suite file's.", TEXT),
    "copy": _doc("Globs of files to copy from the tree under test into `tmp`.", _list(TEXT)),
    "timeout": _doc("Seconds for one trial; 60.", TEMPLATED_SECONDS),
    "startup": _doc("Seconds for a `worker` or `python` target to get ready.", SECONDS),
    "max_output": _doc(
        "Bytes that each stream may hold; 10 MB.", {**POSITIVE, "maximum": 1024 * MEGABYTE}
    ),
    "jobs": _doc("The most trials at once, whatever `-j` says.", POSITIVE),
    "trace": _doc("The trace format on stdout.", {"enum": ["claude-code", "codex", "openai"]}),
}

CASE: dict[str, Json] = {
    "id": _doc(
        "Its identity across commits. By default, a digest of its inputs.", {**WORD, "minLength": 1}
    ),
    "category": _doc("Its row in the report's table.", WORD),
    "scenario": _doc("What it covers, for `requires.scenarios`.", WORD),
    "tags": _doc("Labels for `--tag`.", LABELS),
    "layer": _doc("The part of the system that it tests; the default for its checks.", LABEL),
    "note": _doc("Prose.", {}),
    "gate": _doc(
        "Makes the whole case a hard gate. `true` names it after the case.", MODIFIERS["gate"]
    ),
    "skip": _doc("`true`, or the reason.", {"type": ["boolean", "string"]}),
    "on_demand": _doc("Runs only when a filter, or the path of its suite, names it.", FLAG),
    "known_miss": _doc(
        "Why it is known to fail: a reason, or `{reason, plan}`.",
        _either(TEXT, _mapping(("reason",), reason=TEXT, plan=TEXT), {"enum": [False]}),
    ),
    "use": _doc("Presets to pull in. Later ones win; `env` merges and `checks` append.", LABELS),
    "args": _doc("Appended to the command.", _either(_list({}), WORD)),
    "env": _doc("Variables to set, over the target's.", ENV),
    "stdin": _doc("Standard input, in place of the target's. Not a template.", {}),
    "files": _doc("Files to put in `tmp`, from path to content. Not templates.", _named({})),
    "checks": _doc("Its own checks, after the suite's.", CHECKS),
    "verify": _doc("Replaces the suite's `verify`.", VERIFY),
    "expected": _doc("A mapping: fields of the JSON output. Else the whole trimmed output.", {}),
    "forbidden_claims": _doc("Phrases that it must not say; a hard gate.", LABELS),
}
CASE_FILE = _mapping(("file",), **TABLE)
_CASE = {"$ref": "#/$defs/case"}

SUITE: dict[str, Json] = {
    "$schema": _doc("For editors.", TEXT),
    "name": _doc("Its identity across commits. By default, the file's stem.", LABEL),
    "description": _doc("Prose.", {"type": "string"}),
    "limitations": _doc("What its figures do not show.", _either(_list(TEXT), TEXT)),
    "vars": _doc("Defaults for every case. A `null` must come from `--var`.", {"type": "object"}),
    "target": _doc(
        "The system under test.",
        {**_mapping(**TARGET), "examples": ["target: {command: [python3, tool.py]}"]},
    ),
    "services": _doc(
        "Programs or mock back ends to start first, by name.",
        _named(
            _mapping(
                command=ARGV,
                cwd=TEXT,
                ready=_mapping(tcp=FLAG, http=TEXT),
                env=ENV,
                timeout=SECONDS,
                routes=ROUTES,
            )
        ),
    ),
    "conditions": _doc(
        "What must be equal for runs to compare: model, tool...", {"type": "object"}
    ),
    "vary": _doc("The conditions that may differ, or `judge`.", LABELS),
    "hidden": _doc("Fields that the target's templates cannot read.", LABELS),
    "never_print": _doc(
        "Text, or `{matches: PATTERN}`, that no stream may hold. A hard gate; always masked.",
        _list(_either(LABEL, _mapping(("matches",), matches=TEXT))),
    ),
    "off_limits": _doc("Globs of scoring material. A case that sees it is `invalid`.", _list(TEXT)),
    "max_invalid": _doc("The share of cases that may be invalid; 10%.", _RATE),
    "dimensions": _doc("The weight of each part of the score.", _named(AMOUNT)),
    "checks": _doc("Checks for every case.", CHECKS),
    "artifact": _doc(
        "The answer to save and freeze: `extract`, `name`, `file`, `from`.",
        _mapping(
            extract={"enum": ["code", "json", "none"]}, name=TEXT, file=TEXT, **{"from": TEXT}
        ),
    ),
    "verify": _doc("A command that tries the artifact, apart from the agent.", VERIFY),
    "repair": _doc(
        "`{rounds: N}` further tries for failed cases, counted apart.",
        _mapping(("rounds",), rounds={**COUNT, "maximum": 100}),
    ),
    "judge": _doc(
        "Who answers `rubric` checks: a model, or a `command`.",
        _mapping(**_MODEL, command=ARGV, timeout=SECONDS),
    ),
    "ranking": _doc(
        "How to read a ranked answer, or a list of these.", _either(_RANKING, _list(_RANKING))
    ),
    "measures": _doc("Numbers in the output to average, from name to JSONPath.", _named(TEXT)),
    "metrics": _doc("Further metrics to report.", _list(TEXT)),
    "thresholds": _doc(
        "`METRIC: MIN`, or `{min, max, max_drop, max_rise, per}`, or a list of those.",
        _named(_either(_RATE, _BOUNDS, _list(_BOUNDS))),
    ),
    "requires": _doc(
        "What the suite must hold: `min_cases`, `scenarios`, `gates`, `categories`.",
        _mapping(
            min_cases=COUNT, scenarios=_list(LABEL), gates=_list(LABEL), categories=_named(COUNT)
        ),
    ),
    "explain": _doc(
        "Which differences need a change record: `nothing`, `regressions` or `differences`.",
        {"enum": ["nothing", "regressions", "differences"]},
    ),
    "diff_on": _doc("The subjects whose change counts as a changed output.", LABELS),
    "advisory": _doc("Report, and block only on a weakened suite.", FLAG),
    "trials": _doc("How often to run each case; 1.", {**POSITIVE, "maximum": TRIALS}),
    "min_passes": _doc("How many trials must pass. By default, all.", POSITIVE),
    "noisy": _doc("Equal code can give different results: flips are confirmed.", FLAG),
    "budget": _doc("Bounds those re-runs: `{calls, cost}`.", _mapping(calls=COUNT, cost=AMOUNT)),
    "on_demand": _doc("Runs only when its path or a filter names it.", FLAG),
    "store": _doc("`status` keeps no input, output or value.", {"enum": ["all", "status"]}),
    "presets": _doc("Parts of cases, by name, for `use`.", _named({**_CASE, "type": "object"})),
    "overrides": _doc("Additions to cases, by id or glob.", _named({**_CASE, "type": "object"})),
    "cases": _doc(
        "Cases, and paths or globs of case files, or `{file, format, at, fields, sheet, "
        "encoding}`.",
        _either(_list(_either(TEXT, {**_CASE, "type": "object"})), TEXT, CASE_FILE),
    ),
}


def _or_template(schema: Json) -> Json:
    """A check's argument is held to its shape only once it is rendered."""
    if "properties" in schema:
        schema = {
            **schema,
            "properties": {k: _or_template(s) for k, s in schema["properties"].items()},
        }
    if "items" in schema:
        schema = {**schema, "items": _or_template(schema["items"])}
    return _either(schema, {"type": "string", "pattern": r"\{[{%]"})


def suite_schema() -> Json:
    """The JSON Schema of a suite file."""
    predicates = {n: _doc(p.meaning, _or_template(p.argument)) for n, p in PREDICATES.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Hardgate suite",
        **_mapping(("target",), **SUITE),
        "$defs": {
            "check": _mapping(**MODIFIERS, **predicates),
            "case": {"type": "object", "properties": CASE},
        },
    }
