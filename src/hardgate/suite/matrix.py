"""A suite's `matrix`: each combination of its values is an arm, which is a suite of its own."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

from hardgate.formats.documents import load_document
from hardgate.messages import Message, Name
from hardgate.model.errors import NOWHERE, Diagnostics, InputError
from hardgate.model.limits import ARMS
from hardgate.model.spec import Matrix
from hardgate.model.suite import Suite
from hardgate.model.validation import validate
from hardgate.model.values import Json, as_text
from hardgate.suite.settings import SuiteDocument
from hardgate.suite.workspace import default_name

ArmValues = Mapping[str, Json]


def arms_of(written: Json) -> list[ArmValues]:
    """A suite with no sound `matrix` has one arm, with no values."""
    diagnostics = Diagnostics()
    validate(written or {}, Matrix, "matrix", NOWHERE, diagnostics)
    if not written or diagnostics.seen or _size(written) > ARMS:
        return [{}]
    return [dict(zip(written, values, strict=True)) for values in product(*written.values())]


def arm_name(name: str, arm: ArmValues) -> str:
    """The vars are sorted, so that their order in the file is no part of a suite's identity."""
    values = ",".join(f"{var}={as_text(arm[var])}" for var in sorted(arm))
    return f"{name}[{values}]" if arm else name


def picked(written: Json, variables: Mapping[str, str]) -> list[ArmValues]:
    """The arms that --var leaves."""
    return [
        arm
        for arm in arms_of(written)
        if all(variables.get(var, as_text(value)) == as_text(value) for var, value in arm.items())
    ]


def peek_arms(path: Path) -> dict[str, ArmValues] | None:
    """By name, without loading the suite. None where the file cannot be parsed."""
    try:
        document = load_document(path, path.name)
    except InputError:
        return None
    if not isinstance(document, dict):
        return None
    name = as_text(document["name"]) if "name" in document else default_name(path)
    return {arm_name(name, arm): arm for arm in arms_of(document.get("matrix"))}


def sibling_names(suite: Suite) -> set[str]:
    """Of all its arms, picked or not."""
    return {arm_name(suite.family, arm) for arm in arms_of(suite.written.get("matrix"))}


def validate_matrix(document: SuiteDocument, variables: Mapping[str, str]) -> None:
    """`variables` are those that may pick an arm."""
    matrix: Mapping[str, Sequence[Json]] = document.sound("matrix") or {}
    if (size := _size(matrix)) > ARMS:
        document.add("limit", Message("arms.too_many", n=size, limit=ARMS), "matrix")
    for var, values in matrix.items():
        spelled = [as_text(value) for value in values]
        if len(set(spelled)) < len(spelled):
            document.add("bad_value", Message("arms.repeated", var=Name(var)), "matrix", var)
        if var in variables and variables[var] not in spelled:
            message = Message("arms.no_such", var=Name(var), values=[*map(Name, spelled)])
            document.add("unknown_var", message, "matrix", var)


def refuse_idle_vars(document: SuiteDocument, read: set[str]) -> None:
    """Arms that differ in nothing would seem to compare what they do not."""
    for var in (var for var in document.sound("matrix") or () if var not in read):
        document.add("bad_value", Message("arms.idle", var=Name(var)), "matrix", var)


def _size(matrix: Mapping[str, Sequence[Json]]) -> int:
    return math.prod(map(len, matrix.values()))
