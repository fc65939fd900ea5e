"""What a case was given, and how two texts of it compare."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from hardgate.model.result import CaseReport, CheckResult, Input
from hardgate.model.values import Json, as_text, clip, to_json
from hardgate.report.site.case_summary import CaseSummary
from hardgate.report.site.cases.diffs import (
    FieldChange,
    Stretch,
    TextDiff,
    field_diff,
    field_path,
    text_diff,
)
from hardgate.report.site.cases.painting import Painted
from hardgate.report.site.cases.passages import Fold, Row, diff_rows, folded_lines
from hardgate.report.site.cases.spotting import spots
from hardgate.report.site.cases.words import say

_MOST_FIELDS, _MOST_CHANGES = 40, 5000
_FIELD_CHARACTERS = 1500
_BRIEF = 60
_MANY = re.compile(r"\.\.|\.\*|\[[*?]")


class FieldRow(NamedTuple):
    path: str
    rows: Sequence[Row]
    added: bool
    removed: bool


class Diff(NamedTuple):
    """It has `fields` or `rows`."""

    heads: tuple[str, str]
    fields: Sequence[FieldRow] = ()
    rows: Sequence[Row] = ()
    is_cut: bool = False
    is_coarse: bool = False
    is_new: bool = False
    """The earlier side is empty."""
    is_gone: bool = False
    folds: Sequence[Fold] = ()
    """The fields that have no row."""


def skill_layer(case: CaseReport | CaseSummary) -> str | None:
    return case.layer if case.skill else None


def input_texts(given: Input | None, layer: str | None = None) -> list[tuple[str, str]]:
    """The case's own data first, as that is what its author wrote. `layer` is that of a skill's
    case, whose fields Hardgate has named."""
    if given is None or layer == "lint":
        return []
    rows = [(name, as_text(value)) for name, value in given.data.items()]
    if layer in ("trigger", "task"):
        words = {
            "prompt": say(f"site_skills.given.{layer}"),
            "files": say("site_skills.given.files"),
        }
        rows = [(words.get(name, name), text) for name, text in rows]
    if given.stdin and all(given.stdin != text for _, text in rows):
        rows.append((say("site_case.given.stdin"), given.stdin))
    if not rows and given.request is not None:
        rows.append((say("site_case.given.request"), as_text(given.request)))
    if not rows and given.argv:
        rows.append((say("site_case.given.argv"), to_json(given.argv)))
    return rows


def input_rows(given: Input | None, layer: str | None = None) -> list[tuple[str, str]]:
    """Cut to fit a table."""
    return [(name, clip(text, 1000)) for name, text in input_texts(given, layer)[:20]]


def by_text(old: Painted, new: Painted, heads: tuple[str, str]) -> Diff:
    stretches, is_coarse = text_diff(old.text, new.text)
    rows, is_cut = diff_rows(old, new, stretches)
    return Diff(heads, rows=rows, is_cut=is_cut, is_coarse=is_coarse)


def by_field(
    texts: tuple[str, str],
    checks: tuple[Sequence[CheckResult], Sequence[CheckResult]],
    heads: tuple[str, str],
    unmet: Sequence[CheckResult] = (),
) -> Diff | None:
    """None unless both are JSON objects or lists, with different values. `checks` are those whose
    words are marked on each side. Of many fields, those that `unmet` checks read are shown."""
    if not all(text.lstrip().startswith(("{", "[")) for text in texts):
        return None
    try:
        changes = list(islice(field_diff(*map(json.loads, texts)), _MOST_CHANGES))
    except (ValueError, RecursionError):
        return None
    fields, is_cut, is_coarse = [], len(changes) == _MOST_CHANGES, False
    folds: Sequence[Fold] = ()
    if len(changes) > _MOST_FIELDS:
        changes, rest = _parted(changes, unmet)
        label = say("site_case.more_fields", n=len(rest))
        folds = folded_lines(label, [_in_a_line(change) for change in rest])
    for path, old, new in changes:
        marked = _reading(path, checks[0]), _reading(path, checks[1])
        was, now = old or "", new or ""
        is_brief = len(was) + len(now) <= _BRIEF and "\\" not in was + now and not any(marked)
        field = _brief_field(was, now) if is_brief else _field(was, now, marked)
        is_cut, is_coarse = is_cut or field.is_cut, is_coarse or field.is_coarse
        fields.append(FieldRow(clip(path, 200), field.rows, old is None, new is None))
    return Diff(heads, fields, is_cut=is_cut, is_coarse=is_coarse, folds=folds) if fields else None


def _parted(
    changes: Sequence[FieldChange], unmet: Sequence[CheckResult]
) -> tuple[list[FieldChange], list[FieldChange]]:
    """Those that get a row, with the ones that failed first, and the rest."""
    failed = {path for check in unmet for path in _paths_read(check)} - {"$"}
    ordered = sorted(
        changes,
        key=lambda one: not any(_reads(at, one.path) or _reads(one.path, at) for at in failed),
    )
    return ordered[:_MOST_FIELDS], ordered[_MOST_FIELDS:]


def _paths_read(check: CheckResult) -> Iterator[str]:
    at = "$" if check.at == "output" else check.at
    if at.startswith("$"):
        is_by_field = check.predicate in ("equals", "has_fields")
        yield from _unequal_paths(at, check.expected, check.actual) if is_by_field else [at]


def _unequal_paths(at: str, expected: Json, actual: Json) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key not in actual or actual[key] != value:
                yield from _unequal_paths(field_path(at, key), value, actual.get(key))
    else:
        yield at


def _in_a_line(change: FieldChange) -> str:
    absent = say("site_case.absent")
    return f"{change.path}: {change.before or absent} → {change.after or absent}"


@lru_cache(1024)
def _brief_field(was: str, now: str) -> Diff:
    """Many cases go from one status or label to the same other. It is too short for a fold, and
    so holds no words of ours."""
    return _field(was, now, ((), ()))


def _field(was: str, now: str, checks: tuple[Sequence[CheckResult], ...]) -> Diff:
    found = TextDiff([Stretch(was, now)], False)
    if was[:1] == now[:1] == '"':
        was, now = _unescaped(was), _unescaped(now)
        found = text_diff(was, now)
    old, new = Painted(was, spots(checks[0], was)), Painted(now, spots(checks[1], now))
    rows, is_cut = diff_rows(old, new, found.stretches, _FIELD_CHARACTERS)
    return Diff(("", ""), rows=rows, is_cut=is_cut, is_coarse=found.coarse)


def _unescaped(quoted: str) -> str:
    """So that a text of many lines is compared by line."""
    return f'"{json.loads(quoted)}"' if "\\" in quoted else quoted


def _reading(path: str, checks: Sequence[CheckResult]) -> list[CheckResult]:
    return [check for check in checks if _reads(check.at, path)]


def _reads(at: str, path: str) -> bool:
    stem = _MANY.split(at)[0]
    return not at.startswith("$") or path == stem or path.startswith((f"{stem}.", f"{stem}["))
