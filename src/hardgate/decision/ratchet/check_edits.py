"""Rules on how the checks of one case changed."""

import re
from functools import cached_property

from hardgate.decision.ratchet.edit_log import EditLog, shown
from hardgate.grading import implied
from hardgate.grading.checks import label, looking_at, parts
from hardgate.grading.implication import implies_if_text, implying
from hardgate.grading.predicates import built_in
from hardgate.grading.subjects import Subject
from hardgate.grading.turns import of_last_turn
from hardgate.messages import Keyword, Message, Name
from hardgate.model.suite import Case, Check
from hardgate.model.values import digest, to_json

_FAILURES = {"exit_code": range(1, 256), "status": range(300, 600)}
"""With no check on the subject, these values fail a case."""


class CheckEdits:
    def __init__(self, log: EditLog, old: Case, new: Case) -> None:
        self._log, self._old, self._new = log, old, new
        known = {check.key for check in old.checks}
        self._added = [
            c for c in new.checks if c.key not in known and c.predicate != implied.NEVER_PRINT
        ]
        self._tightened: list[Check] = []
        """The new checks that imply old ones."""
        self._lost: list[tuple[Check, Check | None]] = []
        """Each check that lost something, with its namesake if it still has one."""
        self._if_text: dict[str, str] = {}
        """Of those, by key, the subject of each that lost nothing if this is text."""
        rest = list(new.checks)
        for check in old.checks:
            alike = [other for other in rest if other.key == check.key]
            if kept := next((other for other in alike if self._keeps(check, other)), None):
                rest.remove(kept)
                continue
            heirs = [other for other in self._added if self._keeps(check, other)]
            if stricter := implying(heirs, check):
                self._tightened += stricter
            elif check.predicate != implied.NEVER_PRINT:
                self._lost.append((check, next(iter(alike), None)))
                if implies_if_text(heirs, check):
                    self._if_text[check.key] = check.at or "output"

    @property
    def reach_a_gate(self) -> bool:
        """The case's data has changed what a hard gate of the whole suite demands."""
        return any(check.gate and self._is_written_alike(check) for check, _ in self._lost)

    def only_tightened_by(self, field: str) -> bool:
        """Whether only checks read the field, and they ask no less than before."""
        return bool(self._tightened) and not self._lost and self._is_only_checked(field)

    def text_that_tightens(self, field: str) -> str | None:
        """The subject for which that holds if it is text."""
        subjects = {self._if_text.get(check.key) for check, _ in self._lost}
        return subjects.pop() if len(subjects) == 1 and self._is_only_checked(field) else None

    def _is_only_checked(self, field: str) -> bool:
        if any(suite.target.kind.is_recorded for suite in (self._log.old, self._log.new)):
            return False
        # A script gets every field.
        if any(part.predicate == "script" for c in self._old.checks for part in parts(c)):
            return False
        return field in self._log.old.reads.names and field not in self._read_outside_checks

    @cached_property
    def _read_outside_checks(self) -> set[str]:
        keys = ("target", "services", "artifact", "verify", "conditions", "judge")
        shared = [s.written.get(key) for s in (self._log.old, self._log.new) for key in keys]
        return set(re.findall(r"\w+", to_json([shared, self._old.given, self._new.given])))

    def rule(self, *, inputs_changed: bool) -> None:
        log, new = self._log, self._new
        for check, namesake in self._lost:
            if not (inputs_changed and self._is_written_alike(check)):
                self._weakened(check, namesake)
        admitting = [check for subject in _FAILURES for check in self._admit_failure(subject)]
        for check in () if self._lost else self._added:
            key = "ratchet.check_tightened" if check in self._tightened else "ratchet.check_added"
            if check not in admitting:
                what = Message(key, check=Name(label(check)))
                log.free("checks", what, case=new, shared=True, place=check.place)

    def _keeps(self, before: Check, after: Check) -> bool:
        old, new = self._log.old, self._log.new
        first = [next(iter(suite.spec.dimensions), None) for suite in (old, new)]
        placed = (before.dimension or first[0]) == (after.dimension or first[1])
        dimension = placed or before.dimension == after.dimension or not old.spec.dimensions
        named_after_it = (before.gate, after.gate) == (label(before), label(after))
        gate = before.gate in (None, after.gate, self._new.gate) or named_after_it
        layer = before.layer in (None, after.layer)
        return dimension and gate and layer and before.weight == after.weight

    def _is_written_alike(self, check: Check) -> bool:
        """Then what it reads has changed, and not the check."""
        if check.shared:
            return check.shared in self._log.shared_checks[1]
        is_script = any(part.predicate == "script" for part in parts(check))
        return not is_script and any(_has_template(check, other) for other in self._added)

    def _weakened(self, check: Check, namesake: Check | None) -> None:
        log, new, name = self._log, self._new, Name(label(check))
        like = (c for c in self._added if (c.at, c.predicate) == (check.at, check.predicate))
        successor = namesake or next(like, None)
        loses, at = bool(check.gate or self._old.gate), self._if_text.get(check.key)
        if check.shared and not self._is_written_alike(check):
            fresh = sorted(log.shared_checks[1] - log.shared_checks[0])
            key = "ratchet.shared_changed" if fresh and successor else "ratchet.shared_removed"
            value = [check.shared, fresh, successor and not successor.shared and successor.key]
            where = {"case": new, "shared": True, "place": successor and successor.place}
            log.weaker(
                "checks", Message(key, check=name), value, loses=loses, unless_text=at, **where
            )
            return
        successors = [successor] if successor else self._added
        now = [(c.key, c.gate, c.dimension, c.weight, c.layer) for c in successors]
        value = [check.key, sorted(map(digest, now))]
        scripts = [word for p in parts(check) if p.predicate == "script" for word in p.argument]
        edits = [(word, log.files.read[word].patch) for word in scripts if word in log.files.read]
        if edits and any(_has_template(check, other) for other in self._added):
            what = Message("ratchet.script_changed", path=Name(edits[0][0]))
            where = {"case": new, "shared": True, "place": check.place}
            formerly = log.digest("checks", new, value)
            log.weaker("checks", what, edits, loses=loses, formerly=formerly, **where)
        else:
            loss = _loss(check, successor)
            what = Message("ratchet.check_edited", check=name, case=Name(new.id), loss=loss)
            log.weaker("checks", what, value, case=new, loses=loses, unless_text=at)

    def _admit_failure(self, subject: str) -> list[Check]:
        """The first checks on the subject, where they let a value pass that failed the case."""
        before, now = (looking_at(subject, c.checks, len(c.turns)) for c in (self._old, self._new))
        turns = len(self._new.turns)
        values = _FAILURES[subject] if now and not before else ()
        if not any(all(_admits(c, subject, value, turns) for c in now) for value in values):
            return []
        for check in now:
            what = Message("ratchet.admits_failure", check=Name(label(check)), at=Keyword(subject))
            where = {"case": self._new, "shared": bool(check.shared), "place": check.place}
            self._log.weaker("checks", what, ["admits", check.shared or check.key], **where)
        return now


def _has_template(check: Check, other: Check) -> bool:
    return check.written is not None and digest(check.written) == digest(other.written)


def _admits(check: Check, subject: str, value: int, turns: int, at: str | None = None) -> bool:
    """Whether it could pass with this value of the subject."""
    at = of_last_turn(check.at, turns) or at
    if check.predicate in ("any_of", "all_of"):
        combine = any if check.predicate == "any_of" else all
        return combine(_admits(branch, subject, value, turns, at) for branch in check.branches)
    predicate = built_in(check)
    if at != subject or check.extract or not (predicate and predicate.test):
        return True
    return predicate.test(Subject(value), check.argument, False) == (not predicate.negated)


def _loss(check: Check, successor: Check | None) -> Message:
    if successor is None:
        return Message("ratchet.loss.removed", before=shown(check.argument))
    if check.gate not in (None, successor.gate):
        return Message("ratchet.loss.gate", gate=Name(check.gate))
    if digest(check.argument) != digest(successor.argument):
        before, after = shown(check.argument), shown(successor.argument)
        return Message("ratchet.loss.argument", before=before, after=after)
    keys = ("extract", "ignore_case", "weight", "dimension", "layer")
    others = [key for key in keys if getattr(check, key) != getattr(successor, key)]
    if not others and any(part.predicate == "script" for part in parts(check)):
        return Message("ratchet.loss.script")
    return Message("ratchet.loss.keys", keys=[Keyword(f"`{key}`") for key in others or ["when"]])
