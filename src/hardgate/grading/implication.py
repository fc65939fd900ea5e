"""Whether some checks imply another: all that passes them passes it too. In doubt they do not."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from msgspec.structs import replace

from hardgate.grading import comparing, multisets
from hardgate.grading.answers import forbids_in_answers
from hardgate.grading.extraction import as_part
from hardgate.grading.implied import EXPECTED
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.predicates import PREDICATES, SEARCHES, built_in, interval_of
from hardgate.grading.subjects import Subject
from hardgate.grading.turns import TURNS, in_last_turn, in_turn, of_last_turn, within_turn
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Check
from hardgate.model.values import Json, digest, is_number

_EACH = {"contains_all": "contains", "not_contains_any": "not_contains", "not_one_of": "not_equals"}
_STREAM = lazy_pattern(r"(verify\.)?(output|stdout|stderr|last_line)")
_TEXT = lazy_pattern(
    r"(verify\.)?(stdout|stderr|last_line)|artifact\..*|trace\.commands|turns|file:.*"
)
_AT_LEAST = frozenset({"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"})
_AT_MOST = frozenset({"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"})
_ONLY_NARROW = _AT_LEAST | _AT_MOST | {"type", "required", "enum", "const", "pattern", "properties"}
_PROSE = frozenset({"title", "description", "examples", "$comment"})


def implying(checks: Sequence[Check], old: Check) -> list[Check]:
    """Those of `checks` that together imply `old`. Empty where they do not."""
    usable = [c for c in checks if c.when is None or (old.when and c.when.key == old.when.key)]
    # A check that is rendered for each trial holds only a stand-in here.
    offered = [(c, part) for c in usable if not c.source for part in _demands(c, "output")]
    offered += [(c, alike) for c, part in offered for alike in _elsewhere(part)]
    found: list[Check] = []
    for demand in () if old.source else _demands(old, "output"):
        check = next((c for c, part in offered if _implies(part, demand)), None)
        if check is None:
            return []
        found += [check] * (check not in found)
    return found


def implies_if_text(checks: Sequence[Check], old: Check) -> bool:
    """For `output` or a JSONPath, which only a result shows to be text, and not a list."""
    at = old.at or "output"

    def on_text(check: Check) -> Check:
        return replace(check, at="stdout", key="")

    searches = (c for c in checks if c.predicate in SEARCHES)
    alike = [on_text(c) for c in searches if of_last_turn(c.at or "output") == of_last_turn(at)]
    own = within_turn(at)
    is_open = old.predicate in SEARCHES and (own == "output" or own.startswith("$"))
    return is_open and bool(implying(alike, on_text(old)))


def _demands(check: Check, at: str) -> Iterator[Check]:
    """The single demands that all have to hold, each with its subject."""
    check = replace(check, at=(at := check.at or at))
    if check.predicate == "all_of":
        for branch in check.branches:
            yield from _demands(branch, at)
    elif check.predicate in _EACH:
        for item in check.argument:
            yield replace(check, predicate=_EACH[check.predicate], argument=item, key="")
    elif check.predicate == "length" and isinstance(check.argument, dict):
        for bound, limit in check.argument.items():
            yield replace(check, argument={bound: limit}, key="")
    else:
        yield check


def _elsewhere(demand: Check) -> Iterator[Check]:
    """What it also demands of other subjects of a conversation."""
    at, predicate = demand.at or "", built_in(demand)
    if not (predicate and predicate.test):
        return
    names = [in_last_turn(at)]
    if at == TURNS and forbids_in_answers(demand):
        names = ["output", in_last_turn("output"), in_turn(1, "output")]
    # In a list or a mapping, `output` is searched for a whole item, and a turn for any part.
    elif (own := of_last_turn(at)) != at:
        names = (
            [own]
            if predicate.negated or own != "output" or demand.predicate not in SEARCHES
            else []
        )
    yield from (replace(demand, at=name, key="") for name in names if name)


def _implies(new: Check, old: Check) -> bool:
    if new.predicate == "any_of":
        return all(_all_follow([b], new.at, [old], old.at) for b in new.branches)
    if old.predicate == "any_of":
        return any(_all_follow([new], new.at, [b], old.at) for b in old.branches)
    if (new.at, new.extract) != (old.at, old.extract):
        return False
    if new.key and new.key == old.key:
        return True
    # Another case can make the pattern match elsewhere.
    if new.is_plugin or old.is_plugin or (old.extract and new.ignore_case != old.ignore_case):
        return False
    if new.predicate == old.predicate == "each":
        return _all_follow(new.branches, "$", old.branches, "$")
    # Ignoring case lets more pass, but it forbids more.
    is_negated = old.predicate.startswith("not_")
    if new.ignore_case != old.ignore_case and new.ignore_case != is_negated:
        return False
    if new.predicate == old.predicate and old.predicate in _NARROWER:
        return _NARROWER[old.predicate](new, old)
    if (new.predicate, old.predicate) == ("equals", EXPECTED):
        return isinstance(new.argument, str) and _same(new, old)
    if (new.predicate, old.predicate) == ("contains", "contains_any"):
        return _fewer_options(replace(new, argument=[new.argument]), old)
    if (new.predicate, old.predicate) == ("same_items", "contains"):
        is_text = _STREAM.fullmatch(new.at or "") or _TEXT.fullmatch(new.at or "")
        is_list = not new.extract and (new.at == TURNS or not is_text)
        found = (_holds_part(new.at, item, old.argument, old.ignore_case) for item in new.argument)
        return is_list and any(found)
    return not (is_negated or new.ignore_case) and _passes_as_it_is_fixed(new, old)


def _all_follow(news: Sequence[Check], at: Json, olds: Sequence[Check], old_at: Json) -> bool:
    offered = [part for check in news for part in _demands(check, at)]
    wanted = (part for check in olds for part in _demands(check, old_at))
    return all(any(_implies(part, demand) for part in offered) for demand in wanted)


def _passes_as_it_is_fixed(new: Check, old: Check) -> bool:
    """Where the new check names the whole value, the old one can be tried on that."""
    test = predicate.test if (predicate := built_in(old)) else None
    at = within_turn(new.at or "")
    is_stream, value = new.extract or _STREAM.fullmatch(at), new.argument
    if new.predicate not in ("equals", EXPECTED) or not test or at.startswith("trace."):
        return False
    if is_stream and isinstance(value, list | dict):
        return False
    subject = Subject(value, "stream" if is_stream and isinstance(value, str) else "value")
    if new.extract and isinstance(value, str):
        subject = as_part(value)
    with suppress(UnjudgedError):
        return bool(test(subject, old.argument, old.ignore_case))
    return False


def _holds_part(at: str | None, whole: Json, part: Json, ignore_case: bool) -> bool:
    """Whether what contains `whole` contains `part`."""
    if isinstance(whole, str) and isinstance(part, str) and _TEXT.fullmatch(at or ""):
        return bool(comparing.contains(Subject(whole), part, ignore_case))
    return comparing.same(whole, part, ignore_case, more_keys=at in ("trace.tools", "requests"))


def _fewer_options(new: Check, old: Check) -> bool:
    return all(
        any(_holds_part(new.at, item, option, old.ignore_case) for option in old.argument)
        for item in new.argument
    )


def _passes(new: Check, old: Check) -> bool:
    """For a predicate where any value that passes holds the argument, in its own way."""
    test = PREDICATES[old.predicate].test
    return bool(test and test(Subject(new.argument), old.argument, old.ignore_case))


def _same_items(new: Check, old: Check) -> bool:
    """A call's name is implied by its name with its arguments."""
    subject = Subject(new.argument)
    if new.at == "trace.tools":
        subject = Subject([{"name": c} if isinstance(c, str) else c for c in new.argument], "tools")
    return bool(multisets.same_items(subject, old.argument, old.ignore_case))


def _lengths(wanted: Json) -> tuple[float, float]:
    bounds = wanted if isinstance(wanted, dict) else {"min": wanted, "max": wanted}
    return bounds.get("min", 0), bounds.get("max", math.inf)


def _within(inner: Sequence[float | Fraction], outer: Sequence[float | Fraction]) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _among(items: Json, options: Json, ignore_case: bool = False) -> bool:
    items, options = (v if isinstance(v, list) else [v] for v in (items, options))
    return all(any(comparing.same(i, option, ignore_case) for option in options) for i in items)


def _among_types(new: Json, old: Json) -> bool:
    names = old if isinstance(old, list) else [old]
    return _among(new, [*names, *["integer"] * ("number" in names)])


def _program(check: Check) -> Json:
    """A script is the same in another folder. What it loads from there is tried."""
    return check.files, [word.rpartition("/")[2] for word in check.argument]


def _narrower_schema(new: Json, old: Json) -> bool:
    if not (isinstance(new, dict) and isinstance(old, dict)):
        return digest(new) == digest(old)
    # A named property escapes the rule for other ones.
    closed = {"additionalProperties", "unevaluatedProperties"} & old.keys()
    if closed and new.get("properties", {}).keys() != old.get("properties", {}).keys():
        return False
    addable = _ONLY_NARROW | _PROSE | {"additionalProperties"}
    return new.keys() - old.keys() <= addable and all(
        key in new and _narrower_keyword(key, new[key], old[key]) for key in old.keys() - _PROSE
    )


def _narrower_keyword(key: str, new: Json, old: Json) -> bool:
    if key == "properties":
        return all(name in new and _narrower_schema(new[name], old[name]) for name in old)
    if key == "items":
        return _narrower_schema(new, old)
    if key == "type":
        return _among_types(new, old)
    if key in ("required", "enum"):
        return _among(old, new) if key == "required" else _among(new, old)
    if key in _AT_LEAST | _AT_MOST and is_number(new) and is_number(old):
        return bool(new >= old if key in _AT_LEAST else new <= old)
    return digest(new) == digest(old)


def _same(new: Check, old: Check) -> bool:
    return digest(new.argument) == digest(old.argument)


_NARROWER: dict[str, Callable[[Check, Check], bool]] = {
    **dict.fromkeys(("has_fields", "in_order", "starts_with", "ends_with"), _passes),
    **dict.fromkeys(("equals", "not_equals", "matches", "not_matches", "exists", "json"), _same),
    "min": lambda new, old: new.argument >= old.argument,
    "max": lambda new, old: new.argument <= old.argument,
    "length": lambda new, old: _within(_lengths(new.argument), _lengths(old.argument)),
    "close_to": lambda new, old: _within(interval_of(new.argument), interval_of(old.argument)),
    "contains": lambda new, old: _holds_part(new.at, new.argument, old.argument, old.ignore_case),
    "not_contains": lambda new, old: _holds_part(
        new.at, old.argument, new.argument, new.ignore_case
    ),
    "contains_any": _fewer_options,
    "same_items": _same_items,
    "one_of": lambda new, old: _among(new.argument, old.argument, old.ignore_case),
    "type": lambda new, old: _among_types(new.argument, old.argument),
    "script": lambda new, old: bool(old.files) and _program(new) == _program(old),
    "schema": lambda new, old: _narrower_schema(new.argument, old.argument),
    "similar": lambda new, old: (
        new.argument["to"] == old.argument["to"] and new.argument["min"] >= old.argument["min"]
    ),
}
"""For two checks with one predicate, whether the first asks at least as much."""
