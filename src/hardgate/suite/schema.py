"""The published JSON Schema of a suite file, from the types that the loader reads."""

import msgspec

from hardgate.clients.plugins import plugin_names
from hardgate.grading.checks import BRANCH_MODIFIERS, MODIFIERS, Modifiers
from hardgate.grading.predicates import PREDICATES, YIELD_TO_PLUGINS
from hardgate.model.policy import BOUNDS
from hardgate.model.spec import CaseSpec, SuiteSpec
from hardgate.model.values import Json
from hardgate.suite.cases import TAKE_BLANKS
from hardgate.suite.settings import EXTENSION_PREFIX
from hardgate.targets.kinds import KINDS
from hardgate.targets.plugin import PluginSpec

_TEMPLATE = {"type": "string", "pattern": r"\{[{%]"}
_CHECK, _INNER_CHECK = "#/$defs/check", "#/$defs/inner_check"


def suite_schema() -> Json:
    """It knows the plug-ins that are installed, as the loader does."""
    specs = [kind.spec for kind in KINDS.values()]
    _, definitions = msgspec.json.schema_components([SuiteSpec, CaseSpec, PluginSpec, *specs])
    for definition in definitions.values():
        _tidy(definition)
    case = definitions["CaseSpec"]["properties"]
    for name in case.keys() - TAKE_BLANKS:
        case[name] = _or(case[name], {"enum": [None, ""]})
    suite, plugin = definitions.pop("SuiteSpec"), definitions.pop("PluginSpec")
    keys = suite["properties"]
    bounds = (definitions["Bounds"]["properties"][bound] for bound in BOUNDS)
    for rate in (*bounds, keys["max_invalid"], keys["thresholds"]["additionalProperties"]):
        rate["pattern"] = r"%\s*$"  # As text, it is a percentage.
    # An entry of `cases` is a case, unless it names a file of them.
    listed = next(option for option in keys["cases"]["anyOf"] if "items" in option)
    listed["items"] |= {"if": _names_a_file(definitions), "then": {"$ref": "#/$defs/CaseFile"}}
    targets = [{"$ref": f"#/$defs/{spec.__name__}"} for spec in specs] + [
        {**plugin, "properties": {**plugin["properties"], name: {}}, "required": [name]}
        for name in sorted(plugin_names("targets") - KINDS.keys())
    ]
    keys["target"]["anyOf"] = targets
    recorded = [{"required": [kind.name]} for kind in KINDS.values() if kind.is_recorded]
    outer_only = [name for name in MODIFIERS if name not in BRANCH_MODIFIERS]
    inner_check = {"$ref": _CHECK, "propertyNames": {"not": {"enum": outer_only}}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **suite,
        "title": "Hardgate suite",
        "patternProperties": {f"^{EXTENSION_PREFIX}": {}},
        "required": ["target"],
        "anyOf": [
            {"required": ["cases"], "properties": {"cases": {"minItems": 1}}},
            {"required": ["skills"], "properties": {"skills": {"minItems": 1}}},
            {"not": {"required": ["cases"]}, "properties": {"target": {"anyOf": recorded}}},
        ],
        "$defs": {**definitions, "check": _check_schema(), "inner_check": inner_check},
    }


def _names_a_file(definitions: Json) -> Json:
    """The rule by which `rows.gather` tells a file of cases from a case."""
    case_keys, file_keys = ([*definitions[n]["properties"]] for n in ("CaseSpec", "CaseFile"))
    return {
        "type": "object",
        "required": ["file"],
        "propertyNames": {"not": {"enum": case_keys}},
        "anyOf": [{"required": ["fields"]}, {"propertyNames": {"enum": file_keys}}],
    }


def _check_schema() -> Json:
    arguments = (predicate.argument for predicate in PREDICATES.values())
    (_, *schemas), definitions = msgspec.json.schema_components([Modifiers, *arguments])

    def or_template(schema: Json) -> Json:
        """A check is held to its types only once it is rendered."""
        schema = {**definitions.get(schema.get("$ref", "").rpartition("/")[2], {}), **schema}
        if schema.get("$ref") == _CHECK:
            schema["$ref"] = _INNER_CHECK
        if "title" in schema:
            del schema["$ref"]
            _tidy(schema)
            schema["properties"] = {k: or_template(s) for k, s in schema["properties"].items()}
        if "items" in schema:
            schema["items"] = or_template(schema["items"])
        if "anyOf" in schema:
            schema["anyOf"] = [or_template(option) for option in schema["anyOf"]]
        return _or(schema, _TEMPLATE)

    # msgspec drops the constraints on a Struct inside a union.
    definitions["Lengths"]["minProperties"] = 1
    _tidy(definitions["Modifiers"])
    when = definitions["Modifiers"]["properties"]["when"]
    when["anyOf"] = [{"type": "boolean"}, {"$ref": _CHECK}]
    modifiers = {k: or_template(s) for k, s in definitions["Modifiers"]["properties"].items()}
    predicates: dict[str, Json] = {name: {} for name in sorted(plugin_names("predicates"))} | {
        name: {**or_template(schema), "description": predicate.meaning}
        for (name, predicate), schema in zip(PREDICATES.items(), schemas, strict=True)
    }
    predicates |= {name: {} for name in plugin_names("predicates") & YIELD_TO_PLUGINS}
    alone = [{"required": [name]} for name in predicates if name not in ("min", "max")]
    return {
        "type": "object",
        "properties": modifiers | predicates,
        "additionalProperties": False,
        "oneOf": [*alone, {"anyOf": [{"required": ["min"]}, {"required": ["max"]}]}],
    }


def _tidy(definition: Json) -> None:
    """A default here only stands for "absent", and a class's name means nothing to users."""
    definition.pop("title")
    for schema in definition["properties"].values():
        schema.pop("default", None)


def _or(schema: Json, other: Json) -> Json:
    described = {key: schema[key] for key in ("description", "examples") if key in schema}
    return {**described, "anyOf": [{k: v for k, v in schema.items() if k not in described}, other]}
