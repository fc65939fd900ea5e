"""Rules on an edit of `target`. It is the change under test, and is free if it hides nothing."""

import posixpath

from hardgate.decision.ratchet.edit_log import EditLog, changed
from hardgate.grading.implied import CLAIM, NEVER_PRINT
from hardgate.messages import Message, Name
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, digest

_NO_EFFECT = frozenset({"jobs"})


def changed_keys(old: Suite, new: Suite) -> list[str]:
    before, after = old.target.settings, new.target.settings
    return [key for key in {**before, **after} if digest(before.get(key)) != digest(after.get(key))]


def is_moved(old: Suite, new: Suite) -> bool:
    """The same words may start another program from another folder."""
    return posixpath.dirname(old.file) != posixpath.dirname(new.file)


def is_edited(old: Suite, new: Suite) -> bool:
    return is_moved(old, new) or not _NO_EFFECT.issuperset(changed_keys(old, new))


def depends_on_code(suite: Suite) -> bool:
    kind, settings, names = suite.target
    return kind.runs_code or "source" in names or "setup" in settings or bool(suite.services)


def rule_on_target(log: EditLog) -> None:
    old, new = log.old.target, log.new.target
    if new.kind.is_recorded and not old.kind.is_recorded:
        log.weaker("target", Message("ratchet.now_recorded"), new.settings, loses="policy")
        return
    weakenings = list(old.kind.weakenings(log.old, log.new))
    for what, value in weakenings:
        log.weaker("target", what, value, loses="policy")
    _unread_fields(log)
    told = {"turns"} if _turns(log) else set()
    keys = [key for key in changed_keys(log.old, log.new) if key not in told]
    if keys == [old.kind.name] and _are_all_told(log, [value for _, value in weakenings]):
        keys = []
    if not (keys or is_moved(log.old, log.new)):
        return
    said = [changed(f"target.{key}", old.settings.get(key), new.settings.get(key)) for key in keys]
    if not (is_edited(log.old, log.new) and log.files.code_changed and depends_on_code(log.old)):
        for what in said:
            log.free("target", what)
        return
    folder = posixpath.dirname(log.new.file)
    if is_moved(log.old, log.new):
        said.append(Message("ratchet.target_moved", folder=Name(folder or ".")))
    value = [folder, {key: new.settings.get(key) for key in keys}]
    log.provisional("target", Message("ratchet.several", edits=said), value)


def _are_all_told(log: EditLog, values: list[Json]) -> bool:
    """Whether each edit under the kind's own key is a weakening, which is tried in any case."""
    before, after = (s.target.settings.get(log.old.target.kind.name) for s in (log.old, log.new))
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return False
    edited = (k for k in {**before, **after} if digest(before.get(k)) != digest(after.get(k)))
    return all([key, after.get(key)] in values for key in edited)


def _turns(log: EditLog) -> bool:
    """`turns` picks the cases' inputs, and the answer that `output` is. So it is free only while
    they stay the same. Returns whether it is a weakening."""
    old, new = log.old.target, log.new.target
    if not (old.converses or new.converses) or "turns" not in changed_keys(log.old, log.new):
        return False
    now, written = {case.id: case for case in log.new.cases}, new.settings.get("turns")
    what = changed("target.turns", old.settings.get("turns"), written)
    pairs = [(case, now[case.id]) for case in log.old.cases if case.id in now]
    edited = [(a, b) for a, b in pairs if (a.turns != b.turns if a.turns else len(b.turns) > 1)]
    is_shorter = any(len(case.turns) < len(was.turns) for was, case in pairs)
    for was, case in edited:
        loses = "policy" if is_shorter else _gates_one_turn(was) or None
        log.weaker("target", what, ["turns", written], case=case, shared=True, loses=loses)
    return bool(edited)


def _gates_one_turn(case: Case) -> bool:
    return any(check.gate and check.predicate not in (CLAIM, NEVER_PRINT) for check in case.checks)


def _unread_fields(log: EditLog) -> None:
    renamed, still_read = log.old.renamed_fields, log.new.target.names
    unread = [name for name in log.old.target.names if renamed.get(name, name) not in still_read]
    kept = {case.id: case for case in log.new.cases} if unread else {}
    for name in sorted(unread):
        for case in (case for case in log.old.cases if name in case.fields and case.id in kept):
            what = Message("ratchet.field_unread", key=Name(name))
            log.weaker("target", what, ["unread", name], case=kept[case.id], shared=True)
