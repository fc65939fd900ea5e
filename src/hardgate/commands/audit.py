"""`hardgate audit`."""

import argparse
import sys
from collections.abc import Iterator, Sequence

from hardgate.commands.audit_work import Audit, Survivor, audit
from hardgate.commands.options import add_suite_arguments, options_from
from hardgate.decision.failure_messages import count
from hardgate.decision.figures import show
from hardgate.model import codec
from hardgate.model.errors import Location
from hardgate.report.plain import plain

_MOST_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    found = audit(options_from(arguments), sys.stderr)
    print(codec.dump(found).decode() if arguments.json else "\n".join(map(plain, _lines(found))))
    return 1 if found.weak else 0


def _lines(found: Audit) -> Iterator[str]:
    yield from _section(
        "Weak: these pass on every wrong output that was tried. Check what a right one holds.",
        [f"{_named(one)} survives {', '.join(one.survives)}" for one in found.weak],
    )
    yield from _section(
        "Lenient: these can fail, but also pass on other cases' outputs.",
        [_named(one) for one in found.lenient],
    )
    yield from _section(
        "Not audited:", [f"{one.suite} / {one.case}: {one.why}" for one in found.unaudited]
    )
    yield from _section(
        "A target that does nothing would get:",
        [
            f"{one.suite}: {len(one.passes)}/{one.cases} passed ({show(one.pass_rate, 'rate')}), "
            f"score {show(one.score, 'score')}"
            for one in found.do_nothing
        ],
    )
    yield f"{count(found.audited, 'case')} audited, {len(found.weak):,} weak."


def _named(one: Survivor) -> str:
    return f"{one.suite} / {one.case} ({Location(one.file, one.line)})"


def _section(title: str, rows: Sequence[str]) -> Iterator[str]:
    if rows:
        yield title
        yield from (f"  {row}" for row in rows[:_MOST_SHOWN])
        if len(rows) > _MOST_SHOWN:
            yield f"  ... and {len(rows) - _MOST_SHOWN:,} more, which --json lists."
        yield ""
