"""One case's two observations, cut down to what a reader needs to see."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from hardgate.model.observation import Observation, Trace
from hardgate.model.result import Input
from hardgate.model.values import Json, as_text, clip, to_json
from hardgate.report.site.diffs import Stretch, field_diff, word_diff

SHOWN_CHARACTERS = 4000
_CONTEXT = 160
_MOST_FIELDS = 40
_FOLD = " […] "


class FieldRow(NamedTuple):
    path: str
    words: Sequence[Stretch]
    added: bool
    removed: bool


class SubjectDiff(NamedTuple):
    """It has `fields` or `words` where the two sides differ."""

    name: str
    text: str
    fields: Sequence[FieldRow] = ()
    words: Sequence[Stretch] = ()
    cut: bool = False


def subjects(before: Observation | None, after: Observation | None) -> list[SubjectDiff]:
    if after is None:
        return []
    new = _texts(after)
    old = _texts(before) if before else new
    found = []
    for name in new | old:
        was, now = old.get(name, ""), new.get(name, "")
        if was != now:
            found.append(_compared(name, was, now))
        elif name == "output" or (now and (name, now) != ("exit_code", "0")):
            found.append(SubjectDiff(name, clip(now, SHOWN_CHARACTERS)))
    return found


def input_rows(given: Input | None) -> list[tuple[str, str]]:
    """The case's own data first, as that is what its author wrote."""
    if given is None:
        return []
    rows = [(name, as_text(value)) for name, value in given.data.items()]
    if given.stdin and all(given.stdin != text for _, text in rows):
        rows.append(("stdin", given.stdin))
    if not rows and given.request is not None:
        rows.append(("request", as_text(given.request)))
    if not rows and given.argv:
        rows.append(("argv", to_json(given.argv)))
    return [(name, clip(text, 1000)) for name, text in rows[:20]]


def _texts(seen: Observation) -> dict[str, str]:
    """Named as checks name them."""
    trace, verify = seen.trace or Trace(), seen.verify
    refused = trace.refused or Trace()
    verified = (verify.stdout, verify.stderr, verify.error) if verify else ()
    return {
        "error": str(seen.error or ""),
        "output": seen.text,
        "exit_code": "" if seen.exit_code is None else str(seen.exit_code),
        "status": "" if seen.status is None else str(seen.status),
        "stderr": seen.stderr,
        "verify": _lines(str(part) for part in verified if part),
        "requests": _lines(seen.requests),
        "files.changed": _lines(seen.changed_files),
        "trace.tools": _lines(f"{tool.name} {to_json(tool.arguments)}" for tool in trace.tools),
        "trace.refused": _lines(f"{tool.name} {to_json(tool.arguments)}" for tool in refused.tools),
        "trace.commands": _lines(trace.commands),
        "trace.reads": _lines(trace.reads),
        "trace.skills": _lines(trace.skills),
        **{f"file:{name}": text for name, text in (seen.file_texts or {}).items()},
    }


def _lines(items: Iterable[Json] | None) -> str:
    return "\n".join(map(as_text, items or ()))


def _compared(name: str, before: str, after: str) -> SubjectDiff:
    text = clip(after, SHOWN_CHARACTERS)
    if rows := _field_rows(before, after):
        return SubjectDiff(name, text, fields=rows[:_MOST_FIELDS], cut=len(rows) > _MOST_FIELDS)
    words, cut = _abridged(word_diff(before, after), SHOWN_CHARACTERS)
    return SubjectDiff(name, text, words=words, cut=cut)


def _field_rows(before: str, after: str) -> list[FieldRow]:
    """Empty unless both are JSON objects or lists, with different values."""
    if not all(text.lstrip().startswith(("{", "[")) for text in (before, after)):
        return []
    try:
        changes = list(islice(field_diff(json.loads(before), json.loads(after)), _MOST_FIELDS + 1))
    except (ValueError, RecursionError):
        return []
    rows = []
    for path, old, new in changes:
        is_prose = old and new and old[0] == new[0] == '"'
        words = word_diff(old or "", new or "") if is_prose else [Stretch(old or "", new or "")]
        rows.append(FieldRow(clip(path, 200), _abridged(words, 600)[0], old is None, new is None))
    return rows


def _abridged(stretches: Sequence[Stretch], room: int) -> tuple[list[Stretch], bool]:
    """Folds what is the same, so that a change deep in a long text is still shown."""
    if sum(max(map(len, stretch)) for stretch in stretches) <= room // 2:
        return list(stretches), False
    kept: list[Stretch] = []
    cut = False
    for stretch in stretches:
        if room <= 0:
            return [*kept, Stretch(_FOLD, _FOLD)], True
        if stretch.changed:
            cut = max(map(len, stretch)) > room
            stretch = Stretch(clip(stretch.before, room), clip(stretch.after, room))
        elif len(stretch.after) > 3 * _CONTEXT:
            folded = stretch.after[:_CONTEXT] + _FOLD + stretch.after[-_CONTEXT:]
            stretch = Stretch(folded, folded)
        kept.append(stretch)
        room -= max(map(len, stretch))
    return kept, cut
