"""The site's own copy of the manual's page on reason codes, which each reason links to."""

from markdown_it import MarkdownIt
from markupsafe import Markup

from hardgate.messages import Keyword, Message
from hardgate.report.reason_page import page_path, reason_texts
from hardgate.report.site.rendering import render
from hardgate.report.site.theme_project import Page

_ADDRESS = "reason-codes.html"


def reason_codes_page() -> Page:
    markdown, title = MarkdownIt(), str(Message("explain.title"))
    sections = [(code, Markup(markdown.render(text))) for code, text in reason_texts().items()]
    source = Message("explain.source", page=Keyword(page_path()))
    html = render(_ADDRESS, title=title, source=source, sections=sections)
    return Page(_ADDRESS, "changes.html", title, html)
