"""The entry point: finds the command, and turns every fault into an exit code and a message."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from hardgate.model.errors import Diagnostic, InputError, Location, StoppedError, refuse, suggestion
from hardgate.model.values import to_json
from hardgate.model.version import VERSION

COMMANDS = {
    "demo": "See it work on a small example, and build its site.",
    "init": "Write a starter suite and a workflow.",
    "check": "Run the working tree against its baseline, and decide.",
    "run": "Run the suites with no baseline: the absolute rules only.",
    "accept": "Write a change record for what `check` wants explained.",
    "compare": "Decide between stored runs.",
    "plan": "Say whether suites, or a written plan, are fit to run. Runs nothing.",
    "join": "Join the shards of a run, and decide.",
    "site": "Build the report site.",
    "publish": "Add a run to the history branch.",
    "readme": "Keep a README's baseline table current.",
    "review": "Record verdicts for `manual` checks, and measure the rubric judge.",
    "audit": "Find checks that cannot fail.",
    "shrink": "Cut a failing case down to the smallest that fails alike.",
    "schema": "Print the JSON Schema of a suite or of a report.",
    "github": "The steps of the GitHub Action.",
}
COULD_NOT_RUN, INTERRUPTED = 2, 130
_MOST_SHOWN = 200
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise refuse("usage", f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None and sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # File names hold users' text, and Python fixes their encoding as it starts.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # A large suite is millions of objects with no cycles among them.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 50, 100)
    try:
        code = _dispatch(words)
        sys.stdout.flush()
        return code
    except (KeyboardInterrupt, StoppedError):
        return _interrupted(as_json="--json" in words)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN
    except Exception as fault:
        if os.environ.get("HARDGATE_DEBUG") and not isinstance(fault, InputError):
            raise
        with suppress(OSError):
            _report(_diagnostics_of(fault), as_json="--json" in words)
        return COULD_NOT_RUN


def _dispatch(words: list[str]) -> int:
    if not words or words[0] in ("-h", "--help", "help"):
        print(_overview(), file=sys.stdout if words else sys.stderr)
        return 0 if words else COULD_NOT_RUN
    if words[0] in ("--version", "-V"):
        print(f"hardgate {VERSION}")
        return 0
    name = words[0]
    if name not in COMMANDS:
        raise refuse("usage", f"`{name}` is no command.", suggestion(name, COMMANDS))
    # Before the command is imported, as its modules need POSIX.
    if sys.platform == "win32":
        remedy = "Run it in WSL: install that with `wsl --install`, then Hardgate inside it."
        raise refuse("unsupported_platform", "Hardgate does not run on Windows itself.", remedy)
    command = importlib.import_module(f"hardgate.commands.{name}")
    parser = _Parser(prog=f"hardgate {name}", description=COMMANDS[name], allow_abbrev=False)
    command.add_arguments(parser)
    parser.add_argument(
        "--json", action="store_true", help="print JSON, and nothing else, on stdout"
    )
    arguments, rest = parser.parse_known_args(words[1:])
    if rest:
        arguments = parser.parse_intermixed_args(words[1:])
    return int(command.execute(arguments))


def _overview() -> str:
    commands = "\n".join(f"  {name:<9}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: hardgate COMMAND [options]\n\nAn eval gate that a good average cannot fool.\n\n"
        f"{commands}\n\nExit 0: pass. 1: block. 2: could not run. More: hardgate COMMAND --help"
    )


def _interrupted(*, as_json: bool) -> int:
    with suppress(OSError):
        _report(
            [Diagnostic("interrupted", "It was interrupted.", "Run it again.")], as_json=as_json
        )
    return INTERRUPTED


def _diagnostics_of(fault: Exception) -> Sequence[Diagnostic]:
    if isinstance(fault, InputError):
        return fault.diagnostics
    if isinstance(fault, OSError):
        place = Location(str(fault.filename)) if fault.filename else Location()
        remedy = "Free some space or fix the permissions, and run again."
        return [
            Diagnostic("system", f"The system refused: {fault.strerror or fault}.", remedy, place)
        ]
    if isinstance(fault, MemoryError):
        return [Diagnostic("limit", "The memory ran out.", "Split the suite, or use `--shard`.")]
    # Its text may quote a target's output, which is not masked here.
    remedy = "This is a fault in Hardgate. Set HARDGATE_DEBUG=1 to see where, and please report it."
    return [Diagnostic("internal", f"An internal {type(fault).__name__} ended the run.", remedy)]


def _report(diagnostics: Sequence[Diagnostic], *, as_json: bool) -> None:
    from hardgate.report.plain import plain

    for mistake in diagnostics[:_MOST_SHOWN]:
        where = f"{mistake.place}: " if mistake.place.file else ""
        lines = [
            f"error: {where}{mistake.message}",
            *(f"  {line}" for line in mistake.remedy.split("\n")),
        ]
        print("\n".join(map(plain, lines)), file=sys.stderr)
    if len(diagnostics) > _MOST_SHOWN:
        print(
            f"... and {len(diagnostics) - _MOST_SHOWN:,} more, which --json lists.", file=sys.stderr
        )
    if as_json:
        errors = [
            {
                "code": m.code,
                "message": f"{m.message} {m.remedy}",
                "remedy": m.remedy,
                **m.place._asdict(),
            }
            for m in diagnostics
        ]
        print(to_json({"verdict": "error", "errors": errors}))
