"""A run's account in Markdown, for a file or the folded part of a comment."""

from collections.abc import Sequence

from hardgate.messages import Message
from hardgate.model.report import Report
from hardgate.model.result import CaseReport
from hardgate.model.values import clip
from hardgate.report import layout
from hardgate.report.markdown_text import (
    NAME_CHARACTERS,
    TEXT_CHARACTERS,
    paragraph,
    paragraphs,
    prose,
    section_block,
    with_links,
)
from hardgate.report.reason_page import pointer
from hardgate.report.sections import Section, bounded


def render_markdown(
    report: Report,
    cases: Sequence[CaseReport],
    *,
    limit: int | None = None,
    most: int = 200,
    source_url: str | None = None,
    codes_url: str | None = None,
    shown: Sequence[Section] = (),
) -> str:
    """`most` bounds each list, and `limit` the bytes of the whole, which loses whole rows.

    `source_url` is where the repository's files can be read, and `codes_url` is the page that
    explains reason codes. Sections that were `shown` already are left out.
    """
    title = Message(f"report.markdown_verdict.{report.verdict}")
    if report.label:
        label = prose(clip(report.label, NAME_CHARACTERS))
        title = Message("report.with_label", title=title, label=label)
    codes = report.reason_codes
    headline = paragraph(str(layout.headline(report, cases)))
    head = [f"## {title}", with_links(headline, codes, codes_url)]
    notes = (prose(bounded(note, TEXT_CHARACTERS)) for note in layout.footer(report))
    foot = [f"<sub>{'<br>'.join(notes)}</sub>"]
    if codes and not codes_url:
        foot.append(prose(str(pointer(codes[0]))))
    while True:
        sections = (each for each in layout.sections(report, cases, most) if each not in shown)
        body = [section_block(each, source_url, codes_url) for each in sections]
        text = paragraphs(*head, *body, *foot)
        if limit is None or len(text.encode()) <= limit:
            return text
        if most == 1:
            return _cut(head, body, limit)
        most = max(1, most // 2)


def _cut(head: list[str], body: list[str], limit: int) -> str:
    ending = str(Message("report.cut_short"))
    room = limit - len(paragraphs(*head, ending).encode())
    kept = []
    for block in body:
        room -= len(block.encode()) + 1
        if room < 0:
            break
        kept.append(block)
    return paragraphs(*head, *kept, ending)
