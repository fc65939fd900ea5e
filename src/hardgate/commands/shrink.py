"""`hardgate shrink`."""

import argparse
import sys
from collections.abc import Iterator

from hardgate.commands.options import add_setup_argument, add_var_argument, positive
from hardgate.commands.shrink_work import Request, Shrinking, shrink
from hardgate.decision.failure_messages import count
from hardgate.engine.options import Options
from hardgate.formats.yaml_files import dump_yaml
from hardgate.model import codec
from hardgate.model.values import to_json
from hardgate.report.plain import plain, visible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="the suite file, or a folder that holds it")
    add("--case", required=True, metavar="ID", help="the failing case")
    add("--field", required=True, metavar="NAME", help="its field, or stdin, args, files or env")
    add(
        "--max-calls",
        type=positive,
        default=300,
        metavar="N",
        help="the most calls of the target (default: %(default)s)",
    )
    add("--loose", action="store_true", help="the same check must fail, but on any wrong value")
    add("--id", metavar="ID", help="of the new case (default: the old one, with -shrunk)")
    add("--append", metavar="FILE", help="add it to this YAML, JSON or JSON Lines file")
    add_var_argument(parser)
    add_setup_argument(parser)


def execute(arguments: argparse.Namespace) -> int:
    found = shrink(
        Options(
            paths=tuple(arguments.paths),
            variables=dict(arguments.var),
            setup=not arguments.no_setup,
        ),
        Request(
            case_id=arguments.case,
            field=arguments.field,
            max_calls=arguments.max_calls,
            loose=arguments.loose,
            new_id=arguments.id,
            append=arguments.append,
        ),
    )
    print(codec.dump(found).decode() if arguments.json else _as_yaml(found))
    print("\n".join(map(plain, _account(found))), file=sys.stderr)
    return 0 if found.reproduced else 1


def _as_yaml(found: Shrinking) -> str:
    """Text that would command a CI runner is escaped inside JSON, which is YAML too."""
    lines = dump_yaml([found.case]).removesuffix("\n").split("\n")
    if all(plain(line) == line for line in lines):
        return "\n".join(lines)
    return "- " + visible(to_json(found.case)).replace("#", "\\u0023")


def _account(found: Shrinking) -> Iterator[str]:
    yield (
        f"`{found.field}` went from {found.size_before:,} to "
        f"{count(found.size_after, 'character')} in {count(found.calls, 'call')}."
    )
    if found.reproduced:
        yield f"It still fails: {found.failure}"
        yield "Its checks are the old case's: make sure that they are right for this input."
    else:
        yield "It did not fail alike when run once more: the target is noisy. Raise `trials`."
    if not found.minimal:
        yield "The calls ran out, so it may shrink further. Raise --max-calls."
    if found.masked:
        yield "A secret is masked in what is printed here; --append writes the real text."
    if found.appended_to:
        yield f"Added `{found.case['id']}` to {found.appended_to}."
    yield from found.notes
