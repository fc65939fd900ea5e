"""Says what was updated and what was left, as lines or as JSON."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardgate.commands.update.placing import Change
from hardgate.commands.update.proposals import Left
from hardgate.commands.update.rewriting import Written
from hardgate.messages import Message, Name, placed, some
from hardgate.model.values import Json, plain
from hardgate.redaction.redact import Redaction, redact


class Summary(NamedTuple):
    changes: Sequence[Change]
    left: Sequence[Left]
    written: Written
    excuses_misses: bool
    """As in a run, a known miss counts as failing only where `--case` names it."""

    @property
    def fails(self) -> bool:
        excused = (
            self.excuses_misses and failure.case.known_miss and failure.result.status == "fail"
            for failure, _ in self.left
        )
        return not all(excused)

    def document(self, redaction: Redaction) -> Json:
        name = redaction.masker.name
        updated = [
            {
                "suite": name(failure.suite.name),
                "case": name(failure.case.id),
                **change.place._asdict(),
                "before": redaction.shown(plain(old)),
                "after": redaction.shown(plain(new)),
            }
            for change in self.changes
            for failure, old, new in change.proposals
        ]
        left = [
            {
                "suite": name(failure.suite.name),
                "case": name(failure.case.id),
                **failure.case.place._asdict(),
                "code": why.id.rpartition(".")[2],
                "message": str(redact(why, redaction)),
                "next": str(redact(why, redaction).remedy),
            }
            for failure, why in self.left
        ]
        return {
            "verdict": "block" if self.fails else "pass",
            "updated": updated,
            "left": left,
            "files": self.written.files,
            "record": self.written.record,
            "notes": [str(redact(note, redaction)) for note in self.written.notes],
        }

    def lines(self) -> Iterator[str | Message]:
        files, record, _, notes = self.written
        if cases := sum(len(change.proposals) for change in self.changes):
            yield Message("update.updated", n=cases, files=some(map(Name, files)))
        else:
            yield Message("update.unchanged" if self.left else "update.nothing_fails")
        if record:
            yield Message("update.wrote", record=Name(record))
        elif cases and not notes:
            yield Message("update.no_record")
        yield from notes
        if self.left:
            yield from ("", Message("update.still_fail", n=len(self.left)))
        for number, (failure, why) in enumerate(self.left, 1):
            where = f"{failure.suite.name} / {failure.case.id}"
            yield Message("update.indented", line=placed(where, why))
            # A run of cases with one cause gets its remedy once.
            if number == len(self.left) or self.left[number].why.id != why.id:
                yield Message("update.remedy", remedy=why.remedy)
