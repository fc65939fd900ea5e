"""`hardgate schema`: prints a published JSON Schema."""

import argparse
import json

import msgspec

from hardgate.model.report import Report
from hardgate.model.values import Json
from hardgate.model.version import FORMAT
from hardgate.suite.schema import suite_schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("of", nargs="?", choices=("suite", "report"), default="suite")


def execute(arguments: argparse.Namespace) -> int:
    print(json.dumps(suite_schema() if arguments.of == "suite" else _report_schema(), indent=1))
    return 0


def _report_schema() -> Json:
    """Of the `--json` document. `report.json` is the same without each suite's `cases`, and a line
    of `cases.jsonl` is a `CaseReport`."""
    schema = msgspec.json.schema(Report, schema_hook=lambda _: {"type": "string"})
    case, result, suite = (schema["$defs"][n] for n in ("CaseReport", "Result", "SuiteReport"))
    del case["properties"]["result"]
    case["properties"] |= result["properties"]
    case["required"] = ["suite", "id", *result["required"]]
    suite["properties"]["cases"] = {"type": "array", "items": {"$ref": "#/$defs/CaseReport"}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Hardgate report, format {FORMAT}",
        **schema,
    }
