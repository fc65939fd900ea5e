"""The manual's page on reason codes: where it is, and how reports point at it."""

from hardgate.messages import Keyword, Message, current_language


def page_path() -> str:
    """In the language in use, from the top of Hardgate's repository."""
    language = current_language()
    return f"docs/reference/reason-codes{'' if language == 'en' else f'.{language}'}.md"


def pointer(code: str) -> Message:
    """For a report that cannot link to the page, as Hardgate has no address of its own."""
    return Message("explain.pointer", code=Keyword(code), page=Keyword(page_path()))
