"""Sections as Markdown. The Action reports a failed install with it, so it needs no package."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from hardgate.messages import Message
from hardgate.model.errors import Diagnostic, Location
from hardgate.model.values import clip
from hardgate.report.markdown_text import cell, code, link, paragraph, prose
from hardgate.report.plain import tagless
from hardgate.report.sections import Entry, Section, Table, bounded, details

TEXT_CHARACTERS = 600
NAME_CHARACTERS = 120


def render_diagnostics(diagnostics: Sequence[Diagnostic], *, most: int) -> str:
    entries = [
        Entry(text=each.message, place=each.place, details=details(("report.next", each.remedy)))
        for each in diagnostics[:most]
    ]
    section = Section(
        Message("report.what_to_fix"), entries=entries, omitted=len(diagnostics[most:])
    )
    return joined(["\n".join(section_lines(section, None))])


def joined(blocks: Sequence[str]) -> str:
    return "\n\n".join(block.strip() for block in blocks) + "\n"


def section_lines(section: Section, source_url: str | None) -> Iterator[str]:
    title = bounded(section.title, NAME_CHARACTERS)
    if section.folded:
        # Markdown is not read inside this tag, so a title that is not inert goes in as code.
        text = tagless(title)
        inert = prose(title) == title
        yield f"<details><summary>{text if inert else f'<code>{text}</code>'}</summary>\n"
    else:
        yield f"### {prose(title)}\n"
    if section.lead:
        yield paragraph(bounded(section.lead, TEXT_CHARACTERS)) + "\n"
    if section.entries:
        yield "\n".join(_entry(entry, source_url) for entry in section.entries) + "\n"
    yield from _more(section.omitted)
    for table in section.tables:
        yield _table(table) + "\n"
        yield from _more(table.omitted)
    for footnote in section.footnotes:
        yield paragraph(bounded(footnote, TEXT_CHARACTERS)) + "\n"
    if section.folded:
        yield "</details>"


def _entry(entry: Entry, source_url: str | None) -> str:
    name = code(clip(entry.name, NAME_CHARACTERS)).strip()
    parts = [
        f"**{name}**" if name else "",
        paragraph(bounded(entry.text, TEXT_CHARACTERS)),
        f"({place_link(entry.place, source_url)})" if entry.place.file else "",
    ]
    lines = [" ".join(filter(None, parts))]
    lines += [prose(bounded(line, TEXT_CHARACTERS)) for line in entry.details]
    if entry.rerun and len(entry.rerun) <= TEXT_CHARACTERS:
        lines.append(str(Message("report.rerun", command=code(entry.rerun))))
    return "- " + "<br>".join(lines)


def place_link(place: Location, source_url: str | None) -> str:
    label = code(clip(str(place), TEXT_CHARACTERS))
    file = place.file or ""
    if source_url is None or file.startswith("/") or ".." in file.split("/"):
        return label
    # Without `plain`, GitHub renders Markdown and CSV files and has no lines to point at.
    line = f"?plain=1#L{place.line}" if place.line else ""
    return link(label, f"{source_url}/{quote(file, errors='replace')}{line}")


def _table(table: Table) -> str:
    rows = [[cell(bounded(c, NAME_CHARACTERS)) for c in row] for row in (table.header, *table.rows)]
    rule = ["---" if index < table.left else "--:" for index in range(len(table.header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))


def _more(omitted: int) -> list[str]:
    return [f"{Message('report.omitted', n=omitted)}\n"] if omitted else []
