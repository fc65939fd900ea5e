"""The published JSON Schema of a suite file, from the types that the loader reads."""

import msgspec

from hardgate.clients.plugins import plugin_names
from hardgate.grading.checks import Modifiers
from hardgate.grading.predicates import PREDICATES
from hardgate.model.spec import CaseSpec, SuiteSpec
from hardgate.model.values import Json
from hardgate.suite.cases import TAKE_BLANKS
from hardgate.suite.settings import EXTENSION_PREFIX
from hardgate.targets.kinds import KINDS
from hardgate.targets.plugin import PluginSpec

_TEMPLATE = {"type": "string", "pattern": r"\{[{%]"}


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
    targets = [{"$ref": f"#/$defs/{spec.__name__}"} for spec in specs] + [
        {**plugin, "properties": {**plugin["properties"], name: {}}, "required": [name]}
        for name in sorted(plugin_names("targets") - KINDS.keys())
    ]
    suite["properties"]["target"]["anyOf"] = targets
    recorded = [{"required": [kind.name]} for kind in KINDS.values() if kind.is_recorded]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **suite,
        "title": "Hardgate suite",
        "patternProperties": {f"^{EXTENSION_PREFIX}": {}},
        "required": ["target"],
        "anyOf": [
            {"required": ["cases"], "properties": {"cases": {"minItems": 1}}},
            {"not": {"required": ["cases"]}, "properties": {"target": {"anyOf": recorded}}},
        ],
        "$defs": {**definitions, "check": _check_schema()},
    }


def _check_schema() -> Json:
    arguments = (predicate.argument for predicate in PREDICATES.values())
    (_, *schemas), definitions = msgspec.json.schema_components([Modifiers, *arguments])

    def or_template(schema: Json) -> Json:
        """A check is held to its types only once it is rendered."""
        schema = {**definitions.get(schema.get("$ref", "").rpartition("/")[2], {}), **schema}
        if "title" in schema:
            del schema["$ref"]
            _tidy(schema)
            schema["properties"] = {k: or_template(s) for k, s in schema["properties"].items()}
        if "items" in schema:
            schema["items"] = or_template(schema["items"])
        if "anyOf" in schema:
            schema["anyOf"] = [or_template(option) for option in schema["anyOf"]]
        return _or(schema, _TEMPLATE)

    _tidy(definitions["Modifiers"])
    modifiers = {k: or_template(s) for k, s in definitions["Modifiers"]["properties"].items()}
    predicates: dict[str, Json] = {name: {} for name in sorted(plugin_names("predicates"))} | {
        name: {**or_template(schema), "description": predicate.meaning}
        for (name, predicate), schema in zip(PREDICATES.items(), schemas, strict=True)
    }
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
