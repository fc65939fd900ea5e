"""A report's XML, with the characters that runners should not have written taken out."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

from hardgate.formats.source import Source
from hardgate.messages import Message
from hardgate.model.lazy_patterns import lazy_pattern

_DOCTYPE = lazy_pattern(r"(?>\s|<\?.*?\?>|<!--.*?-->)*+<!DOCTYPE", re.DOTALL)
# XML forbids them, yet many runners copy colour codes into their reports.
_COLOUR = lazy_pattern(r"(?:\x1b|&#0*27;|&#x0*1[bB];)\[[0-9;:?]*[A-Za-z]")
_CONTROL = lazy_pattern(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f]"
    r"|&#0*(?:[0-8]|1[124-9]|2[0-9]|3[01]);|&#x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]);"
)
# How pytest, Surefire and JSON spell the escape character.
_SPELLED_COLOUR = lazy_pattern(r"(?:#x1B|&amp#27;|&#27;|\\u001[bB])\[[0-9;:]*[mK]")
_COMMENT = "!--"
_TOTAL = lazy_pattern(r"([a-z_]+) ([0-9]{1,9})(?:\.[0-9]+)?")


def parse(source: Source) -> Element:
    text = _CONTROL.sub("\ufffd", _COLOUR.sub("", source.text_as_written()))
    if _DOCTYPE.match(text):
        raise source.refuse(Message("junit.doctype"))
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    try:
        root = ElementTree.fromstring(text.lstrip(), parser)
    except ElementTree.ParseError as error:
        message = Message("junit.invalid", cause=str(ErrorString(error.code)))
        raise source.refuse(message, line=error.position[0]) from None
    except ValueError:
        raise source.refuse(Message("junit.unreadable")) from None
    if not is_suite(root):
        raise source.refuse(Message("junit.other_xml", tag=tag(root)))
    return root


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else _COMMENT


def is_suite(element: Element) -> bool:
    return tag(element) in ("testsuites", "testsuite")


def attribute(element: Element, name: str) -> str:
    return element.get(name, "").strip()


def count(element: Element, *names: str) -> int:
    """The sum of the totals that it states."""
    stated = (attribute(element, name) for name in names)
    return sum(int(each) for each in stated if re.fullmatch("[0-9]{1,9}", each))


def counts_in_comments(suite: Element) -> dict[str, int]:
    """Node states its totals so: `<!-- fail 2 -->`."""
    found = map(_TOTAL.fullmatch, _comments(suite))
    totals = {match[1]: int(match[2]) for match in found if match}
    return totals if {"tests", "pass", "fail"} <= totals.keys() else {}


def diagnostics(element: Element) -> list[str]:
    """Node writes what a test gives to `diagnostic()` as a comment."""
    return [comment for comment in _comments(element) if not _TOTAL.fullmatch(comment)]


def _comments(element: Element) -> list[str]:
    return [(child.text or "").strip() for child in element if tag(child) == _COMMENT]


def text_of(element: Element) -> str:
    return without_colour("".join(element.itertext())).strip()


def without_colour(text: str) -> str:
    return _SPELLED_COLOUR.sub("", text)
