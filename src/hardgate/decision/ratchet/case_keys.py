"""Rules on each key of a case that both sides have, as its declaration says."""

import re
from collections.abc import Callable
from functools import partial

from hardgate.decision.metrics import parse_name
from hardgate.decision.ratchet.check_edits import CheckEdits
from hardgate.decision.ratchet.edit_log import EditLog, shown
from hardgate.decision.ratchet.label_edits import rule_on_label, without_adopted_answer
from hardgate.decision.ratchet.suite_keys import counterpart
from hardgate.grading.turns import without_roles
from hardgate.messages import Argument, Keyword, Message, Name, some
from hardgate.model.keys import Ruling, keys_of
from hardgate.model.spec import CaseSpec
from hardgate.model.suite import Case, Ranking
from hardgate.model.values import Json, as_text, digest, to_json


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
        what = _changed(Keyword(key), new, before, after)
        log.weaker(key, what, after, case=new, alike=before)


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
        log.weaker("gate", what, new.gate, case=new, alike=old.gate == old.id or old.gate)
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
        log.weaker("field" if rendered else key, what, [key, after], case=new, alike=before)
    else:
        log.free(key, what, case=new)


def _tags(log: EditLog, old: Case, new: Case) -> None:
    if set(old.tags) - set(new.tags) or (old.tags != new.tags and "tags" in log.old.target.names):
        values = {"before": Name(shown(old.tags)), "after": Name(shown(new.tags))}
        term = Message("common.term.tags")
        what = Message("ratchet.label_changed", key=term, case=Name(new.id), **values)
        log.weaker("tags", what, sorted(new.tags), case=new, alike=sorted(old.tags))


def _spelled(value: Json) -> str:
    """`1` and "1" are the same input, as both reach the target as text."""
    return digest(value) if isinstance(value, dict | list) else as_text(value)


def _data(log: EditLog, old: Case, new: Case, checks: CheckEdits) -> bool:
    """Whether any of its data changed."""
    before, after = {**log.old.vars, **old.fields}, {**log.new.vars, **new.fields}
    for name in old.spelled | new.spelled:
        for data, case in ((before, old), (after, new)):
            if name in case.words:
                data[name] = case.words[name]
    answers = {ranking.relevant for suite in (log.old, log.new) for ranking in suite.rankings}
    if (spec := log.old.spec.classification) and new.label:
        answers.add(spec.label)
    changed = False
    # A field may name a data file, whose content is then part of what a record accepts.
    gained = sorted(new.data_files[path] for path in new.data_files.keys() - old.data_files.keys())
    for name in (name for name in {**before, **after} if name not in answers):
        own = name in old.fields or name in new.fields
        same = name in before and name in after and _spelled(before[name]) == _spelled(after[name])
        if same or _is_free(log, name, before, after, own=own):
            continue
        if name in before and _are_same_messages(
            log, name, old, new, before[name], after.get(name)
        ):
            continue
        if name in after and checks.only_tightened_by(name):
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
        kind, value = "field" if own else "vars", [name, now, gained]
        more = {"alike": was, "unless_text": checks.text_that_tightens(name)}
        # A program may go by a file's name too, so a fixture that only moved is still tried.
        is_moved = old.data_files.get(as_text(was), "") == new.data_files.get(as_text(now))
        (log.provisional if is_moved else log.weaker)(
            kind, what, value, case=new, shared=not own, **more
        )
    return changed


def _are_same_messages(log: EditLog, name: str, old: Case, new: Case, *values: Json) -> bool:
    """A message may be written with its role or without, in a field that only `turns` reads."""
    if not old.turns or old.turns != new.turns:
        return False
    rest = [{**suite.target.settings, "turns": None} for suite in (log.old, log.new)]
    is_read_elsewhere = name in re.findall(r"\w+", to_json([rest, old.given, new.given]))
    before, after = (digest(without_roles(value)) for value in values)
    return before == after and name in log.new.target.names and not is_read_elsewhere


def _is_free(log: EditLog, name: str, before: Json, after: Json, *, own: bool) -> bool:
    old, new = log.old.reads, log.new.reads
    if name in log.old.renamed_fields:
        return True
    if name not in before:
        return not (own and name in log.new.target.names) and name not in old.names
    # Such a var belongs to the target, or to `conditions`, which has a reason of its own.
    dropped = name not in after and name not in new.names
    return not own and (dropped or name in old.condition_names & new.condition_names)


def _data_files(log: EditLog, old: Case, new: Case, *, data_changed: bool) -> bool:
    gained = sorted(set(new.data_files.values()) - set(old.data_files.values()))
    changed, where = False, {"case": new, "shared": True, "place": new.place}
    for path, before in old.data_files.items():
        after, edit, name = new.data_files.get(path), log.files.read.get(path), Name(path)
        is_gone = after is None and before not in new.data_files.values() and not data_changed
        if is_gone and gained:
            log.weaker("file", Message("ratchet.file_replaced", path=name), [path, gained], **where)
        elif is_gone and {"fixture", "read"} & log.old.target.names and _target_changed(log):
            log.weaker("target", Message("ratchet.file_unread", path=name), [path, None], **where)
            continue
        elif after in (None, before) or (edit and edit.state == "same"):
            continue
        else:
            is_laid_out = edit and edit.state == "reformatted"
            key = "ratchet.file_reformatted" if is_laid_out else "ratchet.file_changed"
            (log.provisional if is_laid_out else log.weaker)(
                "file",
                Message(key, path=name),
                [path, edit.patch if edit else after],
                formerly=log.digest("file", None, [path, after]),
                **where,
            )
        changed = True
    return changed


def _target_changed(log: EditLog) -> bool:
    return log.old.target.settings != log.new.target.settings


def _counts_all_relevant(log: EditLog, ranking: Ranking) -> bool:
    """Whether a bounded metric rises when ids that were not found stop being relevant."""
    bounded = (parse_name(threshold.metric) for threshold in log.old.policy.thresholds)
    names = (ranking.name, *[""] * (ranking is log.old.rankings[0]))
    return any(metric.about.needs_ids and metric.part in names for metric in bounded)


def _relevant(log: EditLog, old: Case, new: Case) -> None:
    for ranking, before in zip(log.old.rankings, old.relevant, strict=True):
        if (other := counterpart(ranking, log.old, log.new)) is None:
            continue
        after = new.relevant[log.new.rankings.index(other)]
        if wider := [name for name, grade in after.items() if grade != before.get(name, 0)]:
            what = Message("ratchet.more_relevant", case=Name(new.id), ids=some(wider))
            log.weaker("relevant", what, [ranking.name, after], case=new, alike=before)
        elif before != after and _counts_all_relevant(log, ranking):
            ids = some(name for name in before if name not in after)
            what = Message("ratchet.relevant_dropped", case=Name(new.id), ids=ids)
            log.weaker("relevant", what, [ranking.name, after], case=new, alike=before)
        elif before != after:
            log.free("relevant", Message("ratchet.less_relevant", case=Name(new.id)), case=new)


def _content(log: EditLog, old: Case, new: Case) -> None:
    checks = CheckEdits(log, without_adopted_answer(log, old, new), new)
    if checks.reach_a_gate:
        log.gated.add(new.id)
    data = _data(log, old, new, checks)
    files = _data_files(log, old, new, data_changed=data)
    checks.rule(inputs_changed=data or files)
    _relevant(log, old, new)
    rule_on_label(log, old, new)


OWN_RULINGS: dict[str, Callable[[EditLog, Case, Case], None]] = {
    **{key: partial(_label, key) for key in ("category", "scenario", "layer")},
    "tags": _tags,
    "gate": _gate,
    "checks": _content,
}
