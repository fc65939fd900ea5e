"""The manual's page on reason codes: where it is, what it says, and how reports point at it."""

import posixpath
import re

from hardgate.clients.files import shipped
from hardgate.messages import Keyword, Message, current_language

_SECTION = r"(?ms)^## `(\w+)`\n(.*?)(?=^## |\Z)"
_ERROR_ROW = r"(?m)^\| (.+) \| (`.+`) \|$"
_LINK = r"\[([^\]]+)\]\(([^)#]*)[^)]*\)"


def page_path() -> str:
    """In the language in use, from the top of Hardgate's repository."""
    language = current_language()
    return f"docs/reference/reason-codes{'' if language == 'en' else f'.{language}'}.md"


def pointer(code: str) -> Message:
    """For a report that cannot link to the page, as Hardgate has no address of its own."""
    return Message("explain.pointer", code=Keyword(code), page=Keyword(page_path()))


def reason_texts() -> dict[str, str]:
    """The Markdown for each reason code. Links become paths, as the other pages do not ship."""
    sections = re.findall(_SECTION, _page())
    return {code: re.sub(_LINK, _spelled_out, text.strip()) for code, text in sections}


def error_texts() -> dict[str, str]:
    return {
        code: str(Message("explain.error", meaning=re.sub(_LINK, _spelled_out, meaning)))
        for meaning, codes in re.findall(_ERROR_ROW, _page())
        for code in re.findall(r"`(\w+)`", codes)
    }


def _page() -> str:
    return (shipped("docs").parent / page_path()).read_text("utf-8")


def _spelled_out(link: re.Match[str]) -> str:
    label, target = link.groups()
    # A path beside each term would only get in the way.
    if not target or target.endswith("terms.md"):
        return label
    page = posixpath.normpath(posixpath.join(posixpath.dirname(page_path()), target))
    return str(Message("explain.link", label=label, page=Keyword(page)))
