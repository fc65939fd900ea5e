"""Collects edits, telling one that touches many cases once.

Values go into messages whole. They are masked, withheld or cut when the report is built.
"""

from typing import NamedTuple

from msgspec.structs import replace

from hardgate.grading.implied import NEVER_PRINT
from hardgate.messages import Keyword, Message, Name, some
from hardgate.model.changes import Edit, FileEdits, Loss
from hardgate.model.errors import Location
from hardgate.model.keys import keys_of
from hardgate.model.spec import CaseSpec, SuiteSpec
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, as_text, digest

_KEYS = [*keys_of(SuiteSpec).items(), *keys_of(CaseSpec).items()]
_INPUTS = {"case", "field", "file", "routes", *(name for name, key in _KEYS if key.is_input)}
DEFINITION = "definition"
"""The kind of an edit of what another tool's log demands of a case."""
NEEDS_OWN_RUN = {*_INPUTS, DEFINITION, *(name for name, key in _KEYS if key.rerun)}
"""After these the baseline's case asks something else of the target, so it must be run itself."""
_MEASURABLE = frozenset(
    {"target", "guarded", "services", "artifact", "verify", "dimensions", "case", "file", "vars"}
)
"""The edits of a whole suite that are judged by their results. Any other loosens a rule."""


def shown(value: Json) -> str:
    return as_text(value) or '""'


def changed(key: str, before: Json, after: Json) -> Message:
    return Message("ratchet.changed", key=Keyword(key), before=shown(before), after=shown(after))


def edit_digest(suite: str, kind: str, case: str | None, value: Json) -> str:
    return digest([suite, kind, case, value])[:16]


def has_gate(case: Case) -> bool:
    """Of its own: a gate that the whole suite sets stays, whatever becomes of one case."""
    own = (check for check in case.checks if not check.shared and check.predicate != NEVER_PRINT)
    return bool(case.gate) or any(check.gate for check in own)


class _Entry(NamedTuple):
    edit: Edit
    """Without its cases, and with a message that is no sentence yet."""
    shared: bool
    cases: list[str]
    formerly: dict[str, None]
    losses: list[Loss]

    def finished(self) -> Edit:
        what, n = self.edit.message, len(self.cases)
        message = Message("ratchet.edit", what=what)
        if self.shared and n:
            cases = some(map(Name, self.cases)) if n <= 3 else Message("common.cases", n=n)
            message = Message("ratchet.shared_edit", what=what, cases=cases)
        return replace(
            self.edit,
            message=message,
            cases=tuple(self.cases),
            loses=next(iter(self.losses), None),
            equivalents=(tuple(self.formerly),) if self.formerly else (),
        )


class EditLog:
    def __init__(self, old: Suite, new: Suite, files: FileEdits) -> None:
        self.old, self.new, self.files = old, new, files
        self.shared_checks = [frozenset(map(digest, suite.spec.checks)) for suite in (old, new)]
        """A digest of each check of the whole suite, as it was written before and is now."""
        self.gated = {case.id for case in old.cases if has_gate(case)}
        """The cases whose edits touch a hard gate."""
        # A record of an edit still holds after its case is renamed.
        kept = {case.id for case in new.cases}
        self._own_ids = {c.id: c.former_id for c in old.cases if c.former_id and c.id in kept}
        self._entries: dict[str, _Entry] = {}

    def weaker(self, kind: str, what: Message, value: Json, **more: Json) -> None:
        """`what` has no full stop. `value` is what a record accepts: the item as it is now."""
        self._add(kind, what, value, weakening=True, **more)

    def provisional(self, kind: str, what: Message, value: Json, **more: Json) -> None:
        """It is tried, and is free unless it hides a failure."""
        self._add(kind, what, value, weakening=False, provisional=True, **more)

    def free(self, kind: str, what: Message, **more: Json) -> None:
        named = what.map(lambda text: text if isinstance(text, Name) else "")
        self._add(kind, what, named.to_data(), weakening=False, **more)

    def digest(self, kind: str, case: Case | None, value: Json) -> str:
        return edit_digest(
            self.new.name, kind, self._own_ids.get(case.id, case.id) if case else None, value
        )

    def _add(
        self,
        kind: str,
        what: Message,
        value: Json,
        *,
        weakening: bool,
        provisional: bool = False,
        case: Case | None = None,
        shared: bool = False,
        place: Location | None = None,
        metric: str | None = None,
        loses: Loss | bool | None = None,
        formerly: str | None = None,
        alike: Json = None,
        unless_text: str | None = None,
    ) -> None:
        """A `shared` edit is one however many cases it touches, so a record of it survives new
        ones. `formerly` is the digest that Hardgate 0.1 gave it. Edits of single cases are told as
        one where their `value` and `alike` are the same. `loses` overrides what its kind says."""
        owner = None if shared else case
        key = self.digest(kind, owner, value)
        if key not in self._entries:
            place = place or (owner.place if owner else self.new.place(kind))
            if owner and owner.skill_layer == "trigger":
                # Its id is a digest, which tells a reviewer nothing.
                what = Message("skills.of_query", what=what, query=as_text(owner.fields["prompt"]))
            edit = Edit(
                suite=self.new.name,
                kind=kind,
                message=what,
                weakening=weakening,
                provisional=provisional,
                metric=metric,
                label="expected_change" if weakening and kind not in _INPUTS else "fixture_update",
                file=place.file,
                line=place.line,
                digest=key,
                unless_text=unless_text,
                likeness=digest([kind, value, alike, unless_text])[:16]
                if owner and weakening
                else "",
            )
            self._entries[key] = _Entry(edit, shared, [], {}, [])
        entry = self._entries[key]
        if entry.edit.unless_text != unless_text:
            self._entries[key] = entry._replace(edit=replace(entry.edit, unless_text=None))
        if case and case.id not in entry.cases[-1:]:
            entry.cases.append(case.id)
        if formerly:
            entry.formerly[formerly] = None
        if weakening and not entry.losses and (loss := self._loss(kind, case, loses)):
            entry.losses.append(loss)

    def _loss(self, kind: str, case: Case | None, given: Loss | bool | None) -> Loss | None:
        if given is not None:
            return "gate" if given is True else given or None
        if case:
            return "gate" if case.id in self.gated else None
        if kind in _MEASURABLE:
            return "gate" if self.gated and kind in NEEDS_OWN_RUN else None
        return "gate" if kind == "never_print" else "policy"

    def edits(self) -> list[Edit]:
        return [entry.finished() for entry in self._entries.values()]
