"""Masks a value, withholds what the policy does not keep, and only then cuts what is long.

It goes by types alone: the marks of `model/disclosure.py`, and the arguments of messages.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import compress
from operator import attrgetter, is_
from typing import Any, Literal, NamedTuple, TypeVar, cast, get_args, get_origin, get_type_hints

from msgspec import NODEFAULT, Struct, field, structs

from hardgate.messages import Argument, Message, Name, sentences, verbatim
from hardgate.model.disclosure import Bounded, Keep, KeptUpTo, Masking, Settings
from hardgate.model.errors import Diagnostic, InputError, ProgramError
from hardgate.model.revisions import Origin, Revision
from hardgate.model.values import Json, as_text, clip, is_number
from hardgate.redaction.masking import Masker, path_replacer

T = TypeVar("T")
LONGEST_VALUE = 2000
_REMEMBERED_TEXTS = 32
_NOTHING = verbatim("")
_POLICIES = get_args(Keep)
_FIGURES = (int, float, bool, type(None))
_RECORDS = (Struct, Origin, Revision)
_LAST_LINES, _LINE_CHARACTERS = 15, 500


class Redaction(Struct, frozen=True, dict=True):
    masker: Masker = field(default_factory=lambda: Masker(()))
    paths: Mapping[str, str] = field(default_factory=dict)
    """The paths and addresses of this run, each with its stand-in."""
    keep: Keep = "all"

    def judged(self, value: T) -> T:
        """A value to judge, compare or digest. Only whole secrets are masked, and it is neither
        withheld nor cut."""
        return cast(T, _walk(value, _JUDGED, self))

    def shown(self, value: T) -> T:
        """The same with the parts of secrets masked too, for a value that is no longer judged."""
        return cast(T, _walk(value, _SHOWN, self))

    @cached_property
    def _masks(self) -> Mapping[Masking, Callable[[str], str]]:
        named = path_replacer(self.paths)

        def then(mask: Callable[[str], str]) -> Callable[[str], str]:
            if not self.masker.secrets:
                return named
            # One output is masked for its digest, for itself and for each check that quotes it.
            return lru_cache(_REMEMBERED_TEXTS)(lambda text: mask(named(text)))

        whole, thorough = then(self.masker.text), self.masker.thorough
        return {
            Masking.NEVER: str,
            Masking.DISTINCT: then(self.masker.name),
            Masking.WHOLE: whole,
            Masking.PARTS: whole if thorough is self.masker else then(thorough.text),
        }


def redact(value: T, redaction: Redaction) -> T:
    """Takes a record, a diagnostic, a message or users' JSON, or a collection of these. What
    needs no change is not copied."""
    return cast(T, _walk(value, _KEPT if redaction.keep == "all" else _WITHHELD, redaction))


def with_last_lines(error: ProgramError, redaction: Redaction) -> InputError:
    """What an error may quote of a user's program. That is masked whole, and only then cut."""
    [found] = error.diagnostics
    if not error.printed.strip():
        return InputError([found])
    if redaction.keep == "all":
        masked = redaction.masker.thorough.cut_text(error.printed)
        last = masked.strip().splitlines()[-_LAST_LINES:]
        said = Message("redaction.last_lines", lines=[clip(one, _LINE_CHARACTERS) for one in last])
    else:
        said = Message("redaction.output_withheld")
    return InputError([found._replace(remedy=sentences(found.remedy, said))])


class _Rule(Struct, frozen=True):
    masking: Masking
    withholds: bool = False
    """Users' text gives way to a stand-in."""
    is_json: bool = True
    """A number can then be a secret too."""
    settings: Settings | None = None
    bounded: Bounded | None = None
    cuts_messages: bool = True


_JUDGED, _SHOWN = (_Rule(each, cuts_messages=False) for each in (Masking.WHOLE, Masking.PARTS))
_KEPT, _WITHHELD = _Rule(Masking.PARTS), _Rule(Masking.PARTS, withholds=True)


def _walk(value: Any, rule: _Rule, redaction: Redaction) -> Any:
    if isinstance(value, str):
        if rule.withholds:
            return str(_stand_in(redaction))
        masked = redaction._masks[rule.masking](value)
        return value if masked == value else masked
    if isinstance(value, _RECORDS):
        return _record(value, redaction)
    if isinstance(value, Message):
        if rule.withholds and redaction.keep == "results" and value.id == _NOTHING.id:
            # A page then says what it can from the record's other fields.
            return _NOTHING
        return value.map(lambda text: _argument(text, rule, redaction))
    if isinstance(value, Diagnostic):
        message, remedy = _walk((value.message, value.remedy), rule, redaction)
        return value._replace(message=message, remedy=remedy)
    if isinstance(value, (list, tuple)):
        items = [_walk(item, rule, redaction) for item in value]
        if all(map(is_, items, value)):
            return value
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, _FIGURES):
        if not (rule.is_json and is_number(value) and (value or rule.withholds)):
            return value
        masked = _walk(spelled := as_text(value), rule, redaction)
        return value if masked == spelled else masked
    entries: dict[str, Any] = {}
    for key, item in value.items():
        name = _walk(key, rule, redaction)
        # Two keys that are masked alike must both stay.
        name = f"{name}-{len(entries)}" if name in entries else name
        entries[name] = _walk(item, rule, redaction)
    return value if entries == value else entries


def _argument(text: str, rule: _Rule, redaction: Redaction) -> Argument:
    is_name = isinstance(text, Name)
    if rule.withholds and not is_name:
        return _stand_in(redaction)
    shown = redaction._masks[rule.masking](text)
    if rule.cuts_messages:
        shown = clip(shown, LONGEST_VALUE)
    return Name(shown) if is_name else str(shown)


def _stand_in(redaction: Redaction) -> Message:
    return Message("common.withheld" if redaction.keep == "status" else "redaction.unpublished")


def _record(record: Any, redaction: Redaction) -> Any:
    kind: type = type(record)
    rules, read, blanks = _plan(kind, redaction.keep)
    changed, values = blanks.copy(), read(record)
    for (name, rule), old in compress(zip(rules, values, strict=False), values):
        if rule.settings:
            new = _settings(old, rule.settings, rule, redaction)
        else:
            new = _walk(old, rule, redaction)
        if rule.bounded and not (rule.bounded.unless and getattr(record, rule.bounded.unless)):
            new = _cut(new, rule.bounded)
        if new is not old:
            changed[name] = new
    if not changed:
        return record
    if isinstance(record, Struct):
        return structs.replace(record, **changed)
    return dataclasses.replace(record, **changed)


def _settings(values: Json, settings: Settings, rule: _Rule, redaction: Redaction) -> Json:
    if not isinstance(values, Mapping):
        return None if rule.withholds else _walk(values, rule, redaction)
    kept = structs.replace(rule, withholds=False)
    return {
        key: "…" if rule.withholds and key not in settings.public else _walk(value, kept, redaction)
        for key, value in values.items()
    }


def _cut(value: Json, bounded: Bounded) -> Json:
    if not isinstance(value, str | list | dict) or len(text := as_text(value)) <= LONGEST_VALUE:
        return value
    return "…" + text[1 - LONGEST_VALUE :] if bounded.keeps_end else clip(text, LONGEST_VALUE)


class _Plan(NamedTuple):
    rules: Sequence[tuple[str, _Rule]]
    """For each field that is walked."""
    read: Callable[[Any], Sequence[Any]]
    """Gives the values of those fields in one call, as most of them are empty."""
    blanks: dict[str, Any]
    """What stands in for each field that is withheld."""


@cache
def _plan(kind: type, keep: Keep) -> _Plan:
    rules, blanks = {}, {}
    for name, hint in get_type_hints(kind, include_extras=True).items():
        marks = {type(mark): mark for mark in getattr(hint, "__metadata__", ())}
        bare = hint.__origin__ if marks else hint
        leaves = set(_leaves(bare)) - set(_FIGURES)
        nested = {leaf for leaf in leaves if leaf is Message or _is_record(leaf)}
        masking, settings = marks.get(Masking, Masking.PARTS), marks.get(Settings)
        kept = marks.get(KeptUpTo, KeptUpTo("all" if leaves - nested else "results"))
        withheld = _POLICIES.index(keep) > _POLICIES.index(kept.policy)
        if withheld and not settings:
            blanks[name] = _blank(kind, name, bare)
        elif nested or (leaves and masking is not Masking.NEVER):
            withholds = withheld or (keep != "all" and Masking not in marks)
            bounded = marks.get(Bounded)
            rules[name] = _Rule(masking, withholds, Any in leaves, settings, bounded)
    # With fewer than two names it would give no tuple.
    return _Plan(list(rules.items()), attrgetter(*rules, "__class__", "__class__"), blanks)


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, _RECORDS)


def _leaves(hint: Any) -> Iterator[Any]:
    """The types that a hint is made of, but for `Literal`s."""
    if get_origin(hint) is None:
        yield hint
    elif get_origin(hint) is not Literal:
        for part in get_args(hint):
            yield from () if part is Ellipsis else _leaves(part)


def _blank(kind: type[Struct], name: str, hint: Any) -> Any:
    of = next(each for each in structs.fields(kind) if each.name == name)
    if of.default_factory is not NODEFAULT:
        return of.default_factory()
    if of.default is not NODEFAULT:
        return of.default
    empty: dict[Any, Any] = {str: "", tuple: (), Mapping: {}}
    return empty.get(get_origin(hint) or hint)
