"""`hardgate explain`: prints what the manual says about a reason code or an error code."""

import argparse
import posixpath
import re
import shutil
from collections.abc import Iterator

from hardgate.clients.files import shipped
from hardgate.messages import Keyword, Message
from hardgate.model.errors import refuse, suggestion
from hardgate.model.values import to_json
from hardgate.report.layout import MEANINGS
from hardgate.report.reason_page import page_path
from hardgate.report.terminal import wrap

_SECTION = re.compile(r"^## `(\w+)`\n(.*?)(?=^## |\Z)", re.MULTILINE | re.DOTALL)
_ERROR_ROW = re.compile(r"^\| (.+) \| (`.+`) \|$", re.MULTILINE)
_LINK = re.compile(r"\[([^\]]+)\]\(([^)#]*)[^)]*\)")
_SOFT_BREAK = re.compile(r"(?<=.)\n *(?=[^\s-])")
# Markdown needs a space after bold Chinese punctuation, and a terminal does not.
_BOLD = re.compile(r"(?<=[。：])\*\* |\*\*")
_MOST_COLUMNS = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", metavar="CODE")


def execute(arguments: argparse.Namespace) -> int:
    code, known = arguments.code, explanations()
    if code is None:
        meanings = {name: str(meaning) for name, meaning in MEANINGS.items()}
        print(to_json({"codes": meanings}) if arguments.json else _overview(meanings))
    elif code not in known:
        unknown = Message("explain.unknown", code=code)
        raise refuse("usage", unknown, suggestion(code, known, unknown.remedy))
    elif arguments.json:
        print(to_json({"code": code, "text": known[code], "page": page_path()}))
    else:
        source = Message("explain.source", page=Keyword(page_path()))
        print(code, "", *_lines(known[code]), "", source, sep="\n")
    return 0


def explanations() -> dict[str, str]:
    """The page's Markdown for each code."""
    page = (shipped("docs").parent / page_path()).read_text("utf-8")
    errors = {
        code: str(Message("explain.error", meaning=meaning))
        for meaning, codes in _ERROR_ROW.findall(page)
        for code in re.findall(r"`(\w+)`", codes)
    }
    return {code: text.strip() for code, text in _SECTION.findall(page)} | errors


def _overview(meanings: dict[str, str]) -> str:
    width = max(map(len, meanings))
    rows = (f"{code:<{width}}  {meaning}" for code, meaning in meanings.items())
    return "\n".join([*rows, "", str(Message("explain.more"))])


def _lines(markdown: str) -> Iterator[str]:
    width = max(40, min(shutil.get_terminal_size().columns, _MOST_COLUMNS))
    text = _LINK.sub(_spelled_out, _BOLD.sub("", _SOFT_BREAK.sub(" ", markdown)))
    for block in text.split("\n"):
        indent = "  " if block.startswith("- ") else ""
        first, *rest = wrap(block, width - len(indent))
        yield from (first, *(indent + line for line in rest))


def _spelled_out(link: re.Match[str]) -> str:
    label, target = link.groups()
    # A path beside each term would only get in the way.
    if not target or target.endswith("terms.md"):
        return label
    page = posixpath.normpath(posixpath.join(posixpath.dirname(page_path()), target))
    return str(Message("explain.link", label=label, page=Keyword(page)))
