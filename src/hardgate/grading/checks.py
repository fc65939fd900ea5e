"""Builds a check from what the user wrote, once its templates are rendered."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple

from msgspec.structs import replace

from hardgate.grading.extraction import with_numbers
from hardgate.grading.patterns import compile_pattern
from hardgate.grading.predicates import COMPOUND, PREDICATES, YIELD_TO_PLUGINS
from hardgate.grading.schemas import compile_schema
from hardgate.grading.subjects import LAST_NUMBER, validate_subject
from hardgate.grading.turns import of_last_turn, within_turn
from hardgate.messages import Message, Name
from hardgate.model.errors import (
    Diagnostic,
    Diagnostics,
    InputError,
    Location,
    diagnose,
    refuse,
    suggestion,
)
from hardgate.model.keys import Amount, Label, Spec, Text, key, keys_of
from hardgate.model.located import place_of
from hardgate.model.suite import Check
from hardgate.model.validation import read_keys, validate
from hardgate.model.values import Json, as_text, digest, type_name


class Modifiers(Spec, frozen=True):
    """The keys of a check beside its predicate."""

    at: Annotated[str, key("The subject to check. Default: `output`.")] = ""
    extract: Annotated[
        Text,
        key(
            "A regular expression. The check reads the first group of the last match, or the "
            "whole match if there is no group."
        ),
    ] = ""
    gate: Annotated[
        Text | bool,
        key("Makes the check a hard gate with this name. `true` uses the check's name."),
    ] = False
    dimension: Annotated[
        Label,
        key("Which of the suite's `dimensions` the check counts towards. Default: the first."),
    ] = ""
    weight: Annotated[Amount, key("The check's weight within its dimension. Default: 1.")] = 1
    layer: Annotated[
        Label, key("The part of the system that the check tests. Default: the case's `layer`.")
    ] = ""
    name: Annotated[Label, key("The check's name in reports.")] = ""
    ignore_case: Annotated[bool, key("Compares text case-insensitively.")] = False
    when: Annotated[
        Any,
        key(
            "A condition, given as another check or a template. The check is skipped if the "
            "condition is false."
        ),
    ] = True


MODIFIERS = keys_of(Modifiers)
BRANCH_MODIFIERS = ("at", "extract", "name", "ignore_case")


class Outside(NamedTuple):
    """What building a check needs from beyond the suite file."""

    load_document: Callable[[str], Json]
    digest_files: Callable[[list[Json]], list[str]]
    """Of those items of a command that name a file beside the suite."""
    is_plugin: Callable[[str], bool]


class _Source(NamedTuple):
    """What a check reads. Those inside `any_of` or `all_of` inherit it."""

    at: Json = None
    extract: str = ""


_WHOLE_OUTPUT = _Source()


def build_check(
    written: Json,
    place: Location,
    outside: Outside,
    *,
    branch: bool = False,
    outer: _Source = _WHOLE_OUTPUT,
) -> Check:
    place = place_of(written, None, place)
    predicate = find_predicate(written, place, outside, branch=branch)
    diagnostics = Diagnostics()
    is_plugin = predicate not in PREDICATES or (
        predicate in YIELD_TO_PLUGINS and outside.is_plugin(predicate)
    )
    others = {k: v for k, v in written.items() if k != predicate}
    keys = others if predicate in MODIFIERS else written
    modifiers = Modifiers(**read_keys(keys, Modifiers, "", place, diagnostics))
    source = _Source(written["at"]) if "at" in written else outer
    source = source._replace(extract=modifiers.extract or source.extract)
    if within_turn(as_text(source.at)) == LAST_NUMBER:
        written = with_numbers(written)
    for name in () if is_plugin else written.keys() & PREDICATES.keys():
        validate(written[name], PREDICATES[name].argument, name, place, diagnostics)
    diagnostics.raise_any()
    if "at" in written:
        validate_subject(written["at"])
    if modifiers.extract:
        compile_pattern(modifiers.extract, modifiers.ignore_case)
    argument, branches, file_digests = _argument(predicate, written, place, outside, source)
    when = modifiers.when
    check = Check(
        at=written.get("at"),
        predicate=predicate,
        argument=argument,
        branches=branches,
        ignore_case=modifiers.ignore_case,
        extract=source.extract,
        is_plugin=is_plugin,
        when=build_check(when, place, outside, branch=True) if isinstance(when, dict) else None,
        dimension=as_text(modifiers.dimension) or None,
        weight=modifiers.weight + 0,
        layer=as_text(modifiers.layer) or None,
        name=as_text(modifiers.name) or None,
        place=place,
        files=tuple(file_digests),
    )
    named = label(check) if modifiers.gate is True else modifiers.gate or None
    return replace(check, gate=named, key=key_of(check, file_digests, top=not branch))


def find_predicate(
    written: Json, place: Location, outside: Outside, *, branch: bool = False
) -> str:
    """Also refuses unknown keys. It reads no value, so it works before rendering."""
    if not isinstance(written, dict):
        actual = Message(f"validation.type.{type_name(written)}")
        raise refuse("bad_check", Message("suite.check_is_no_mapping", actual=actual), place=place)
    modifiers = BRANCH_MODIFIERS if branch else MODIFIERS
    found = [key for key in written if key not in modifiers]
    # A plug-in keeps this name, since it may be older than the key.
    if not found and "extract" in written and outside.is_plugin("extract"):
        return "extract"
    unknown = [key for key in found if key not in PREDICATES and not outside.is_plugin(key)]
    if unknown:
        raise InputError(_unknown_key(key, place_of(written, key, place)) for key in unknown)
    if sorted(found) == ["max", "min"]:
        return "all_of"
    if len(found) > 1:
        message = Message("suite.many_predicates", n=len(found), names=[*map(Name, found)])
        raise refuse("bad_check", message, place=place)
    if not found:
        raise refuse("bad_check", Message("suite.no_predicate"), place=place)
    return str(found[0])


def _unknown_key(name: str, place: Location) -> Diagnostic:
    if name in MODIFIERS:
        return diagnose("unknown_key", Message("suite.inner_modifier", key=Name(name)), place=place)
    remedy = suggestion(name, [*PREDICATES, *MODIFIERS])
    return diagnose(
        "unknown_key", Message("suite.unknown_predicate", key=Name(name)), remedy, place
    )


def _argument(
    predicate: str, written: Json, place: Location, outside: Outside, source: _Source
) -> tuple[Json, tuple[Check, ...], list[str]]:
    if predicate not in written:
        argument = [{"min": written["min"]}, {"max": written["max"]}]
    else:
        argument = written[predicate]
    if predicate in COMPOUND:
        parts = argument if isinstance(argument, list) else [argument]
        if source.extract and written.get("ignore_case"):
            source = source._replace(extract=f"(?i){source.extract}")
        outer = _WHOLE_OUTPUT if predicate == "each" else source
        branches = (build_check(p, place, outside, branch=True, outer=outer) for p in parts)
        return argument, tuple(branches), []
    if predicate == "script":
        return [as_text(item) for item in argument], (), outside.digest_files(argument)
    if predicate == "schema":
        argument = outside.load_document(argument) if isinstance(argument, str) else argument
        compile_schema(argument)
    elif predicate.endswith("matches") and predicate in PREDICATES:
        compile_pattern(as_text(argument), written.get("ignore_case", False))
    return argument, (), []


def key_of(check: Check, file_digests: list[str], *, top: bool = True) -> str:
    argument = sorted(branch.key for branch in check.branches) or check.argument
    is_multiset = check.predicate == "same_items" and not check.is_plugin
    if is_multiset or check.predicate.endswith(("one_of", "contains_any", "contains_all")):
        argument = sorted(map(digest, check.argument))
    at = check.at or ("output" if top else None)
    when = check.when and check.when.key
    later = [check.extract] if check.extract else []
    return digest([at, check.predicate, argument, check.ignore_case, when, file_digests, *later])


def label(check: Check) -> str:
    return check.name or f"{check.at or 'output'} {check.predicate}"


def forbids(check: Check) -> bool:
    """Whether it rules items of a list out, where most checks demand that some be there."""
    predicate, argument = check.predicate, check.argument
    if predicate == "length":
        return "max" in argument if isinstance(argument, dict) else argument == 0
    return predicate.startswith("not_") or predicate in ("each", "schema") or argument == []


def looking_at(subject: str, checks: Sequence[Check], turns: int) -> list[Check]:
    """Those that read it, which may be as a subject of the last of so many turns."""
    return [
        check
        for check in checks
        if any(of_last_turn(part.at, turns) == subject for part in parts(check, conditions=False))
    ]


def parts(check: Check, *, conditions: bool = True) -> Iterator[Check]:
    """The check and every check inside it."""
    yield check
    for branch in check.branches:
        yield from parts(branch)
    if conditions and check.when:
        yield from parts(check.when)
