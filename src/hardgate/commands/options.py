"""The flags that several commands share."""

import argparse
import re

from hardgate.engine.options import Options
from hardgate.model.report import Selection


def add_suite_arguments(parser: argparse.ArgumentParser) -> None:
    """PATH, -j, --var, --no-setup and the case filters."""
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="suite files or folders (default: every *.eval.yml below here)",
    )
    add("-j", "--jobs", type=positive, metavar="N", help="trials to run at once")
    add_var_argument(parser)
    add_setup_argument(parser)
    add("--case", action="append", default=[], metavar="GLOB", help="only cases with this id")
    add("--tag", action="append", default=[], help="only cases with this tag")
    add("--layer", action="append", default=[], help="only cases in this layer")


def add_var_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--var",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set a var",
    )


def add_setup_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-setup",
        action="store_true",
        help="skip `setup` in the working tree; a baseline still runs its own",
    )


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)
    add = parser.add_argument
    add("--out", metavar="DIR", help="the run's folder (default: a new one in .hardgate/runs)")
    add("--label", metavar="NAME", help="the agent or model, for tables of runs")
    add("--shard", type=_shard, metavar="I/N", help="run part I of N; `hardgate join` decides")
    add("--resume", metavar="RUN", help="finish an interrupted run (repeat any --var)")


def add_baseline_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--base",
        metavar="REF",
        help="compare with the merge base of HEAD and REF (default: the default branch)",
    )
    add("--vary", action="append", default=[], metavar="FIELD", help="a condition that may differ")
    add(
        "--no-reuse",
        action="store_true",
        help="run the baseline even where the history has its results",
    )


def add_history_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--remote", metavar="NAME", help="the remote that holds the history (default: origin)")
    add("--no-fetch", action="store_true", help="use the history as it was last fetched")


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
        raise argparse.ArgumentTypeError(f"`{text}` is no whole number above 0")
    return int(text)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,5})/([0-9]{1,5})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"`{text}` is no shard: write I/N, with I from 1 to N")
    return int(match[1]), int(match[2])
