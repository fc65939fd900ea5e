"""The entry point: finds the command, and turns every fault into an exit code and a message."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from hardgate.commands.earlier_output import withdraw_earlier_output
from hardgate.commands.parsing import parse, take_language
from hardgate.messages import Keyword, Message, placed, using_language
from hardgate.model.errors import (
    Diagnostic,
    InputError,
    Location,
    StoppedError,
    diagnose,
    refuse,
    suggestion,
)
from hardgate.model.values import to_json
from hardgate.model.version import VERSION
from hardgate.report.plain import plain

COMMANDS = (
    *("demo", "init", "check", "run", "explain", "accept", "update", "compare", "plan", "join"),
    *("site", "publish", "readme", "review", "audit", "shrink", "schema", "github"),
)
COULD_NOT_RUN, INTERRUPTED = 2, 130
_MOST_SHOWN = 200
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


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
    atexit.register(gc.freeze)  # Or Python looks through them all as it exits.
    with ExitStack() as until_reported:
        try:
            withdraw_earlier_output(words)
            language, words = take_language(words)
            until_reported.enter_context(using_language(language))
            code = _dispatch(words)
            sys.stdout.flush()
            return code
        except BrokenPipeError:
            code, found = COULD_NOT_RUN, []
        except (KeyboardInterrupt, StoppedError):
            code, found = INTERRUPTED, [diagnose("interrupted", Message("commands.interrupted"))]
        except Exception as fault:
            if os.environ.get("HARDGATE_DEBUG") and not isinstance(fault, InputError):
                raise
            code, found = COULD_NOT_RUN, _diagnostics_of(fault)
        try:
            _report(found, as_json="--json" in words)
            sys.stdout.flush()
        except OSError:
            # Python would try to print the rest as it exits, and change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return code


def _dispatch(words: list[str]) -> int:
    if not words or words[0] in ("-h", "--help", "help"):
        print(_overview(), file=sys.stdout if words else sys.stderr)
        return 0 if words else COULD_NOT_RUN
    if words[0] in ("--version", "-V"):
        print(f"hardgate {VERSION}")
        return 0
    name = words[0]
    if name not in COMMANDS:
        raise refuse("usage", Message("commands.no_command", word=name), suggestion(name, COMMANDS))
    # Before the command is imported, as its modules need POSIX.
    if sys.platform == "win32":
        raise refuse("unsupported_platform", Message("commands.windows"))
    command = importlib.import_module(f"hardgate.commands.{name}")
    return int(command.execute(parse(name, words[1:])))


def _overview() -> str:
    commands = (f"  {name:<9}{Message(f'help.{name}.summary')}" for name in COMMANDS)
    return f"{Message('help.overview')}\n\n" + "\n".join(commands) + f"\n\n{Message('help.more')}"


def _diagnostics_of(fault: Exception) -> list[Diagnostic]:
    if isinstance(fault, InputError):
        return list(fault.diagnostics)
    if isinstance(fault, OSError):
        message = Message("commands.system", cause=str(fault.strerror or fault))
        return [diagnose("system", message, place=Location(fault.filename and str(fault.filename)))]
    if isinstance(fault, MemoryError):
        return [diagnose("limit", Message("commands.no_memory"))]
    # Its text may quote a target's output, which is not masked here.
    return [diagnose("internal", Message("commands.internal", kind=Keyword(type(fault).__name__)))]


def _report(diagnostics: Sequence[Diagnostic], *, as_json: bool) -> None:
    for _, message, remedy, place in diagnostics[:_MOST_SHOWN]:
        said = placed(place, message)
        heading = str(Message("commands.error", message=said if place.file else message))
        lines = [heading, *(f"  {line}" for line in str(remedy).split("\n"))]
        print("\n".join(map(plain, lines)), file=sys.stderr)
    if len(diagnostics) > _MOST_SHOWN:
        print(Message("commands.more_in_json", n=len(diagnostics) - _MOST_SHOWN), file=sys.stderr)
    if as_json:
        errors = [
            {
                "code": code,
                "message": str(Diagnostic(code, message, remedy).whole),
                "remedy": str(remedy),
                "data": Diagnostic(code, message, remedy).whole.to_data(),
                **place._asdict(),
            }
            for code, message, remedy, place in diagnostics
        ]
        print(to_json({"verdict": "error", "errors": errors}))
