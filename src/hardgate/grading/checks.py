"""Builds a check from what the user wrote, once its templates are rendered."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from hardgate.grading.patterns import compile_pattern
from hardgate.grading.predicates import COMPOUND, PREDICATES
from hardgate.grading.schemas import compile_schema
from hardgate.grading.subjects import validate_subject
from hardgate.model.errors import Diagnostic, InputError, Location, refuse, suggestion
from hardgate.model.located import place_of
from hardgate.model.suite import Check
from hardgate.model.validation import validate
from hardgate.model.values import Json, as_text, digest, type_name

_NAME = {"type": ["string", "number"], "minLength": 1}
MODIFIERS: dict[str, Json] = {
    "at": {"type": "string", "description": "The subject. By default, `output`."},
    "gate": {
        "type": ["string", "boolean"],
        "minLength": 1,
        "description": "Makes it a hard gate of this name. `true` names it after the check.",
    },
    "dimension": {
        **_NAME,
        "description": "The dimension that it scores in. By default, the first.",
    },
    "weight": {"type": "number", "minimum": 0, "description": "Its share of that dimension; 1."},
    "layer": {**_NAME, "description": "A free label, summed up in the report."},
    "name": {**_NAME, "description": "What reports call it."},
    "ignore_case": {"type": "boolean", "description": "Compare text whatever its case."},
    "when": {"description": "A check, or a template. The check applies only where this holds."},
}
_BRANCH_MODIFIERS = ("at", "name", "ignore_case")


class Outside(NamedTuple):
    """What building a check needs from beyond the suite file."""

    load_document: Callable[[str], Json]
    digest_files: Callable[[list[Json]], list[str]]
    """Of those items of a command that name a file beside the suite."""
    is_plugin: Callable[[str], bool]


def build_check(written: Json, place: Location, outside: Outside, *, branch: bool = False) -> Check:
    place = place_of(written, None, place)
    predicate = find_predicate(written, place, outside, branch=branch)
    schemas = {key: MODIFIERS[key] for key in written if key in MODIFIERS}
    schemas |= {key: PREDICATES[key].argument for key in written if key in PREDICATES}
    diagnostics = [m for key, s in schemas.items() for m in validate(written[key], s, key, place)]
    if diagnostics:
        raise InputError(diagnostics)
    if "at" in written:
        validate_subject(written["at"])
    argument, branches, material = _argument(predicate, written, place, outside)
    when = written.get("when")
    check = Check(
        at=written.get("at"),
        predicate=predicate,
        argument=argument,
        branches=branches,
        ignore_case=written.get("ignore_case", False),
        when=build_check(when, place, outside, branch=True) if isinstance(when, dict) else None,
        dimension=_text(written, "dimension"),
        weight=written.get("weight", 1) + 0,
        layer=_text(written, "layer"),
        name=_text(written, "name"),
        place=place,
    )
    gate = written.get("gate")
    named = label(check) if gate is True else gate or None
    return replace(check, gate=named, key=key_of(check, material, top=not branch))


def find_predicate(
    written: Json, place: Location, outside: Outside, *, branch: bool = False
) -> str:
    """Also refuses unknown keys. It reads no value, so it works before rendering."""
    if not isinstance(written, dict):
        message = f"A check must be a mapping, but this is {type_name(written)}."
        raise refuse("bad_check", message, "Write it like `{contains: hello}`.", place)
    modifiers = _BRANCH_MODIFIERS if branch else MODIFIERS
    found = [key for key in written if key not in modifiers]
    unknown = [key for key in found if key not in PREDICATES and not outside.is_plugin(key)]
    if unknown:
        raise InputError(_unknown_key(key, place_of(written, key, place)) for key in unknown)
    if sorted(found) == ["max", "min"]:
        return "all_of"
    if len(found) != 1:
        has = f"has {len(found)}: {', '.join(found)}" if found else "has none"
        remedy = "Give each a check of its own." if found else "Add one, such as `equals`."
        raise refuse("bad_check", f"A check takes one predicate, and this {has}.", remedy, place)
    return str(found[0])


def _unknown_key(key: str, place: Location) -> Diagnostic:
    if key in MODIFIERS:
        message = f"`{key}` has no meaning inside another check."
        return Diagnostic("unknown_key", message, "Move it to the outer check.", place)
    remedy = suggestion(key, [*PREDICATES, *MODIFIERS])
    return Diagnostic("unknown_key", f"`{key}` is no predicate or modifier.", remedy, place)


def _argument(
    predicate: str, written: Json, place: Location, outside: Outside
) -> tuple[Json, tuple[Check, ...], list[str]]:
    if predicate not in written:
        argument = [{"min": written["min"]}, {"max": written["max"]}]
    else:
        argument = written[predicate]
    if predicate in COMPOUND:
        parts = argument if isinstance(argument, list) else [argument]
        return argument, tuple(build_check(p, place, outside, branch=True) for p in parts), []
    if predicate == "script":
        return [as_text(item) for item in argument], (), outside.digest_files(argument)
    if predicate == "schema":
        argument = outside.load_document(argument) if isinstance(argument, str) else argument
        compile_schema(argument)
    elif predicate.endswith("matches") and predicate in PREDICATES:
        compile_pattern(as_text(argument), written.get("ignore_case", False))
    return argument, (), []


def _text(written: Json, key: str) -> str | None:
    return as_text(written[key]) if key in written else None


def key_of(check: Check, material: list[str], *, top: bool = True) -> str:
    argument = sorted(branch.key for branch in check.branches) or check.argument
    if check.predicate.endswith(("one_of", "contains_any", "contains_all")):
        argument = sorted(map(digest, check.argument))
    at = check.at or ("output" if top else None)
    when = check.when and check.when.key
    return digest([at, check.predicate, argument, check.ignore_case, when, material])


def label(check: Check) -> str:
    return check.name or f"{check.at or 'output'} {check.predicate}"


def parts(check: Check, *, conditions: bool = True) -> Iterator[Check]:
    """The check and every check inside it."""
    yield check
    for branch in check.branches:
        yield from parts(branch)
    if conditions and check.when:
        yield from parts(check.when)
