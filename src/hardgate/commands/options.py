"""The flags that several commands share."""

import argparse
import re

from hardgate.engine.options import Options
from hardgate.messages import Message
from hardgate.model.report import Selection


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
    add = parser.add_argument
    add("--base", metavar="REF")
    add("--vary", action="append", default=[], metavar="FIELD")
    add("--no-reuse", action="store_true")


def options_from(arguments: argparse.Namespace, *, against_baseline: bool = False) -> Options:
    given = vars(arguments)
    texts = {
        n: given[n] for n in ("base", "out", "label", "regrade", "failed", "resume") if n in given
    }
    return Options(
        paths=tuple(arguments.paths),
        against_baseline=against_baseline,
        jobs=arguments.jobs,
        variables=dict(arguments.var),
        selection=Selection(
            cases=tuple(arguments.case),
            tags=tuple(arguments.tag),
            layers=tuple(arguments.layer),
            shard=given.get("shard"),
        ),
        vary=varied(given.get("vary", [])),
        reuse=not given.get("no_reuse"),
        setup=not given.get("no_setup"),
        **texts,
    )


def varied(flags: list[str]) -> tuple[str, ...]:
    return tuple(name.strip() for flag in flags for name in flag.split(","))


def positive(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        raise argparse.ArgumentTypeError(Message("commands.not_positive", text=text))
    return int(text)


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
