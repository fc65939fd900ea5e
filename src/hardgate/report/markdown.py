"""A run's account in Markdown, for a file or the folded part of a comment."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from hardgate.messages import Message
from hardgate.model.errors import Diagnostic, Location
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report.layout import Outline, headline
from hardgate.report.markdown_text import cell, code, link, paragraph, prose
from hardgate.report.plain import tagless
from hardgate.report.sections import Entry, Section, Table, bounded, details

_TEXT_CHARACTERS = 600
_NAME_CHARACTERS = 120


def render_markdown(
    report: Report,
    cases: Sequence[CaseReport],
    *,
    limit: int | None = None,
    most: int = 200,
    source_url: str | None = None,
) -> str:
    """`most` bounds each list, and `limit` the bytes of the whole, which loses whole rows.

    `source_url` is where the repository's files can be read.
    """
    outline = Outline(report, cases)
    title = Message(f"report.markdown_verdict.{report.verdict}")
    if report.label:
        label = prose(clip(report.label, _NAME_CHARACTERS))
        title = Message("report.with_label", title=title, label=label)
    head = [f"## {title}", paragraph(str(headline(report, cases)))]
    notes = (prose(bounded(note, _TEXT_CHARACTERS)) for note in outline.footer())
    foot = f"<sub>{'<br>'.join(notes)}</sub>"
    while True:
        body = ["\n".join(_section(section, source_url)) for section in outline.sections(most)]
        text = _joined([*head, *body, foot])
        if limit is None or len(text.encode()) <= limit:
            return text
        if most == 1:
            return _cut(head, body, limit)
        most = max(1, most // 2)


def render_diagnostics(diagnostics: Sequence[Diagnostic], *, most: int) -> str:
    entries = [
        Entry(text=each.message, place=each.place, details=details(("report.next", each.remedy)))
        for each in diagnostics[:most]
    ]
    section = Section(
        Message("report.what_to_fix"), entries=entries, omitted=len(diagnostics[most:])
    )
    return _joined(["\n".join(_section(section, None))])


def _joined(blocks: Sequence[str]) -> str:
    return "\n\n".join(block.strip() for block in blocks) + "\n"


def _cut(head: list[str], body: list[str], limit: int) -> str:
    ending = str(Message("report.cut_short"))
    room = limit - len(_joined([*head, ending]).encode())
    kept = []
    for block in body:
        room -= len(block.encode()) + 2
        if room < 0:
            break
        kept.append(block)
    return _joined([*head, *kept, ending])


def _section(section: Section, source_url: str | None) -> Iterator[str]:
    title = bounded(section.title, _NAME_CHARACTERS)
    if section.folded:
        # Markdown is not read inside this tag, so a title that is not inert goes in as code.
        text = tagless(title)
        inert = prose(title) == title
        yield f"<details><summary>{text if inert else f'<code>{text}</code>'}</summary>\n"
    else:
        yield f"### {prose(title)}\n"
    if section.lead:
        yield paragraph(bounded(section.lead, _TEXT_CHARACTERS)) + "\n"
    if section.entries:
        yield "\n".join(_entry(entry, source_url) for entry in section.entries) + "\n"
    yield from _more(section.omitted)
    for table in section.tables:
        yield _table(table) + "\n"
        yield from _more(table.omitted)
    for footnote in section.footnotes:
        yield paragraph(bounded(footnote, _TEXT_CHARACTERS)) + "\n"
    if section.folded:
        yield "</details>"


def _entry(entry: Entry, source_url: str | None) -> str:
    name = code(clip(entry.name, _NAME_CHARACTERS)).strip()
    parts = [
        f"**{name}**" if name else "",
        paragraph(bounded(entry.text, _TEXT_CHARACTERS)),
        f"({place_link(entry.place, source_url)})" if entry.place.file else "",
    ]
    lines = [" ".join(filter(None, parts))]
    lines += [prose(bounded(line, _TEXT_CHARACTERS)) for line in entry.details]
    if entry.rerun and len(entry.rerun) <= _TEXT_CHARACTERS:
        lines.append(str(Message("report.rerun", command=code(entry.rerun))))
    return "- " + "<br>".join(lines)


def place_link(place: Location, source_url: str | None) -> str:
    label = code(clip(str(place), _TEXT_CHARACTERS))
    file = place.file or ""
    if source_url is None or file.startswith("/") or ".." in file.split("/"):
        return label
    # Without `plain`, GitHub renders Markdown and CSV files and has no lines to point at.
    line = f"?plain=1#L{place.line}" if place.line else ""
    return link(label, f"{source_url}/{quote(file, errors='replace')}{line}")


def _table(table: Table) -> str:
    rows = [
        [cell(bounded(c, _NAME_CHARACTERS)) for c in row] for row in (table.header, *table.rows)
    ]
    rule = ["---" if index < table.left else "--:" for index in range(len(table.header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))


def _more(omitted: int) -> list[str]:
    return [f"{Message('report.omitted', n=omitted)}\n"] if omitted else []
