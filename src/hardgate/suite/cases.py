"""Turns one case as written into the model, and tells a misspelt key from a user's own field."""

import math
from collections.abc import Mapping
from copy import copy
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import PurePosixPath
from typing import cast

from hardgate.grading import implied
from hardgate.grading.patterns import fold
from hardgate.messages import Keyword, Message, Name
from hardgate.model.errors import Diagnostics, Location, refuse, suggestion
from hardgate.model.keys import Ruling, fields_of, keys_of, labels
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import place_of
from hardgate.model.policy import KnownMiss
from hardgate.model.spec import CaseSpec, KnownMissSpec, Routes
from hardgate.model.suite import Case, Check, Ranking, Suite
from hardgate.model.validation import validate, validated
from hardgate.model.values import Json, WrittenWord, as_text, is_number, plain
from hardgate.templates.words import names_in_text, words_as_text

CASE_KEYS = keys_of(CaseSpec)
_CASE_TYPES = {key: field.type for key, field in fields_of(CaseSpec).items()}
TAKE_BLANKS = ("expected", "stdin")
"""Exported files write an empty cell as null or "". Only for these keys can that be meant."""
_GIVEN = [
    name for name, key in CASE_KEYS.items() if key.ruling in (Ruling.FIXED, Ruling.MAY_ADD, None)
]
_TAKE_TEXT = frozenset(
    {"id", "category", "scenario", "layer", "note", "tags", "args", "env", "stdin"}
    | {"forbidden_claims"}
)
_DENIALS = frozenset({"no", "n", "off", "false", "none", "0", "-", "n/a", "否", "不", "无", "無"})
_ID_SEPARATOR = lazy_pattern(r"[,;|\n，；、]")
_SHORT = 5
_GUESSES = {
    **dict.fromkeys(("hard_gate", "hardgate", "gated", "must_pass", "critical"), "gate"),
    **dict.fromkeys(("known_failure", "xfail"), "known_miss"),
    **dict.fromkeys(("assert", "assertions"), "checks"),
}


def read_spec(written: Mapping[str, Json], place: Location) -> CaseSpec:
    return _spec_of(_settled(written), place)


def _spec_of(written: Mapping[str, Json], place: Location) -> CaseSpec:
    diagnostics, values = Diagnostics(), {}
    for key, value in written.items():
        if key in CASE_KEYS and (key in TAKE_BLANKS or value not in (None, "")):
            at = place_of(written, key, place)
            values[key] = validate(value, _CASE_TYPES[key], key, at, diagnostics)
    diagnostics.raise_any()
    return CaseSpec(**values)


def read_case(written: Mapping[str, Json], case_id: str, place: Location, suite: Suite) -> Case:
    """Without its checks and digests, which need its templates rendered."""
    words = {k: v for k, v in written.items() if isinstance(v, WrittenWord) and _is_data(k)}
    spec = _spec_of(written := _settled(written), place)
    fields = {key: value for key, value in written.items() if key not in CASE_KEYS}
    filled = {k: v for k, v in written.items() if k in TAKE_BLANKS or v not in (None, "")}
    given = {key: filled[key] for key in _GIVEN if filled.get(key) is not None}
    if suite.services and (routes := _take_routes(fields, suite, place)):
        given["routes"] = routes
    _refuse_unusable(given, suite, place)
    for key in ("gate", "skip", "known_miss"):
        if isinstance(value := written.get(key), str) and value.strip().lower() in _DENIALS:
            message = Message("suite.text_switches_on", key=Keyword(key), value=Name(value))
            raise refuse("bad_value", message, place=place_of(written, key, place))
    return Case(
        id=case_id,
        place=place,
        fields=fields,
        words=words,
        spelled=_read_as_text(words.keys() & fields.keys(), given, suite),
        category=as_text(spec.category) or None,
        scenario=as_text(spec.scenario) or None,
        tags=_tags(spec.tags),
        layer=as_text(spec.layer) or None,
        note=as_text(spec.note) or None,
        gate=case_id if spec.gate is True else spec.gate or None,
        skip=spec.skip,
        on_demand=spec.on_demand,
        known_miss=_known_miss(spec.known_miss),
        given=given,
        given_digests={},
        answers={key: filled[key] for key in ("expected", "forbidden_claims") if key in filled},
        data_files={},
    )


def _is_data(key: str) -> bool:
    return key == "expected" or key not in CASE_KEYS


def _settled(written: Mapping[str, Json]) -> Mapping[str, Json]:
    """With each word such as `TRUE` as text under the keys that take text, else as its value."""
    changed = {
        key: words_as_text(value, nulls=False) if key in _TAKE_TEXT else plain(value)
        for key, value in written.items()
        if isinstance(value, WrittenWord) or (key in _TAKE_TEXT and isinstance(value, list | dict))
    }
    if not changed:
        return written
    settled = cast(dict[str, Json], copy(written))
    settled.update(changed)
    return settled


def _read_as_text(names: set[str], given: Mapping[str, Json], suite: Suite) -> frozenset[str]:
    """Checks are left out: one that takes a word as text has it in its own digest."""
    if not names:
        return frozenset()
    shared = [suite.written.get(key) for key in ("target", "services", "artifact", "verify")]
    return frozenset(names & set(names_in_text([given, shared])))


def answer_checks(case: Case, written: Mapping[str, Json], suite: Suite) -> list[Check]:
    checks, spec = [], suite.spec.classification
    if "expected" in case.answers and not (spec and spec.label == "expected"):
        place = place_of(written, "expected", case.place)
        if case.answers["expected"] == {}:
            raise refuse("bad_value", Message("suite.expects_no_field"), place=place)
        checks.append(implied.expected_check({**case.answers, **case.words}["expected"], place))
    for claim in labels(case.answers.get("forbidden_claims", ())):
        place = place_of(written, "forbidden_claims", case.place)
        if not fold(claim):
            raise refuse("bad_value", Message("suite.blank_claim"), place=place)
        checks.append(implied.claim_check(claim, place))
    return checks


def relevant_grades(ranking: Ranking, data: Mapping[str, Json]) -> dict[str, float]:
    field, written, catalog = Name(ranking.relevant), data.get(ranking.relevant), ranking.catalog
    if written in (None, "", [], {}):
        message = Message("suite.nothing_relevant", field=field)
        remedy = suggestion(field, data.keys() - {field}, message.remedy)
        raise refuse("bad_relevant", message, remedy)
    if (
        isinstance(written, str)
        and _ID_SEPARATOR.search(written)
        and written not in (catalog or ())
    ):
        raise refuse("bad_relevant", Message("suite.one_id_or_several", field=field, text=written))
    grades = written if isinstance(written, dict) else dict.fromkeys(labels(written), 1)
    if "" in grades or not all(is_number(g) and math.isfinite(g) for g in grades.values()):
        raise refuse("bad_relevant", Message("suite.bad_grades", field=field))
    for name in grades:
        if catalog is not None and name not in catalog:
            message = Message("suite.not_in_catalog", name=name)
            raise refuse("not_in_catalog", message, suggestion(name, catalog, message.remedy))
    return {name: grade + 0 for name, grade in grades.items()}


def _tags(written: Json) -> tuple[str, ...]:
    if isinstance(written, str):
        written = [tag.strip() for tag in written.replace("，", ",").split(",") if tag.strip()]
    return labels(written)


def _known_miss(written: str | KnownMissSpec | bool) -> KnownMiss | None:
    if isinstance(written, KnownMissSpec):
        return KnownMiss(reason=written.reason, plan=written.plan or None)
    return KnownMiss(reason=written) if isinstance(written, str) else None


def _take_routes(fields: dict[str, Json], suite: Suite, place: Location) -> dict[str, Json]:
    """`routes: [...]` for the only mock, else `routes: {NAME: [...]}` or `services.NAME.routes`."""
    mocks = [name for name, service in suite.services.items() if "routes" in service]
    routes = fields.pop("routes", {}) if mocks and "routes" not in suite.reads.names else {}
    if isinstance(routes, list) and len(mocks) == 1:
        routes = {mocks[0]: routes}
    if isinstance(routes, dict) and isinstance(fields.get("services"), dict):
        own = fields.pop("services").items()
        routes = {**routes, **{n: s.get("routes") if isinstance(s, dict) else s for n, s in own}}
    if not isinstance(routes, dict) or routes.keys() - mocks:
        message = Message("suite.no_such_mock", mocks=[*map(Name, mocks)])
        raise refuse("bad_value", message, place=place)
    validated(routes, Mapping[str, Routes], "routes", place)
    return routes


def _refuse_unusable(given: Mapping[str, Json], suite: Suite, place: Location) -> None:
    args, kind = given.get("args"), suite.target.kind
    if isinstance(args, str) and " " in args.strip() and "{{" not in args:
        raise refuse("bad_value", Message("suite.unsplit_args"), place=place)
    for name in given.get("files", ()):
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.name or "\0" in name:
            raise refuse("bad_value", Message("suite.file_outside", name=Name(name)), place=place)
    for key in kind.refused_keys:
        if key in given and key not in suite.reads.names:
            message = Message("suite.refused_key", kind=Name(kind.name), key=Keyword(key))
            raise refuse("bad_value", message, place=place)


@lru_cache(maxsize=4096)
def misspelt_key(key: str, others: tuple[str, ...] = ()) -> str | None:
    """The reserved key, or the one of `others`, that was probably meant."""
    if key in others:
        return None
    word = key.strip().lower().replace("-", "_").replace(" ", "_")
    if word in _GUESSES:
        return _GUESSES[word]
    return next((reserved for reserved in (*CASE_KEYS, *others) if _is_near(word, reserved)), None)


def _is_near(word: str, reserved: str) -> bool:
    if word in (reserved, f"{reserved}s") or word.replace("_", "") == reserved.replace("_", ""):
        return word not in ("notes", "ids")
    if len(reserved) > _SHORT:
        close = abs(len(word) - len(reserved)) <= 2
        return close and (
            _slip(word, reserved) or SequenceMatcher(None, word, reserved).ratio() > 0.82
        )
    # One letter turns `gate` into `date` and `use` into `user`, so short keys allow only slips.
    return len(reserved) > 2 and word != "file" and _slip(word, reserved)


def _slip(word: str, reserved: str) -> bool:
    """Two letters swapped, or one dropped or doubled."""
    for index, letter in enumerate(reserved):
        before, after = reserved[:index], reserved[index + 1 :]
        swapped = before + after[:1] + letter + after[1:]
        if word in (swapped, before + letter * 2 + after) or (
            len(word) > 2 and word == before + after
        ):
            return True
    return False
