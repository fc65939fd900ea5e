"""Takes away what an earlier command left in `--out`, before anything can go wrong.

It reads the words itself, since they may hold the very mistake that ends the command.
"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hardgate.model.errors import InputError

_WRITERS = ("run", "check", "accept", "join", "compare", "site")


def withdraw_earlier_output(words: Sequence[str]) -> None:
    outs, others = _split(words)
    if not (outs and others) or {"-h", "--help"} & {*others} or sys.platform == "win32":
        return
    command, out = others[0], Path(outs[-1])
    if command not in _WRITERS or not outs[-1]:
        return
    # Only these commands wait for the imports.
    from hardgate.store import run_folders

    named = [Path(word.partition("=")[2] if word[:2] == "--" else word) for word in others[1:]]
    # A path that cannot be used is the command's to report.
    with suppress(OSError, ValueError, InputError):
        if command == "site":
            from hardgate.report.site.folder import remove_site

            remove_site(out)
        elif command == "compare":
            run_folders.withdraw_comparisons(out, named)
        elif command == "join":
            run_folders.withdraw_joined(out, named)
        else:
            run_folders.withdraw(out, named)


def _split(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The values of `--out`, and the other words but those that never name a run."""
    outs, others, rest = list[str](), list[str](), iter(words)
    for word in rest:
        flag, equals, value = word.partition("=")
        if word == "--":
            others += rest
        elif flag in ("--out", "--language", "--label", "--base", "--case", "--tag", "--layer"):
            value = value if equals else next(rest, "")
            if flag == "--out":
                outs.append(value)
        elif equals or word[:2] != "--" or word == "--help":
            others.append(word)
    return outs, others
