"""Rules on each key of a case that both sides have, as its declaration says."""

from collections.abc import Callable, Iterator
from functools import partial

from hardgate.decision.ratchet.edit_log import EditLog, shown
from hardgate.decision.ratchet.suite_keys import counterpart
from hardgate.grading import implied
from hardgate.grading.checks import label, parts
from hardgate.messages import Argument, Keyword, Message, Name, some
from hardgate.model.keys import Ruling, keys_of
from hardgate.model.spec import CaseSpec
from hardgate.model.suite import Case, Check
from hardgate.model.values import Json, as_text, digest


def rule_on_case(log: EditLog, old: Case, new: Case) -> None:
    """`expected` and `forbidden_claims` are checks by now, and `checks` rules on the data too."""
    for name, key in keys_of(CaseSpec).items():
        if key.ruling is Ruling.OWN:
            OWN_RULINGS[name](log, old, new)
        elif key.ruling is Ruling.MAY_SWITCH_OFF:
            _switch(name, key.effect or Message("ratchet.asks_less"), log, old, new)
        elif key.ruling is not Ruling.MAY_ADD or name in old.given_digests:
            _given(name, log, old, new)
    _given("routes", log, old, new)


def _given(key: str, log: EditLog, old: Case, new: Case) -> None:
    before, after = old.given.get(key), new.given.get(key)
    if old.given_digests.get(key) != new.given_digests.get(key) and digest(before) != digest(after):
        log.weaker(key, _changed(Keyword(key), new, before, after), after, case=new)


def _changed(key: Argument, case: Case, before: Json, after: Json) -> Message:
    values = {"before": shown(before), "after": shown(after)}
    return Message("ratchet.case_key_changed", key=key, case=Name(case.id), **values)


def _switch(key: str, effect: Message, log: EditLog, old: Case, new: Case) -> None:
    if getattr(new, key) and not getattr(old, key):
        what = Message("ratchet.case_switched", case=Name(new.id), effect=effect)
        log.weaker(key, what, True, case=new)
    elif getattr(old, key) and not getattr(new, key):
        what = Message("ratchet.dropped", key=Keyword(key))
        log.free(key, what, case=new, shared=True, place=new.place)


def _gate(log: EditLog, old: Case, new: Case) -> None:
    if old.gate and old.gate != new.gate:
        what = Message("ratchet.no_longer_gate", case=Name(new.id), gate=Name(old.gate))
        log.weaker("gate", what, new.gate, case=new)
    elif new.gate != old.gate:
        log.free("gate", Message("ratchet.now_gate", case=Name(new.id)), case=new)


def _label(key: str, log: EditLog, old: Case, new: Case) -> None:
    """A label matters where a threshold, a requirement or a filter reads it."""
    before, after, policy = getattr(old, key), getattr(new, key), log.old.policy
    if before == after:
        return
    required = {"category": policy.requires.categories, "scenario": policy.requires.scenarios}
    rendered = key in log.old.target.names
    bounded = any(threshold.per == key for threshold in policy.thresholds)
    counted = any(value in required.get(key, ()) for value in (before, after))
    was, now = (Name(value) if value else Message("ratchet.none") for value in (before, after))
    term = Message(f"common.term.{key}")
    what = Message("ratchet.label_changed", key=term, case=Name(new.id), before=was, after=now)
    if rendered or bounded or counted or (key == "layer" and before):
        log.weaker("field" if rendered else key, what, [key, after], case=new)
    else:
        log.free(key, what, case=new)


def _tags(log: EditLog, old: Case, new: Case) -> None:
    if set(old.tags) - set(new.tags) or (old.tags != new.tags and "tags" in log.old.target.names):
        values = {"before": Name(shown(old.tags)), "after": Name(shown(new.tags))}
        term = Message("common.term.tags")
        what = Message("ratchet.label_changed", key=term, case=Name(new.id), **values)
        log.weaker("tags", what, sorted(new.tags), case=new)


def _spelled(value: Json) -> str:
    """`1` and "1" are the same input, as both reach the target as text."""
    return digest(value) if isinstance(value, dict | list) else as_text(value)


def _data(log: EditLog, old: Case, new: Case) -> bool:
    """Whether any of its data changed."""
    before, after = {**log.old.vars, **old.fields}, {**log.new.vars, **new.fields}
    for name in old.spelled | new.spelled:
        for data, case in ((before, old), (after, new)):
            if name in case.words:
                data[name] = case.words[name]
    rankings = {ranking.relevant for suite in (log.old, log.new) for ranking in suite.rankings}
    changed = False
    # A field may name a data file, whose content is then part of what a record accepts.
    gained = sorted(new.data_files[path] for path in new.data_files.keys() - old.data_files.keys())
    for name in (name for name in {**before, **after} if name not in rankings):
        own = name in old.fields or name in new.fields
        same = name in before and name in after and _spelled(before[name]) == _spelled(after[name])
        if same or _is_free(log, name, before, after, own=own):
            continue
        changed, key, was, now = True, Name(name), before.get(name), after.get(name)
        if name not in after:
            what = Message(
                "ratchet.field_removed" if own else "ratchet.var_removed",
                key=key,
                case=Name(new.id),
            )
        elif own:
            what = _changed(key, new, was, now)
        else:
            what = Message("ratchet.var_changed", key=key, before=shown(was), after=shown(now))
        log.weaker("field" if own else "vars", what, [name, now, gained], case=new, shared=not own)
    return changed


def _is_free(log: EditLog, name: str, before: Json, after: Json, *, own: bool) -> bool:
    old, new = log.old.reads, log.new.reads
    if name not in before:
        return not (own and name in log.new.target.names) and name not in old.names
    # Such a var belongs to the target, or to `conditions`, which has a reason of its own.
    dropped = name not in after and name not in new.names
    return not own and (dropped or name in old.condition_names & new.condition_names)


def _data_files(log: EditLog, old: Case, new: Case, *, data_changed: bool) -> bool:
    gained = sorted(set(new.data_files.values()) - set(old.data_files.values()))
    changed = False
    for path, before in old.data_files.items():
        after = new.data_files.get(path)
        gone = after is None and before not in new.data_files.values()
        replaced = gone and gained and not data_changed
        if replaced or after not in (None, before):
            changed = True
            what = Message(
                "ratchet.file_replaced" if replaced else "ratchet.file_changed", path=Name(path)
            )
            log.weaker(
                "file", what, [path, after or gained], case=new, shared=True, place=new.place
            )
    return changed


def _relevant(log: EditLog, old: Case, new: Case) -> None:
    for ranking, before in zip(log.old.rankings, old.relevant, strict=True):
        if (other := counterpart(ranking, log.old, log.new)) is None:
            continue
        after = new.relevant[log.new.rankings.index(other)]
        if wider := [name for name, grade in after.items() if grade != before.get(name, 0)]:
            what = Message("ratchet.more_relevant", case=Name(new.id), ids=some(wider))
            log.weaker("relevant", what, [ranking.name, after], case=new)
        elif before != after:
            log.free("relevant", Message("ratchet.less_relevant", case=Name(new.id)), case=new)


def _unmatched(log: EditLog, old: Case, new: Case) -> Iterator[tuple[Check, Check | None]]:
    """Each check that lost something, with its namesake if it still has one."""
    first = [next(iter(suite.spec.dimensions), None) for suite in (log.old, log.new)]

    def keeps(before: Check, after: Check) -> bool:
        placed = (before.dimension or first[0]) == (after.dimension or first[1])
        dimension = placed or before.dimension == after.dimension or not log.old.spec.dimensions
        named_after_it = (before.gate, after.gate) == (label(before), label(after))
        gate = before.gate in (None, after.gate, new.gate) or named_after_it
        layer = before.layer in (None, after.layer)
        return dimension and gate and layer and before.weight == after.weight

    rest = list(new.checks)
    for check in old.checks:
        alike = [other for other in rest if other.key == check.key]
        if kept := next((other for other in alike if keeps(check, other)), None):
            rest.remove(kept)
        elif check.predicate != implied.NEVER_PRINT:
            yield check, next(iter(alike), None)


def _checks(log: EditLog, old: Case, new: Case, *, inputs_changed: bool) -> None:
    known = {check.key for check in old.checks}
    added = [c for c in new.checks if c.key not in known and c.predicate != implied.NEVER_PRINT]
    lost = list(_unmatched(log, old, new))
    for check, namesake in lost:
        is_kept = check.shared in log.shared_checks[1]
        if inputs_changed and is_kept:
            continue
        like = (c for c in added if (c.at, c.predicate) == (check.at, check.predicate))
        successor, name = namesake or next(like, None), Name(label(check))
        if check.shared and not is_kept:
            fresh = sorted(log.shared_checks[1] - log.shared_checks[0])
            what = Message(
                "ratchet.shared_changed" if fresh and successor else "ratchet.shared_removed",
                check=name,
            )
            value = [check.shared, fresh, successor and not successor.shared and successor.key]
            place = successor and successor.place
            log.weaker("checks", what, value, case=new, shared=True, place=place)
        else:
            successors = [successor] if successor else added
            now = [(c.key, c.gate, c.dimension, c.weight, c.layer) for c in successors]
            loss = _loss(check, successor)
            what = Message("ratchet.check_edited", check=name, case=Name(new.id), loss=loss)
            log.weaker("checks", what, [check.key, sorted(map(digest, now))], case=new)
    for check in () if lost else added:
        what = Message("ratchet.check_added", check=Name(label(check)))
        log.free("checks", what, case=new, shared=True, place=check.place)


def _loss(check: Check, successor: Check | None) -> Message:
    if successor is None:
        return Message("ratchet.loss.removed", before=shown(check.argument))
    if check.gate not in (None, successor.gate):
        return Message("ratchet.loss.gate", gate=Name(check.gate))
    if digest(check.argument) != digest(successor.argument):
        before, after = shown(check.argument), shown(successor.argument)
        return Message("ratchet.loss.argument", before=before, after=after)
    keys = ("ignore_case", "weight", "dimension", "layer")
    others = [key for key in keys if getattr(check, key) != getattr(successor, key)]
    if not others and any(part.predicate == "script" for part in parts(check)):
        return Message("ratchet.loss.script")
    return Message("ratchet.loss.keys", keys=[Keyword(f"`{key}`") for key in others or ["when"]])


def _content(log: EditLog, old: Case, new: Case) -> None:
    data = _data(log, old, new)
    files = _data_files(log, old, new, data_changed=data)
    _checks(log, old, new, inputs_changed=data or files)
    _relevant(log, old, new)


OWN_RULINGS: dict[str, Callable[[EditLog, Case, Case], None]] = {
    **{key: partial(_label, key) for key in ("category", "scenario", "layer")},
    "tags": _tags,
    "gate": _gate,
    "checks": _content,
}
