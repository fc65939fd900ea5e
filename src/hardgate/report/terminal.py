"""A run's account as text for a terminal or a log, fitted to its columns in any script.

wcwidth is slow to import, so it is imported only for text that is wide or must be cut.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hardgate.messages import Message
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report import layout
from hardgate.report.plain import plain
from hardgate.report.reason_page import pointer
from hardgate.report.sections import Entry, Section, Table, Text, bounded, omitted_note
from hardgate.report.ways_forward import can_accept_from, commands, without_command

_MOST = 10
_TEXT_CHARACTERS = 1500
_LEAST_COLUMNS, _CELL_COLUMNS = 12, 44
_SCREEN_LINES = 24
_STYLES = {"bad": "1;31", "warning": "1;33", "good": "1;32", "neutral": "1", "faint": "2"}


def render_terminal(
    report: Report, cases: Sequence[CaseReport], *, colour: bool, width: int, folder: str | None
) -> str:
    page = _Page(colour=colour, width=max(40, min(width, 120)))
    verdict = list(page.verdict(report, cases))
    lines = list(verdict)
    if folder and can_accept_from(report):
        reasons = (replace(each, next=without_command(each.next)) for each in report.reasons)
        report = replace(report, reasons=tuple(reasons))
    for section in layout.sections(report, cases, _MOST):
        if not section.unchanged:
            lines += ["", *page.section(section)]
    lines.append("")
    for note in layout.footer(report):
        lines += page.prose(note, style="faint")
    if folder:
        lines.append(plain(str(Message("report.folder", folder=folder))))
        for purpose, command in commands(report, cases, folder):
            # Never wrapped, so that it can be pasted.
            lines += ["", *page.prose(purpose), f"  {plain(command)}"]
    if len(lines) > _SCREEN_LINES:
        # The first line has scrolled away by now.
        lines += ["", *verdict]
    if report.reasons:
        lines += ["", *page.prose(pointer(report.reasons[0].code), style="faint")]
    return "\n".join(lines) + "\n"


def table_lines(table: Table) -> list[str]:
    """The header and then each row, indented, in columns that line up."""
    cells = (table.header, *table.rows)
    rows = [[shorten(plain(str(cell)), _CELL_COLUMNS) for cell in row] for row in cells]
    widths = [max(map(_width_of, column)) for column in zip(*rows, strict=True)]
    padded = ([_pad(c, widths[i], right=i >= table.left) for i, c in enumerate(r)] for r in rows)
    return ["  " + "  ".join(row).rstrip() for row in padded]


def _split(table: Table, width: int) -> Iterator[Table]:
    if not table.splits or table.left == len(table.header):
        yield table
        return
    figures = (cell for row in (table.header, *table.rows) for cell in row[table.left :])
    widest = max(_width_of(shorten(plain(str(cell)), _CELL_COLUMNS)) for cell in figures)
    room = max(_LEAST_COLUMNS, (width - widest - 2) // table.left - 2)

    def words(row: Sequence[Text]) -> list[Text]:
        return [shorten(plain(str(cell)), room) for cell in row[: table.left]]

    def part(first: int, end: int) -> Table:
        header, *rows = ([*words(r), *r[first:end]] for r in (table.header, *table.rows))
        rows = [row for row in rows if first == table.left or any(row[table.left :])]
        omitted = table.omitted if end == len(table.header) else 0
        return Table(header, rows, table.left, omitted)

    first = table.left
    for end in range(first + 2, len(table.header) + 1):
        if max(map(_width_of, table_lines(part(first, end)))) > width:
            yield part(first, end - 1)
            first = end - 1
    yield part(first, len(table.header))


class _Page:
    def __init__(self, *, colour: bool, width: int) -> None:
        self._colour, self._width = colour, width

    def verdict(self, report: Report, cases: Sequence[CaseReport]) -> Iterator[str]:
        word = str(Message(f"report.terminal_verdict.{report.verdict}"))
        margin = _width_of(word) + 2
        first, *rest = wrap(str(layout.headline(report, cases)), self._width - margin)
        yield f"{self._paint(word, 'good' if report.verdict == 'pass' else 'bad')}  {first}"
        yield from (" " * margin + line for line in rest)

    def section(self, section: Section) -> Iterator[str]:
        yield from self.prose(section.title, style=section.tone)
        yield from self.prose(section.lead, "  ")
        for entry in section.entries:
            yield from self._entry(entry)
        yield from self.prose(omitted_note(section.omitted), "  ")
        parts = (part for table in section.tables for part in _split(table, self._width))
        for number, table in enumerate(parts):
            header, *rows = table_lines(table)
            yield from [""] * bool(number)
            yield self._paint(header, "faint")
            yield from rows
            yield from self.prose(omitted_note(table.omitted), "  ")
        for footnote in section.footnotes:
            yield from self.prose(footnote, "  ")

    def prose(self, text: Text, indent: str = "", style: str | None = None) -> list[str]:
        shown = bounded(text, _TEXT_CHARACTERS)
        lines = wrap(shown, self._width - len(indent)) if shown else []
        return [indent + self._paint(line, style) for line in lines]

    def _entry(self, entry: Entry) -> Iterator[str]:
        name, place = plain(clip(entry.name, 200)), plain(str(entry.place))
        parts = [self._paint(name, "neutral"), self._paint(place, "faint")]
        if heading := "  ".join(filter(None, parts)):
            yield f"  {heading}"
        yield from self.prose(entry.text, "    " if heading else "  ")
        for line in entry.details:
            yield from self.prose(line, "    ")
        if entry.rerun:
            # Never wrapped, so that it can be pasted.
            yield f"    {Message('report.rerun', command=plain(entry.rerun))}"

    def _paint(self, text: str, style: str | None) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour and style and text else text


def _width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import width

    return width(text)


def _pad(text: str, width: int, *, right: bool) -> str:
    gap = " " * (width - _width_of(text))
    return gap + text if right else text + gap


def shorten(text: str, width: int) -> str:
    if _width_of(text) <= width:
        return text
    from wcwidth import clip

    return clip(text, 0, width - 1).rstrip() + "…"


def wrap(text: str, width: int) -> list[str]:
    """Harmless lines."""
    text, lines = plain(text), [""]
    for word in _words(text) if _width_of(text) > width else [text]:
        if lines[-1].strip() and _width_of(lines[-1] + word.rstrip(" ")) > width:
            lines.append("")
        lines[-1] += word
    # A break may have brought `::` to the start of a line.
    return [plain(line.rstrip(" ")) for line in lines]


def _words(text: str) -> Iterator[str]:
    """Unicode's rules keep Chinese punctuation off the start of a line. They would also break a
    path, an address or a flag, which must stay whole to be pasted."""
    from wcwidth import iter_line_breaks

    start = 0
    for end in (place.index for place in iter_line_breaks(text)):
        if end == len(text) or text[end - 1] == " " or not text[end - 1 : end + 1].isascii():
            yield text[start:end]
            start = end
