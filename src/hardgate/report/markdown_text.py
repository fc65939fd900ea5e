"""Puts text and sections into GitHub's Markdown, so that they show as written and do nothing.

The Action reports a failed install with it, so it needs no package.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from urllib.parse import quote

from hardgate.messages import Message
from hardgate.model.errors import Location
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import clip
from hardgate.report.plain import tagless, visible
from hardgate.report.sections import Entry, Section, Table, bounded, omitted_note

# GitHub finds mentions, references, addresses, emoji and formulas after it has undone backslash
# escapes. It leaves them alone only inside code.
_ACTIVE = lazy_pattern(r"@|#\d|\bGH-\d|://|www\.|:[\w+-]+:|\$", re.IGNORECASE)
# A word is ASCII, as Chinese has no spaces to end one. Only a JSONPath goes on in any script.
_PIECES = lazy_pattern(r"`(?P<quoted>[^`]+)`|[!-_a-~]*\$[.\[][\w!-_a-~]*|[!-_a-~]+|.")
_MARKUP = lazy_pattern(r"[\\`*\[\]<>&~|!#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = lazy_pattern(r"^(\d*)([-+=.):])")
TEXT_CHARACTERS = 600
NAME_CHARACTERS = 120


def code(text: str) -> str:
    text = visible(text)
    if not text.strip():
        return text
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    margin = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{fence}{margin}{text}{margin}{fence}"


def prose(text: str) -> str:
    """What stands between backticks, and each word that GitHub would act on, becomes code."""
    written = []
    for is_code, group in groupby(_pieces(visible(text).strip()), key=lambda piece: piece[0]):
        run = "".join(piece for _, piece in group)
        written.append(code(run) if is_code else _MARKUP.sub(r"\\\g<0>", run))
    return "".join(written).strip()


def _pieces(text: str) -> Iterator[tuple[bool, str]]:
    """Each with whether it must be code."""
    for found in _PIECES.finditer(text):
        if found["quoted"]:
            yield True, found["quoted"]
        elif _ACTIVE.search(found[0]):
            word = found[0].rstrip(".,:;")
            yield True, word
            if punctuation := found[0][len(word) :]:
                yield False, punctuation
        else:
            yield False, found[0]


def paragraph(text: str) -> str:
    """Prose that starts a line, where it could otherwise open a list or underline a heading."""
    return _BLOCK_START.sub(r"\1\\\2", prose(text))


def cell(text: str) -> str:
    # A table is cut at bars before code is looked for, and takes one backslash from each.
    return prose(text).replace("|", "\\|")


def link(label: str, url: str) -> str:
    """`label` is Markdown already."""
    return f"[{label}]({quote(url, safe=':/?#=&%@+,;', errors='replace')})"


def with_links(markdown: str, codes: Iterable[str], codes_url: str | None) -> str:
    """Links the first use of each reason code, which must come before any of the users' text."""
    for name in filter(None, codes) if codes_url else ():
        markdown = markdown.replace(name, link(name, f"{codes_url}#{name}"), 1)
    return markdown


def paragraphs(*blocks: Message | str) -> str:
    return "\n\n".join(str(block).strip() for block in blocks if block) + "\n"


def section_block(
    section: Section, source_url: str | None = None, codes_url: str | None = None
) -> str:
    blocks = [
        paragraph(bounded(section.lead, TEXT_CHARACTERS)),
        "\n".join(_entry(entry, source_url, codes_url) for entry in section.entries),
        omitted_note(section.omitted),
    ]
    for table in section.tables:
        blocks += [_table(table), omitted_note(table.omitted)]
    blocks += [paragraph(bounded(note, TEXT_CHARACTERS)) for note in section.footnotes]
    title = bounded(section.title, NAME_CHARACTERS)
    if not section.folded:
        return paragraphs(f"### {with_links(prose(title), [section.code], codes_url)}", *blocks)
    # Markdown is not read inside this tag, so a title that is not inert goes in as code.
    summary = tagless(title) if prose(title) == title else f"<code>{tagless(title)}</code>"
    return paragraphs(f"<details><summary>{summary}</summary>", *blocks, "</details>")


def _entry(entry: Entry, source_url: str | None, codes_url: str | None) -> str:
    name = code(clip(entry.name, NAME_CHARACTERS)).strip()
    parts = [
        f"**{name}**" if name else "",
        with_links(paragraph(bounded(entry.text, TEXT_CHARACTERS)), [entry.code], codes_url),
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
