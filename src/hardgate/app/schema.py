"""`schema`: the published JSON Schemas."""

from hardgate.model import codec
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import Json
from hardgate.model.version import FORMAT
from hardgate.suite.schema import suite_schema


def report_schema() -> Json:
    """Of the `--json` document. `report.json` is the same without each suite's `cases`, and a line
    of `cases.jsonl` is a `CaseReport`."""
    definitions: dict[str, Json] = {}
    top = codec.schema_of(Report, definitions)
    cases = {"type": "array", "items": codec.schema_of(CaseReport, definitions)}
    definitions["SuiteReport"]["properties"]["cases"] = cases
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Hardgate report, format {FORMAT}",
        **top,
        "$defs": definitions,
    }


SCHEMAS = {"suite": suite_schema, "report": report_schema}
