"""Turns one case as written into the model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from hardgate.grading import implied
from hardgate.grading.texts import fold
from hardgate.model.errors import InputError, Location, refuse
from hardgate.model.located import place_of
from hardgate.model.policy import KnownMiss
from hardgate.model.suite import Case, Check, Suite
from hardgate.model.validation import validate
from hardgate.model.values import Json, as_text, digest
from hardgate.suite import schema
from hardgate.suite.settings import labels

_GIVEN = ("args", "env", "stdin", "files", "verify")
_INPUTS = ("args", "env", "stdin", "files")
_DENIALS = frozenset({"no", "n", "off", "false", "none", "0", "-", "n/a", "否", "不", "无", "無"})
_NOTHING: Mapping[str, Json] = {}


def identify(written: Mapping[str, Json], hidden: frozenset[str]) -> str:
    if written.get("id") is not None:
        return as_text(written["id"])
    inputs = {k: v for k, v in written.items() if k in _INPUTS or k not in schema.CASE}
    return digest({key: value for key, value in inputs.items() if key not in hidden})[:12]


def read_case(written: Mapping[str, Json], case_id: str, place: Location, suite: Suite) -> Case:
    """Without its checks and digests, which need its templates rendered."""
    # Exported files write an empty cell as null or "". Only for these two can that be meant.
    reserved = {
        key: value
        for key, value in written.items()
        if key in schema.CASE and (key in ("expected", "stdin") or value not in (None, ""))
    }
    diagnostics = [
        mistake
        for key, value in reserved.items()
        for mistake in validate(value, schema.CASE[key], key, place_of(written, key, place))
    ]
    if diagnostics:
        raise InputError(diagnostics)
    fields = {key: value for key, value in written.items() if key not in schema.CASE}
    given = {key: reserved[key] for key in _GIVEN if reserved.get(key) is not None}
    if suite.services and (routes := _take_routes(fields, suite, place)):
        given["routes"] = routes
    _refuse_unusable(given, suite, place)
    gate, skip = reserved.get("gate"), reserved.get("skip")
    for key, value in (("gate", gate), ("skip", skip), ("known_miss", reserved.get("known_miss"))):
        if isinstance(value, str) and value.strip().lower() in _DENIALS:
            message = f"`{key}: {value}` is text, and any text switches `{key}` on."
            raise refuse(
                "bad_value",
                message,
                "Write `false`, or leave it out.",
                place_of(written, key, place),
            )
    return Case(
        id=case_id,
        place=place,
        fields=fields,
        category=_text(reserved, "category"),
        scenario=_text(reserved, "scenario"),
        tags=_tags(reserved.get("tags", ())),
        layer=_text(reserved, "layer"),
        note=_text(reserved, "note"),
        gate=case_id if gate is True else gate or None,
        skip="It is marked `skip`." if skip is True else skip or None,
        on_demand=reserved.get("on_demand", False),
        known_miss=_known_miss(reserved.get("known_miss")),
        given=given or _NOTHING,
        given_digests=_NOTHING,
        answers={key: reserved[key] for key in ("expected", "forbidden_claims") if key in reserved},
        material=_NOTHING,
    )


def answer_checks(case: Case, written: Mapping[str, Json]) -> list[Check]:
    checks = []
    if "expected" in case.answers:
        place = place_of(written, "expected", case.place)
        if case.answers["expected"] == {}:
            message = "`expected` names no field, so any object would pass."
            raise refuse("bad_value", message, "Name a field, or use `equals: {}`.", place)
        checks.append(implied.expected_check(case.answers["expected"], place))
    for claim in labels(case.answers.get("forbidden_claims", ())):
        place = place_of(written, "forbidden_claims", case.place)
        if not fold(claim):
            raise refuse("bad_value", "A forbidden claim is blank.", "Remove it.", place)
        checks.append(implied.claim_check(claim, place))
    return checks


def finished(
    case: Case, suite: Suite, grading: str, given: Mapping[str, str], **parts: Json
) -> Case:
    """Adds `checks`, `relevant` and `material`, and the digests. `grading` covers the suite's keys
    that bear on each case's result."""
    default = next(iter(suite.dimensions), None)
    visible = {
        name: as_text(v) if not isinstance(v, dict | list) else v for name, v in case.fields.items()
    }
    answers = {name: visible.pop(name) for name in suite.hidden & visible.keys()}
    for ranking in suite.rankings:
        answers.pop(ranking.relevant, None)
    call = digest([visible, given, sorted(parts["material"].values())])
    demands = sorted(
        (
            c.key,
            c.gate or "",
            (c.weight and (c.dimension or default)) or "",
            c.weight,
            c.layer or "",
        )
        for c in parts["checks"]
    )
    whole = digest(
        [call, answers, demands, parts["relevant"], case.gate, case.layer, bool(case.skip), grading]
    )
    return replace(case, given_digests=given or _NOTHING, call_digest=call, digest=whole, **parts)


def _text(reserved: Mapping[str, Json], key: str) -> str | None:
    return as_text(reserved[key]) if key in reserved else None


def _tags(written: Json) -> tuple[str, ...]:
    if isinstance(written, str):
        written = [tag.strip() for tag in written.replace("，", ",").split(",") if tag.strip()]
    return labels(written)


def _known_miss(written: Json) -> KnownMiss | None:
    if isinstance(written, dict):
        return KnownMiss(reason=written["reason"], plan=written.get("plan"))
    return KnownMiss(reason=written) if written else None


def _take_routes(fields: dict[str, Json], suite: Suite, place: Location) -> dict[str, Json]:
    """`routes: [...]` for the only mock, else `routes: {NAME: [...]}` or `services.NAME.routes`."""
    mocks = [name for name, service in suite.services.items() if "routes" in service]
    routes = fields.pop("routes", {}) if mocks and "routes" not in suite.used_names else {}
    if isinstance(routes, list) and len(mocks) == 1:
        routes = {mocks[0]: routes}
    if isinstance(routes, dict) and isinstance(fields.get("services"), dict):
        own = fields.pop("services").items()
        routes = {**routes, **{n: s.get("routes") if isinstance(s, dict) else s for n, s in own}}
    if not isinstance(routes, dict) or routes.keys() - mocks:
        remedy = f"Write `routes: {{NAME: [...]}}`, with one of: {', '.join(mocks)}."
        raise refuse("bad_value", "The case's routes name no mock service.", remedy, place)
    if found := [
        m for own in routes.values() for m in validate(own, schema.ROUTES, "routes", place)
    ]:
        raise InputError(found)
    return routes


def _refuse_unusable(given: Mapping[str, Json], suite: Suite, place: Location) -> None:
    args = given.get("args")
    if isinstance(args, str) and " " in args.strip() and "{{" not in args:
        remedy = "Write a list, like `[--flag, value]`."
        raise refuse("bad_value", "`args` is one text, and no shell splits it.", remedy, place)
    for name in given.get("files", ()):
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.name or "\0" in name:
            message = f"The file `{name}` would lie outside the trial's `tmp` folder."
            raise refuse("bad_value", message, "Give a relative path.", place)
    for key in ("args", "stdin"):
        if (
            key in given
            and suite.kind in ("worker", "python", "http", "model")
            and key not in suite.used_names
        ):
            message = f"A `{suite.kind}` target takes no `{key}`, so this would be ignored."
            raise refuse("bad_value", message, "Give it as a field, read by a template.", place)
