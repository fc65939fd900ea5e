"""Rules on `classification`, and on the label of each case."""

from msgspec.structs import replace

from hardgate.decision.ratchet.edit_log import EditLog
from hardgate.grading.implied import EXPECTED
from hardgate.messages import Keyword, Message, Name
from hardgate.model.suite import Case

_KEY = "classification"


def rule_on_classification(log: EditLog) -> None:
    old, new, key = log.old.spec.classification, log.new.spec.classification, Keyword(_KEY)
    if not (old and new):
        if old:
            log.weaker(_KEY, Message("classes.edit.removed"), None)
        elif new:
            log.free(_KEY, Message("ratchet.key_added", key=key))
        return
    # What a new field for the labels changes is ruled on case by case.
    for name, weakens in (("label", False), ("predicted", True)):
        if (before := getattr(old, name)) != (after := getattr(new, name)):
            names = {"before": Name(before), "after": Name(after)}
            what = Message("ratchet.moved", key=Name(f"{_KEY}.{name}"), **names)
            log.weaker(_KEY, what, [name, after]) if weakens else log.free(_KEY, what)
    for name in ("ignore_case", "classes"):
        before, after = bool(getattr(old, name)), bool(getattr(new, name))
        if after and not before:
            log.weaker(_KEY, Message(f"classes.edit.{name}"), [name, True])
        elif before and not after:
            # It lowers the baseline's figures too, which can hide a drop.
            what = Message("ratchet.dropped", key=Keyword(f"{_KEY}.{name}"))
            log.provisional(_KEY, what, [name, False])


def label_fields(log: EditLog) -> set[str]:
    """Those whose hiding needs no ruling. A field that once held the labels, and that the target
    could now read, does."""
    old, new = log.old.spec.classification, log.new.spec.classification
    fields = {new.label} if new else set()
    if old and not (new and any(old.label in case.fields for case in log.new.cases)):
        fields.add(old.label)
    return fields


def rule_on_label(log: EditLog, old: Case, new: Case) -> None:
    specs = (log.old.spec.classification, log.new.spec.classification)
    folds = any(spec and spec.ignore_case for spec in specs)
    if not (old.label and new.label) or old.label == new.label:
        return
    if not (folds and old.label.casefold() == new.label.casefold()):
        what = Message("classes.edit.relabelled", case=Name(new.id), was=old.label, now=new.label)
        log.weaker("label", what, new.label, case=new, alike=old.label)


def without_adopted_answer(log: EditLog, old: Case, new: Case) -> Case:
    """An `expected` that has become the case's label is still demanded of the output."""
    spec = log.new.spec.classification
    if not spec or (spec.label, spec.predicted, spec.ignore_case) != (EXPECTED, "output", False):
        return old
    if old.answers.get(EXPECTED) != new.answers.get(EXPECTED):
        return old
    return replace(old, checks=tuple(c for c in old.checks if c.name != EXPECTED or c.written))
