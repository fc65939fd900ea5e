"""Collects edits, telling one that touches many cases once.

Values go into messages whole. They are masked, withheld or cut when the report is built.
"""

from dataclasses import replace
from typing import NamedTuple

from hardgate.messages import Keyword, Message, Name, some
from hardgate.model.changes import Edit
from hardgate.model.errors import Location
from hardgate.model.keys import keys_of
from hardgate.model.spec import CaseSpec, SuiteSpec
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, as_text, digest

_KEYS = [*keys_of(SuiteSpec).items(), *keys_of(CaseSpec).items()]
_INPUTS = {"case", "field", "file", "routes", *(name for name, key in _KEYS if key.is_input)}
NEEDS_OWN_RUN = _INPUTS | {name for name, key in _KEYS if key.rerun}
"""After these the baseline's case asks something else of the target, so it must be run itself."""


def shown(value: Json) -> str:
    return as_text(value) or '""'


def changed(key: str, before: Json, after: Json) -> Message:
    return Message("ratchet.changed", key=Keyword(key), before=shown(before), after=shown(after))


class _Entry(NamedTuple):
    edit: Edit
    """Without its cases, and with a message that is no sentence yet."""
    shared: bool
    cases: list[str]

    def finished(self) -> Edit:
        what, n = self.edit.message, len(self.cases)
        message = Message("ratchet.edit", what=what)
        if self.shared and n:
            cases = some(map(Name, self.cases)) if n <= 3 else Message("common.cases", n=n)
            message = Message("ratchet.shared_edit", what=what, cases=cases)
        return replace(self.edit, message=message, cases=tuple(self.cases))


class EditLog:
    def __init__(self, old: Suite, new: Suite) -> None:
        self.old, self.new = old, new
        self.shared_checks = [frozenset(map(digest, suite.spec.checks)) for suite in (old, new)]
        """A digest of each check of the whole suite, as it was written before and is now."""
        self._entries: dict[str, _Entry] = {}

    def weaker(self, kind: str, what: Message, value: Json, **where: Json) -> None:
        """`what` has no full stop. `value` is what a record accepts: the item as it is now."""
        self._add(kind, what, value, weakening=True, **where)

    def free(self, kind: str, what: Message, **where: Json) -> None:
        named = what.map(lambda text: text if isinstance(text, Name) else "")
        self._add(kind, what, named.to_data(), weakening=False, **where)

    def _add(
        self,
        kind: str,
        what: Message,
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
        if key not in self._entries:
            place = place or (case.place if case and not shared else self.new.place(kind))
            edit = Edit(
                suite=self.new.name,
                kind=kind,
                message=what,
                weakening=weakening,
                metric=metric,
                label="expected_change" if weakening and kind not in _INPUTS else "fixture_update",
                file=place.file,
                line=place.line,
                digest=key,
            )
            self._entries[key] = _Entry(edit, shared, [])
        if case and case.id not in self._entries[key].cases[-1:]:
            self._entries[key].cases.append(case.id)

    def edits(self) -> list[Edit]:
        return [entry.finished() for entry in self._entries.values()]
