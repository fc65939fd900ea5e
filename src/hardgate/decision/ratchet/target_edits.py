"""Rules on an edit of `target`. It is the change under test, and is free if it hides nothing."""

import posixpath

from hardgate.decision.ratchet.edit_log import EditLog, changed
from hardgate.messages import Message, Name
from hardgate.model.suite import Suite
from hardgate.model.values import digest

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
    for what, value in old.kind.weakenings(log.old, log.new):
        log.weaker("target", what, value, loses="policy")
    _unread_fields(log)
    _turns(log)
    keys = changed_keys(log.old, log.new)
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


def _turns(log: EditLog) -> None:
    """`turns` picks the cases' inputs, so it is free only while they stay the same."""
    old, new = log.old.target, log.new.target
    if not old.converses or "turns" not in changed_keys(log.old, log.new):
        return
    now, written = {case.id: case for case in log.new.cases}, new.settings.get("turns")
    what = changed("target.turns", old.settings["turns"], written)
    pairs = [(case, now[case.id]) for case in log.old.cases if case.id in now]
    loses = "policy" if any(len(case.turns) < len(was.turns) for was, case in pairs) else None
    for case in (case for was, case in pairs if was.turns != case.turns):
        log.weaker("target", what, ["turns", written], case=case, shared=True, loses=loses)


def _unread_fields(log: EditLog) -> None:
    renamed, still_read = log.old.renamed_fields, log.new.target.names
    unread = [name for name in log.old.target.names if renamed.get(name, name) not in still_read]
    kept = {case.id: case for case in log.new.cases} if unread else {}
    for name in sorted(unread):
        for case in (case for case in log.old.cases if name in case.fields and case.id in kept):
            what = Message("ratchet.field_unread", key=Name(name))
            log.weaker("target", what, ["unread", name], case=kept[case.id], shared=True)
