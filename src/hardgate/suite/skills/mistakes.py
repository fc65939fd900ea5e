"""Where the readers of skills tell what they could not use."""

from hardgate.messages import Message
from hardgate.model.errors import Location, diagnose
from hardgate.suite.settings import SuiteDocument


class Mistakes:
    def __init__(self, document: SuiteDocument, *, is_baseline: bool) -> None:
        self._document, self.is_baseline = document, is_baseline
        self._noted: set[tuple[Message, str | None]] = set()

    def refuse(self, code: str, message: Message, place: Location) -> None:
        """One that leaves the other cases known. A baseline's cannot be corrected, so it passes."""
        if not self.is_baseline:
            self._document.diagnostics.add(code, message, place=place)

    def note(self, message: Message, place: Location) -> None:
        """Something that was not read, or not as its author may have meant. Once for a file."""
        if (message, place.file) in self._noted:
            return
        self._noted.add((message, place.file))
        doubts = self._document.files.doubts
        said = diagnose("note", message).whole
        if place in doubts:
            said = Message("common.sentences", parts=[doubts[place], said])
        doubts[place] = said
