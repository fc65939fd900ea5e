"""Rules on the inputs, targets, assertions and scorers that another tool's log gives its cases.

Only that tool can apply them, so an edit that is not plainly stricter is a weakening.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hardgate.decision.ratchet.edit_log import DEFINITION, EditLog, shown
from hardgate.messages import Message, Name
from hardgate.model.scores import Criterion, Definition
from hardgate.model.suite import Case
from hardgate.model.values import Json, digest, is_number

_MOST_APART = 3
"""More different edits of one thing than these are told as one, such as a new data set."""


class _Edit(NamedTuple):
    name: str
    what: Message
    value: Json
    """What a record accepts. None for an edit that is free."""


def rule_on_definitions(log: EditLog) -> None:
    before = {case.id: case.definition for case in log.old.cases if case.definition}
    found = defaultdict[str, dict[str, tuple[_Edit, list[Case]]]](dict)
    for case in log.new.cases if before else ():
        if case.id in before and before[case.id] != case.definition:
            for edit in _edits(before[case.id], case.definition or Definition(inputs="")):
                if edit.value is None:
                    log.free(DEFINITION, edit.what, place=case.place)
                else:
                    found[edit.name].setdefault(digest(edit.value), (edit, []))[1].append(case)
    for name, alike in found.items():
        groups = [[one] for one in alike.values()]
        for group in groups if len(groups) <= _MOST_APART else [list(alike.values())]:
            value = digest(sorted([e.value, sorted(c.id for c in cases)] for e, cases in group))
            for case in (case for _, cases in group for case in cases):
                what, kind = group[0][0].what, DEFINITION if name else "field"
                log.weaker(kind, what, value, case=case, shared=True, place=case.place)


def _edits(old: Definition, new: Definition) -> Iterator[_Edit]:
    if old.inputs != new.inputs:
        yield _Edit("", Message("eval_log.edit.inputs"), [new.inputs])
    # Where assertions are averaged, a second copy of one counts too.
    lost, added = list(old.criteria), []
    for criterion in new.criteria:
        if same := next((other for other in lost if other.key == criterion.key), None):
            lost.remove(same)
        else:
            added.append(criterion)
    for criterion in list(lost):
        if heir := next((other for other in added if _is_stricter(other, criterion)), None):
            yield _Edit(heir.name, Message("eval_log.edit.stricter", name=Name(heir.name)), None)
            lost.remove(criterion)
            added.remove(heir)
    for criterion in lost:
        name, was = Name(criterion.name), _shown(criterion)
        if heir := next((other for other in added if other.name == name), None):
            added.remove(heir)
            what = Message("eval_log.edit.changed", name=name, before=was, after=_shown(heir))
        else:
            what = Message("eval_log.edit.removed", name=name, before=was)
        yield _Edit(name, what, [criterion.key, heir.key if heir else ""])
    new_checks = {criterion.key for criterion in added if criterion.is_check}
    for criterion in added:
        name = Name(criterion.name)
        if criterion.is_check or (criterion.readers and new_checks >= set(criterion.readers)):
            yield _Edit(name, Message("eval_log.edit.added", name=name), None)
        else:
            what = Message("eval_log.edit.set", name=name, after=_shown(criterion))
            yield _Edit(name, what, ["", criterion.key])


def _shown(criterion: Criterion) -> str:
    value = criterion.value
    return shown(value["value"] if isinstance(value, dict) and [*value] == ["value"] else value)


def _has_part(new: Json, old: Json) -> bool:
    """A template or a file may give any text."""
    are_plain = all(isinstance(v, str) and "{" not in v and "://" not in v for v in (new, old))
    return are_plain and old in new


def _has_items(new: Json, old: Json) -> bool:
    return isinstance(new, list) and isinstance(old, list) and all(item in new for item in old)


def _is_above(new: Json, old: Json) -> bool:
    return is_number(new) and is_number(old) and new >= old


_Order = Callable[[Json, Json], bool]
_VALUES: dict[str, _Order] = {
    **dict.fromkeys(("contains", "icontains"), _has_part),
    **dict.fromkeys(("not-contains", "not-icontains"), lambda new, old: _has_part(old, new)),
    **dict.fromkeys(("contains-all", "icontains-all", "not-contains-any"), _has_items),
    **dict.fromkeys(("contains-any", "icontains-any"), lambda new, old: _has_items(old, new)),
    "starts-with": lambda new, old: _has_part(new, old) and new.startswith(old),
}
"""For promptfoo's assertions: whether one `value` demands all that another does."""
_THRESHOLDS: dict[str, _Order] = {
    **dict.fromkeys(("cost", "latency", "levenshtein"), lambda new, old: _is_above(old, new)),
    **dict.fromkeys(
        ("similar", "llm-rubric", "g-eval", "rouge-n", "bleu", "assert-set"), _is_above
    ),
}


_WITHIN = ("contains", "icontains", "starts-with")


def _is_within(whole: Json, part: Criterion) -> bool:
    """Whether a text that equals the one would pass the other."""
    are_plain = all(isinstance(v, dict) and [*v] == ["value"] for v in (whole, part.value))
    return are_plain and _VALUES[part.name](whole["value"], part.value["value"])


def _is_stricter(new: Criterion, old: Criterion) -> bool:
    """A stored value that was masked or cut compares as different, which is the safe side."""
    if new.name != old.name:
        return new.name == "equals" and old.name in _WITHIN and _is_within(new.value, old)
    if new.name == "threshold":
        return _is_above(new.value, old.value)
    if not (isinstance(new.value, dict) and isinstance(old.value, dict)):
        return False
    orders = {"value": _VALUES.get(new.name), "threshold": _THRESHOLDS.get(new.name)}
    changed = [
        key for key in {**old.value, **new.value} if old.value.get(key) != new.value.get(key)
    ]
    return bool(changed) and all(
        (order := orders.get(key)) and order(new.value.get(key), old.value.get(key))
        for key in changed
    )
