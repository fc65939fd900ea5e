"""The ruling on each key of a case that both sides have."""

from collections.abc import Callable, Iterator

from hardgate.decision.failure_messages import some
from hardgate.decision.ratchet.edit_log import EditLog
from hardgate.decision.ratchet.suite_keys import counterpart
from hardgate.grading import implied
from hardgate.grading.checks import label, parts
from hardgate.model.suite import Case, Check
from hardgate.model.values import Json, as_text, digest

Ruling = Callable[[EditLog, Case, Case], None]


def _no_bearing(notes: EditLog, old: Case, new: Case) -> None:
    """Prose, the id that paired them, or what has become part of the other keys."""


def _given(key: str) -> Ruling:
    def rule(notes: EditLog, old: Case, new: Case) -> None:
        before, after = old.given.get(key), new.given.get(key)
        if old.given_digests.get(key) == new.given_digests.get(key) or digest(before) == digest(
            after
        ):
            return
        if key == "verify" and key not in old.given_digests:
            return
        message = f"`{key}` of `{new.id}` changed: {notes.change(before, after)}."
        notes.weaker(key, message, after, case=new)

    return rule


def _switch(key: str, meaning: str) -> Ruling:
    def rule(notes: EditLog, old: Case, new: Case) -> None:
        if getattr(new, key) and not getattr(old, key):
            notes.weaker(key, f"`{new.id}` {meaning}.", True, case=new)
        elif getattr(old, key) and not getattr(new, key):
            notes.free(key, f"`{key}` was dropped.", case=new, shared=True, place=new.place)

    return rule


def _gate(notes: EditLog, old: Case, new: Case) -> None:
    if old.gate and old.gate != new.gate:
        notes.weaker(
            "gate", f"`{new.id}` is no longer the hard gate `{old.gate}`.", new.gate, case=new
        )
    elif new.gate != old.gate:
        notes.free("gate", f"`{new.id}` is now a hard gate.", case=new)


def _label(key: str) -> Ruling:
    """A label matters where a threshold, a requirement or a filter reads it."""

    def rule(notes: EditLog, old: Case, new: Case) -> None:
        before, after = getattr(old, key), getattr(new, key)
        if before == after:
            return
        policy = notes.old.policy
        required = {"category": policy.requires.categories, "scenario": policy.requires.scenarios}
        rendered = key in notes.old.target_names
        bounded = any(threshold.per == key for threshold in policy.thresholds)
        counted = any(value in required.get(key, ()) for value in (before, after))
        message = f"The {key} of `{new.id}` changed: {before or 'none'} → {after or 'none'}."
        if rendered or bounded or counted or (key == "layer" and before):
            notes.weaker("field" if rendered else key, message, [key, after], case=new)
        else:
            notes.free(key, message, case=new)

    return rule


def _tags(notes: EditLog, old: Case, new: Case) -> None:
    lost = sorted(set(old.tags) - set(new.tags))
    if lost or (old.tags != new.tags and "tags" in notes.old.target_names):
        message = f"The tags of `{new.id}` changed: {notes.change(old.tags, new.tags)}."
        notes.weaker("tags", message, sorted(new.tags), case=new)


def _spelled(value: Json) -> str:
    """`1` and "1" are the same input, as both reach the target as text."""
    return digest(value) if isinstance(value, dict | list) else as_text(value)


def _data(notes: EditLog, old: Case, new: Case) -> bool:
    """Whether any of its data changed."""
    before, after = {**notes.old.vars, **old.fields}, {**notes.new.vars, **new.fields}
    rankings = {ranking.relevant for suite in (notes.old, notes.new) for ranking in suite.rankings}
    changed = False
    # A field may name a data file, whose content is then part of what a record accepts.
    gained = sorted(new.material[path] for path in new.material.keys() - old.material.keys())
    for name in (name for name in {**before, **after} if name not in rankings):
        own = name in old.fields or name in new.fields
        if name in before and name in after and _spelled(before[name]) == _spelled(after[name]):
            continue
        if _is_free(notes, name, before, after, own=own):
            continue
        changed = True
        what = (
            "was removed"
            if name not in after
            else f"changed: {notes.change(before.get(name), after[name])}"
        )
        if own:
            notes.weaker(
                "field",
                f"`{name}` of `{new.id}` {what}.",
                [name, after.get(name), gained],
                case=new,
            )
        else:
            notes.weaker(
                "vars",
                f"The var `{name}` {what}.",
                [name, after.get(name), gained],
                case=new,
                shared=True,
            )
    return changed


def _is_free(notes: EditLog, name: str, before: Json, after: Json, *, own: bool) -> bool:
    if name not in before:
        fed = own and name in notes.new.target_names
        return not fed and name not in notes.old.used_names
    if own:
        return False
    # Such a var belongs to the target, or to `conditions`, which has a reason of its own.
    dropped = name not in after and name not in notes.new.used_names
    return dropped or name in notes.old.condition_names & notes.new.condition_names


def _material(notes: EditLog, old: Case, new: Case, *, data_changed: bool) -> bool:
    gained = sorted(set(new.material.values()) - set(old.material.values()))
    changed = False
    for path, before in old.material.items():
        after = new.material.get(path)
        replaced = (
            after is None and before not in new.material.values() and gained and not data_changed
        )
        if replaced or after not in (None, before):
            changed = True
            message = f"The file `{path}` {'was replaced by another' if replaced else 'changed'}."
            notes.weaker(
                "file", message, [path, after or gained], case=new, shared=True, place=new.place
            )
    return changed


def _relevant(notes: EditLog, old: Case, new: Case) -> None:
    for ranking, before in zip(notes.old.rankings, old.relevant, strict=True):
        if (other := counterpart(ranking, notes.old, notes.new)) is None:
            continue
        after = new.relevant[notes.new.rankings.index(other)]
        if wider := [name for name, grade in after.items() if grade != before.get(name, 0)]:
            message = (
                f"`{new.id}` counts more as relevant, or grades it anew: "
                f"{notes.shown(some(wider))}."
            )
            notes.weaker("relevant", message, [ranking.name, after], case=new)
        elif before != after:
            notes.free("relevant", f"`{new.id}` counts less as relevant.", case=new)


def _unmatched(notes: EditLog, old: Case, new: Case) -> Iterator[tuple[Check, Check | None]]:
    """Each check that lost something, with its namesake if it still has one."""
    first = next(iter(notes.old.dimensions), None), next(iter(notes.new.dimensions), None)

    def keeps(before: Check, after: Check) -> bool:
        placed = (before.dimension or first[0]) == (after.dimension or first[1])
        dimension = placed or before.dimension == after.dimension or not notes.old.dimensions
        named_after_it = (before.gate, after.gate) == (label(before), label(after))
        gate = before.gate in (None, after.gate, new.gate) or named_after_it
        return (
            dimension
            and gate
            and before.weight == after.weight
            and before.layer in (None, after.layer)
        )

    rest = list(new.checks)
    for check in old.checks:
        alike = [other for other in rest if other.key == check.key]
        if kept := next((other for other in alike if keeps(check, other)), None):
            rest.remove(kept)
        elif check.predicate != implied.NEVER_PRINT:
            yield check, next(iter(alike), None)


def _checks(notes: EditLog, old: Case, new: Case, *, inputs_changed: bool) -> None:
    known = {check.key for check in old.checks}
    added = [c for c in new.checks if c.key not in known and c.predicate != implied.NEVER_PRINT]
    lost = list(_unmatched(notes, old, new))
    for check, namesake in lost:
        if inputs_changed and check.shared and check.shared in notes.new.shared_checks:
            continue
        like = (c for c in added if (c.at, c.predicate) == (check.at, check.predicate))
        successor = namesake or next(like, None)
        what = _loss(notes, check, successor)
        if check.shared and check.shared not in notes.new.shared_checks:
            fresh = sorted(notes.new.shared_checks - notes.old.shared_checks)
            what = "changed" if fresh and successor else "was removed"
            value = [check.shared, fresh, successor and not successor.shared and successor.key]
            message = f"The suite's check `{label(check)}` {what}."
            notes.weaker(
                "checks", message, value, case=new, shared=True, place=successor and successor.place
            )
        else:
            now = [
                (c.key, c.gate, c.dimension, c.weight, c.layer)
                for c in ([successor] if successor else added)
            ]
            message = f"The check `{label(check)}` of `{new.id}` {what}."
            notes.weaker("checks", message, [check.key, sorted(map(digest, now))], case=new)
    for check in () if lost else added:
        notes.free(
            "checks",
            f"The check `{label(check)}` was added.",
            case=new,
            shared=True,
            place=check.place,
        )


def _loss(notes: EditLog, check: Check, successor: Check | None) -> str:
    if successor is None:
        return f"was removed: it asked for {notes.shown(check.argument)}"
    if check.gate not in (None, successor.gate):
        return f"is no longer the hard gate `{check.gate}`"
    if digest(check.argument) != digest(successor.argument):
        return f"changed: {notes.change(check.argument, successor.argument)}"
    keys = ("ignore_case", "weight", "dimension", "layer")
    others = [key for key in keys if getattr(check, key) != getattr(successor, key)]
    scripted = any(part.predicate == "script" for part in parts(check))
    return (
        "has another "
        f"{' and '.join(f'`{key}`' for key in others) or ('script' if scripted else '`when`')}"
    )


def _content(notes: EditLog, old: Case, new: Case) -> None:
    data = _data(notes, old, new)
    files = _material(notes, old, new, data_changed=data)
    _checks(notes, old, new, inputs_changed=data or files)
    _relevant(notes, old, new)


RULINGS: dict[str, Ruling] = {
    **dict.fromkeys(("id", "note", "use", "expected", "forbidden_claims"), _no_bearing),
    **{key: _given(key) for key in ("args", "env", "stdin", "files", "verify", "routes")},
    **{key: _label(key) for key in ("category", "scenario", "layer")},
    "tags": _tags,
    "gate": _gate,
    "skip": _switch("skip", "is now skipped"),
    "on_demand": _switch("on_demand", "now runs only on demand"),
    "known_miss": _switch("known_miss", "is now marked as a known miss"),
    "checks": _content,
}
"""`expected` and `forbidden_claims` are checks by now, and `checks` rules on the data too."""
