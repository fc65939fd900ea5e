"""The flags that several commands share."""

import argparse
import re

from hardgate.engine.options import Options
from hardgate.messages import Message
from hardgate.model.report import Selection

_AS_GIVEN = ("jobs", "base", "out", "label", "regrade", "failed", "resume")


def add_suite_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH")
    add("-j", "--jobs", type=positive, metavar="N")
    add_target_arguments(parser)
    add("--case", action="append", default=[], metavar="GLOB")
    add("--tag", action="append", default=[])
    add("--layer", action="append", default=[])


def add_target_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--var", type=_assignment, action="append", default=[], metavar="NAME=VALUE")
    add("--no-setup", action="store_true")


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)
    add = parser.add_argument
    add("--out", metavar="DIR")
    add("--label", metavar="NAME")
    add("--shard", type=_shard, metavar="I/N")
    add("--resume", metavar="RUN")


def add_baseline_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="REF")
    add_vary_argument(parser)
    parser.add_argument("--no-reuse", action="store_true")
    parser.add_argument("--all", action="store_true")


def add_vary_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vary", type=_names, action="extend", default=[], metavar="FIELD")


def options_from(arguments: argparse.Namespace, *, against_baseline: bool = False) -> Options:
    """A flag that the command does not have keeps its default."""
    given = vars(arguments)
    cases, tags, layers = map(tuple, (arguments.case, arguments.tag, arguments.layer))
    return Options(
        paths=tuple(arguments.paths),
        against_baseline=against_baseline,
        variables=dict(arguments.var),
        selection=Selection(cases=cases, tags=tags, layers=layers, shard=given.get("shard")),
        vary=tuple(given.get("vary", ())),
        reuse=not given.get("no_reuse"),
        run_all=bool(given.get("all")),
        setup=not arguments.no_setup,
        **{name: given[name] for name in _AS_GIVEN if name in given},
    )


def positive(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        raise argparse.ArgumentTypeError(Message("commands.not_positive", text=text))
    return int(text)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(Message("commands.not_assignment"))
    return name, value


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,5})/([0-9]{1,5})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(Message("commands.not_shard", text=text))
    return int(match[1]), int(match[2])
