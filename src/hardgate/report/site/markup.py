"""The smallest pieces of a page. Each escapes the text in it."""

import re
from functools import cache
from typing import NamedTuple

from markupsafe import Markup, escape

from hardgate.messages import Message, current_language
from hardgate.model.changes import Edit
from hardgate.model.report import Reason
from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report.site import links

# A tag has a tone, a sign and words, so that it never depends on colour alone.
LOOKS = {
    "passed": ("good", "✓"),
    "blocked": ("bad", "✕"),
    "advisory": ("warn", "!"),
    "unresolved": ("warn", "!"),
    "pass": ("good", "✓"),
    "fail": ("bad", "✕"),
    "error": ("warn", "?"),
    "pending": ("warn", "?"),
    "invalid": ("warn", "!"),
    "skipped": ("plain", "–"),
    "known_miss": ("warn", "○"),
    "gate": ("bad", "✕"),
    "regressed": ("bad", "↓"),
    "blocking": ("bad", "✕"),
    "flaky": ("warn", "~"),
    "fixed": ("good", "↑"),
    "as_edited": ("info", "±"),
    "added": ("info", "+"),
    "edited": ("info", "±"),
    "removed": ("warn", "−"),
    "output_changed": ("info", "≠"),
    "status_changed": ("warn", "≠"),
    "failing": ("plain", "✕"),
    "passed_earlier": ("plain", "✓"),
    "not_run": ("plain", "–"),
    "removed_suite": ("plain", "−"),
    "weakening": ("warn", "↓"),
    "hides": ("bad", "!"),
    "accepted": ("info", "✓"),
    "partial": ("warn", "◐"),
    "call_failed": ("warn", "!"),
    "call_refused": ("warn", "⊘"),
    "call_unanswered": ("warn", "?"),
    "call_new": ("info", "+"),
    "carried": ("plain", "↩"),
    "same_task": ("plain", "="),
    "passed_task": ("plain", "✓"),
    "missed": ("bad", "✕"),
    "misfired": ("bad", "✕"),
    "fixture_update": ("plain", ""),
    "expected_change": ("plain", ""),
}
# Chinese is written without spaces, so any of its characters or marks may stand beside a name.
_CHINESE = "\u2014\u2018-\u201d\u2026\u3000-\u303f\u3400-\u9fff\uff00-\uffef"
_NAME_IN_BACKTICKS = re.compile(
    rf"(?<![^\s({_CHINESE}])`([^`\n]{{1,200}})`(?![^\s.,:;){_CHINESE}])"
)


class Tag(NamedTuple):
    """A state in a coloured label. A template writes it like any other value."""

    name: str
    """A key of `LOOKS`."""
    number: int | None = None

    @property
    def tone(self) -> str:
        return LOOKS[self.name][0]

    @property
    def sign(self) -> str:
        return LOOKS[self.name][1]

    @property
    def text(self) -> str:
        return _words(self.name, current_language())

    def __html__(self) -> str:
        sign = f'<b aria-hidden="true">{self.sign}</b> ' if self.sign else ""
        number = "" if self.number is None else f" <b>{self.number}</b>"
        return f'<span class="tag {self.tone}">{sign}{escape(self.text)}{number}</span>'


class Mark(NamedTuple):
    """Words in the colour of a tone."""

    tone: str
    text: str

    def __html__(self) -> str:
        return f'<span class="bound {self.tone}">{escape(self.text)}</span>'


def place(located: Reason | Edit | CaseReport) -> str:
    return f"{located.file}:{located.line}" if located.file and located.line else located.file or ""


def outside(address: str | None, text: str = "") -> Markup:
    """A link to another site, or the address as text where it is no web address."""
    if not address:
        return Markup()
    if links.web_address(address):
        return Markup('<a href="%s" rel="noreferrer">%s</a>') % (address, text or address)
    return Markup("%s <code>%s</code>") % (text, links.short_commit(address))


def command(text: str | None) -> Markup:
    """A line may break between its words, but not at the hyphens of a flag."""
    words = text.split(" ") if text else ()
    return Markup(" ").join(Markup('<span class="word">%s</span>') % word for word in words)


def text_of(message: Message | str | None) -> str:
    """Empty also for a message that was stored as text alone, and so is withheld whole."""
    return "" if message is None else str(message)


def prose(message: Message | str | None, limit: int = 1500) -> Markup:
    """Hardgate's messages put names and commands in backticks, which become code."""
    pieces = enumerate(_NAME_IN_BACKTICKS.split(clip(text_of(message), limit)))
    return Markup().join(_code(piece) if at % 2 else piece for at, piece in pieces)


def _code(text: str) -> Markup:
    return Markup("<code>%s</code>") % (command(text) if " --" in text else text)


@cache
def _words(name: str, language: str) -> str:
    return Message(f"site.tag.{name}").render(language)
