"""Collects edits, telling one that touches many cases once."""

from collections.abc import Callable
from dataclasses import dataclass, field

from hardgate.decision.failure_messages import count, some
from hardgate.model.changes import Edit, Label
from hardgate.model.errors import Location
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, as_text, clip, digest

_FIXTURE_KINDS = frozenset(
    {"case", "field", "file", "vars", "args", "env", "stdin", "files", "routes", "services"}
)
NEEDS_OWN_RUN = _FIXTURE_KINDS | {"skip", "on_demand", "verify", "artifact", "trials", "hidden"}
"""After these the baseline's case asks something else of the target, so it must be run itself."""


@dataclass
class _Note:
    kind: str
    message: str
    weakening: bool
    place: Location
    metric: str | None
    cases: list[str] = field(default_factory=list)
    shared: bool = False


class EditLog:
    def __init__(self, old: Suite, new: Suite, mask: Callable[[str], str]) -> None:
        self.old, self.new, self._mask = old, new, mask
        self._notes: dict[str, _Note] = {}

    def shown(self, value: Json) -> str:
        """A value for a message. It is masked before it is cut."""
        if "status" in (self.old.store, self.new.store):
            return "(not stored)"
        return clip(self._mask(as_text(value)), 80) or '""'

    def change(self, before: Json, after: Json) -> str:
        return f"{self.shown(before)} → {self.shown(after)}"

    def weaker(self, kind: str, message: str, value: Json, **where: Json) -> None:
        """`value` is what a record accepts: the item, and what it is now."""
        self._add(kind, message, value, weakening=True, **where)

    def free(self, kind: str, message: str, **where: Json) -> None:
        self._add(kind, message, message, weakening=False, **where)

    def _add(
        self,
        kind: str,
        message: str,
        value: Json,
        *,
        weakening: bool,
        case: Case | None = None,
        shared: bool = False,
        place: Location | None = None,
        metric: str | None = None,
    ) -> None:
        """A `shared` edit is one however many cases it touches, so a record of it survives
        new ones."""
        owner = None if shared or case is None else case.id
        key = digest([self.new.name, kind, owner, value])[:16]
        if key not in self._notes:
            place = place or (case.place if case and not shared else self.new.place(kind))
            self._notes[key] = _Note(kind, message, weakening, place, metric, shared=shared)
        if case and case.id not in self._notes[key].cases[-1:]:
            self._notes[key].cases.append(case.id)

    def edits(self) -> list[Edit]:
        return [self._edit(key, note) for key, note in self._notes.items()]

    def _edit(self, key: str, note: _Note) -> Edit:
        message = note.message.removesuffix(".") if note.message.endswith("..") else note.message
        if note.shared and note.cases:
            named = some(note.cases, 3) if len(note.cases) <= 3 else count(len(note.cases), "case")
            message = f"{message.rstrip('.')} ({named})."
        label: Label = (
            "expected_change"
            if note.weakening and note.kind not in _FIXTURE_KINDS
            else "fixture_update"
        )
        return Edit(
            suite=self.new.name,
            kind=note.kind,
            message=message,
            weakening=note.weakening,
            cases=tuple(note.cases),
            metric=note.metric,
            label=label,
            file=note.place.file,
            line=note.place.line,
            digest=key,
        )
