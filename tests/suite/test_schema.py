"""The published schema and the loader agree on structure. Meaning is the loader's alone."""

import json

import jsonschema
import pytest

from hardgate.formats.documents import load_document
from hardgate.grading.checks import Modifiers
from hardgate.grading.predicates import PREDICATES
from hardgate.model.errors import InputError
from hardgate.model.keys import keys_of
from hardgate.model.spec import CaseFile, CaseSpec, SuiteSpec
from hardgate.suite.loader import load_suite
from hardgate.suite.schema import suite_schema
from hardgate.targets.kinds import KINDS
from support.project import REPOSITORY

SCHEMA = suite_schema()
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
EXAMPLES = sorted((REPOSITORY / "fixtures").rglob("*.eval.yml"))
CASE = {"prompt": "p", "id": "a", "expected": "", "want": ["x"]}
GOOD = {"target": {"command": ["true"]}, "cases": [CASE]}
RANKING = {"results": "$[*]", "relevant": "want", "k": 1}
TARGETS = {
    "mcp": {"command": ["true"], "tool": "a"},
    "agent": "codex",
    "command": ["true"],
    "worker": ["true"],
    "python": "tool:main",
    "http": {"url": "http://localhost/"},
    "model": {"name": "m", "prompt": "p"},
    "recorded": {"file": "outputs.jsonl"},
}
VALUES = [None, True, 0, 2.0, -0.5, "", "x", [], ["x"], [1], [{}], {}, {"x": "x"}, {"x": {}}]
# Mistakes that take more than a value's shape to see. Any other must be the schema's too.
MEANING = {
    *("formats.idle_option", "formats.no_case_format", "formats.no_recording_format"),
    *("formats.recording_suffix", "formats.unknown_encoding", "templates.no_file"),
    *("grading.unknown_subject", "jsonpath.invalid", "suite.no_metric", "suite.out_of_range"),
    *("suite.no_column", "suite.no_dimension", "suite.no_preset", "suite.idle_override"),
    *("classes.no_label", "classes.unlisted"),
    *("suite.not_in_catalog", "suite.nothing_relevant", "suite.min_passes_above_trials"),
    *("suite.noisy_needs_threshold", "suite.unchecked_case", "suite.expects_no_field"),
    *("skills.own_agent", "skill_files.no_match", "skills.needs_skills", "agent_target.own_folder"),
    *("streams.end_alone", "turns.history_at_alone", "turns.no_prompt", "turns.no_list"),
    *("turns.unread", "turns.empty", "turns.null", "eval_log.idle_scores"),
}


def suite(**keys):
    return GOOD | keys


def case(**keys):
    return suite(cases=[CASE | keys])


def check(**keys):
    return suite(checks=[keys], judge={"command": ["true"]}, vars={"n": 1, "yes": True})


def target(kind, **keys):
    return suite(target={kind: TARGETS[kind]} | keys)


def service(**keys):
    return suite(services={"s": keys})


# By the name of each type of mapping in the schema: sound keys, and a suite that holds them.
MAPPINGS = {
    "SuiteSpec": (GOOD, lambda keys: keys),
    "CaseSpec": (CASE, lambda keys: suite(cases=[keys])),
    "KnownMissSpec": ({"reason": "r"}, lambda keys: case(known_miss=keys)),
    "CaseFile": ({"file": "cases.jsonl"}, lambda keys: suite(cases=keys)),
    "JudgeSpec": ({"name": "m"}, lambda keys: suite(judge=keys)),
    "Prices": ({"input": 1, "output": 1}, lambda keys: suite(judge={"name": "m", "prices": keys})),
    "ServiceSpec": ({"command": ["true"]}, lambda keys: service(**keys)),
    "Readiness": ({}, lambda keys: service(command=["true"], ready=keys)),
    "RouteSpec": ({"path": "/"}, lambda keys: service(routes=[keys])),
    "VerifySpec": ({"command": ["true"]}, lambda keys: suite(verify=keys)),
    "ArtifactSpec": ({}, lambda keys: suite(artifact=keys)),
    "RankingSpec": (RANKING, lambda keys: suite(ranking=keys)),
    "ClassificationSpec": ({"label": "prompt"}, lambda keys: suite(classification=keys)),
    "CatalogFile": ({"file": "ids.json"}, lambda keys: suite(ranking=RANKING | {"catalog": keys})),
    "Bounds": ({"max": 1, "max_drop": 0}, lambda keys: suite(thresholds={"pass_rate": keys})),
    "RequiresSpec": ({}, lambda keys: suite(requires=keys)),
    "Pattern": ({"matches": "x"}, lambda keys: suite(never_print=[keys])),
    "Repair": ({"rounds": 1}, lambda keys: suite(repair=keys)),
    "Budget": ({}, lambda keys: suite(budget=keys)),
    "HttpRequest": (TARGETS["http"], lambda keys: target("http", http=keys)),
    "SecretHeader": (
        {"env": "TOKEN"},
        lambda keys: target("http", http=TARGETS["http"] | {"headers": {"A": keys}}),
    ),
    "ToolRequest": (TARGETS["mcp"], lambda keys: target("mcp", mcp=keys)),
    "Prompt": (TARGETS["model"], lambda keys: target("model", model=keys)),
    "RecordedFile": (TARGETS["recorded"], lambda keys: target("recorded", recorded=keys)),
    **{
        kind.spec.__name__: ({name: TARGETS[name]}, lambda keys: suite(target=keys))
        for name, kind in KINDS.items()
    },
}


@pytest.fixture
def mistakes(tmp_path):
    """The ids of the loader's messages about a suite."""
    (tmp_path / "cases.jsonl").write_text(json.dumps(CASE))
    (tmp_path / "ids.json").write_text('["x"]')

    def load(document):
        (tmp_path / "a.eval.yml").write_text(json.dumps(document))
        try:
            load_suite(tmp_path / "a.eval.yml", tmp_path, {})
        except InputError as error:
            # One that cases share is wrapped in a message that names them.
            messages = (diagnostic.message for diagnostic in error.diagnostics)
            return {message.arguments.get("message", message).id for message in messages}
        return set()

    return load


@pytest.fixture
def disagreements(mistakes):
    """Those of the suites that only one side refuses, with the loader's mistakes."""

    def among(documents):
        judged = ((each, mistakes(each)) for each in documents)
        return [
            (document, found)
            for document, found in judged
            if (found - MEANING if VALIDATOR.is_valid(document) else not found)
        ]

    return among


def varied(sound, keys):
    """Each key with each kind of value, a key that is unknown, and each sound key left out."""
    yield from (sound | {key: value} for key in keys for value in VALUES)
    yield sound | {"unheard_of": 1}
    yield from ({k: v for k, v in sound.items() if k != gone} for gone in sound)


def test_the_schema_is_sound_and_all_its_types_are_tried():
    VALIDATOR.check_schema(SCHEMA)
    assert SCHEMA["$defs"].keys() - MAPPINGS.keys() == {"check", "inner_check"}
    assert EXAMPLES


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_both_accept_the_examples(path):
    written = load_document(path, path.name)
    VALIDATOR.validate(written)
    unset = {name: "x" for name, value in written.get("vars", {}).items() if value is None}
    load_suite(path, REPOSITORY, unset)


@pytest.mark.parametrize(
    "document",
    [
        suite(**{"x-anchors": {"any": ["thing"]}, "x-": None, "$schema": "suite.schema.json"}),
        *(case(**dict.fromkeys(keys_of(CaseSpec), blank)) for blank in (None, "")),
        check(contains="x", weight="{{ n }}", ignore_case="{{ yes }}", gate="{{ yes }}"),
        check(contains="x", at="{{ 'stdout' }}", name="{{ id }}", layer="{{ id }}"),
        check(length={"min": "{{ n }}"}, when="{% if yes %}true{% endif %}"),
        check(one_of="{{ want }}", when={"at": "stderr", "min": "{{ n }}"}),
        *(target(kind) for kind in KINDS),
        target("recorded", recorded="outputs.csv"),
        {"target": {"recorded": "report.xml"}},
        suite(max_invalid="5%", thresholds={"pass_rate": "90 %", "score": [{"min": "80%"}]}),
        suite(cases=["cases.jsonl", {"id": "b", "expected": 1, "file": 7}]),
    ],
    ids=json.dumps,
)
def test_both_accept(document, mistakes):
    VALIDATOR.validate(document)
    assert not mistakes(document)


@pytest.mark.parametrize(
    "document",
    [
        suite(x_anchors={}),
        target("command", **{"x-note": 1}),
        target("command", worker=["true"]),
        target("http", stdin="x"),
        target("command", command="echo hi"),
        target("python", python="tool"),
        check(contians="x"),
        check(contains="x", equals="x"),
        check(contains="x", weight="heavy"),
        check(contains="x", when="always"),
        check(any_of=[{"contains": "x", "gate": True}]),
        suite(presets={"unused": {"checks": [{"contians": "x"}]}}),
        suite(thresholds={"pass_rate": "0.9"}),
        suite(judge={"name": "m", "command": ["true"]}),
        service(command=["true"], routes=[]),
    ],
    ids=json.dumps,
)
def test_both_refuse(document, mistakes):
    assert not VALIDATOR.is_valid(document)
    assert mistakes(document)


@pytest.mark.parametrize("name", MAPPINGS)
def test_every_key_with_every_type_of_value(name, mistakes, disagreements):
    sound, in_suite = MAPPINGS[name]
    assert not mistakes(in_suite(sound))
    keys = keys_of(SuiteSpec) if name == "SuiteSpec" else SCHEMA["$defs"][name]["properties"]
    assert not disagreements(map(in_suite, varied(sound, keys)))


def test_a_preset_and_a_listed_file(disagreements):
    presets = varied({}, keys_of(CaseSpec))
    assert not disagreements(suite(presets={"p": keys}) for keys in presets)
    files = varied({"file": "cases.jsonl"}, keys_of(CaseFile))
    assert not disagreements(suite(cases=[keys]) for keys in files)


def test_every_modifier_and_predicate(disagreements):
    modified = list(varied({"contains": "x"}, keys_of(Modifiers)))
    assert not disagreements(check(**keys) for keys in [*modified, *varied({}, PREDICATES)])
    assert not disagreements(check(any_of=[keys]) for keys in modified)
