"""Shows each change, and asks whether to make it."""

import difflib
import sys
from collections.abc import Iterator, Sequence
from typing import TextIO

from hardgate.commands.showing import print_lines
from hardgate.commands.update.placing import Change
from hardgate.commands.update.proposals import Proposal, path_of
from hardgate.formats.rewriting.nodes import differences
from hardgate.messages import Message, Name
from hardgate.model.values import Json, as_text, to_json
from hardgate.redaction.redact import Redaction

_ANSWERS = {
    **dict.fromkeys(("y", "yes", "是"), "yes"),
    **dict.fromkeys(("", "n", "no", "否"), "no"),
    **dict.fromkeys(("a", "all"), "all"),
    **dict.fromkeys(("q", "quit"), "quit"),
}


def choose(
    changes: Sequence[Change], redaction: Redaction, screen: TextIO, *, takes_all: bool
) -> list[Change]:
    """Raises EOFError where the input ends before the last answer."""
    chosen, answer = [], "all" if takes_all else ""
    for change in changes:
        for proposal in change.proposals:
            print_lines(_shown(proposal, change, redaction), screen)
        answer = answer if answer == "all" else _ask(len(change.proposals), screen)
        print(file=screen)
        if answer == "quit":
            break
        if answer != "no":
            chosen.append(change)
    return chosen


def _ask(cases: int, screen: TextIO) -> str:
    screen.flush()
    question = Message("update.ask_shared", n=cases) if cases > 1 else Message("update.ask")
    while True:
        print(question, end=" ", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline() if sys.stdin else b""
        if not (line and sys.stdin.isatty()):
            print(file=sys.stderr)  # No terminal has echoed a line end.
        if not line:
            raise EOFError
        if answer := _ANSWERS.get(line.decode("utf-8-sig", "replace").strip().lower()):
            return answer


def _shown(proposal: Proposal, change: Change, redaction: Redaction) -> Iterator[str | Message]:
    suite, case, *_ = proposal.failure
    names = {"suite": Name(suite.name), "case": Name(case.id), "place": Name(change.place)}
    yield redaction.shown(Message("update.case", **names))
    for keys, was, now in differences(proposal.old, proposal.new):
        if keys:
            yield "  " + redaction.shown(path_of(keys))
        old, new = (redaction.shown(_text(value, is_whole=not keys)) for value in (was, now))
        if "\n" in old + new:
            yield f"    {Message('update.lines')}"
            lines = difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="")
            yield from (f"    {line}" for line in list(lines)[2:])
        else:
            yield f"    {Message('update.expected', value=old)}"
            yield f"    {Message('update.actual', value=new)}"


def _text(value: Json, *, is_whole: bool) -> str:
    """A field shows its type, as `1` is not `"1"` there."""
    if is_whole:
        return as_text(value).strip() or '""'
    return value if isinstance(value, str) and "\n" in value.strip() else to_json(value)
