"""`hardgate explain`: prints what the manual says about a reason code or an error code."""

import argparse
import shutil
from collections.abc import Iterator

from hardgate.messages import Keyword, Message
from hardgate.model.errors import refuse, suggestion
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import to_json
from hardgate.report.layout import MEANINGS
from hardgate.report.reason_page import error_texts, page_path, reason_texts
from hardgate.report.terminal import wrap

_SOFT_BREAK = lazy_pattern(r"(?<=.)\n *(?=[^\s-])")
# Markdown needs a space after bold Chinese punctuation, and a terminal does not.
_BOLD = lazy_pattern(r"(?<=[。：])\*\* |\*\*")
_MOST_COLUMNS = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", metavar="CODE")


def execute(arguments: argparse.Namespace) -> int:
    code, known = arguments.code, reason_texts() | error_texts()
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


def _overview(meanings: dict[str, str]) -> str:
    width = max(map(len, meanings))
    rows = (f"{code:<{width}}  {meaning}" for code, meaning in meanings.items())
    return "\n".join([*rows, "", str(Message("explain.more"))])


def _lines(markdown: str) -> Iterator[str]:
    width = max(40, min(shutil.get_terminal_size().columns, _MOST_COLUMNS))
    text = _BOLD.sub("", _SOFT_BREAK.sub(" ", markdown))
    for block in text.split("\n"):
        indent = "  " if block.startswith("- ") else ""
        first, *rest = wrap(block, width - len(indent))
        yield from (first, *(indent + line for line in rest))
