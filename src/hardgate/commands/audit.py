"""`hardgate audit`: finds the cases whose checks cannot fail."""

import argparse
import sys
from collections.abc import Iterator, Sequence

from msgspec import Struct

from hardgate.commands.options import add_suite_arguments, options_from
from hardgate.commands.showing import print_lines
from hardgate.decision import metrics
from hardgate.decision.failure_messages import why
from hardgate.decision.figures import show
from hardgate.decision.mutations import BORROWED
from hardgate.engine.audit import Auditor, Probe
from hardgate.engine.discover import discover
from hardgate.engine.jobs import Pairing
from hardgate.engine.plan import make_plan
from hardgate.engine.runtime import Runtime
from hardgate.messages import Figure, Message, Name, placed, sentences
from hardgate.model import codec
from hardgate.model.errors import Location, refuse
from hardgate.model.suite import Case
from hardgate.pipeline import started_run
from hardgate.redaction.redact import Redaction, redact
from hardgate.report.progress import Progress

_MOST_SHOWN = 20


class Survivor(Struct, frozen=True):
    suite: str
    case: str
    survives: tuple[Message, ...]
    file: str | None
    line: int | None


class Unaudited(Struct, frozen=True, kw_only=True):
    suite: str
    case: str
    why: Message


class DoNothing(Struct, frozen=True, kw_only=True):
    """How a target fares that prints nothing, changes nothing and reports success."""

    suite: str
    cases: int
    pass_rate: float | None
    score: float | None
    passes: tuple[str, ...]


class Audit(Struct, frozen=True, kw_only=True):
    audited: int
    weak: tuple[Survivor, ...]
    """No mutation fails these."""
    lenient: tuple[Survivor, ...]
    """These can fail, but accept the output of every other case that was tried."""
    unaudited: tuple[Unaudited, ...]
    do_nothing: tuple[DoNothing, ...]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    with started_run(options_from(arguments)) as (loaded, runtime, _):
        probes, masker = {}, loaded.masker
        for plan in make_plan(discover(loaded, runtime)).suites:
            if cases := [case for case in plan.cases if case.has_answer and not case.skip]:
                probes[plan.suite.name] = _probe_all(runtime, Pairing.of(plan.suite), cases)
    found = redact(_sum_up(probes), Redaction(masker))
    if not found.audited:
        message, shown = Message("commands.audit.nothing"), found.unaudited[:1]
        first = (Message("commands.audit.first", case=Name(one.case), why=one.why) for one in shown)
        raise refuse("nothing_audited", sentences(message, *first), message.remedy)
    if arguments.json:
        print(codec.dump(found).decode())
    else:
        print_lines(_lines(found))
    return 1 if found.weak else 0


def _probe_all(runtime: Runtime, pairing: Pairing, cases: Sequence[Case]) -> list[Probe]:
    probes: dict[str, Probe] = {}
    progress = Progress(sys.stderr)
    with runtime.runner(pairing) as runner:
        auditor = Auditor(runner)

        def probe(case: Case) -> None:
            probes[case.id] = auditor.probe(case)
            progress.advance(probes[case.id].result.status)

        name = Name(runner.redaction.masker.name(pairing.cases.name))
        progress.start(Message("engine.progress.candidate", suite=name), len(cases))
        try:
            runtime.for_each(pairing, cases, probe)
            passing = [one for one in probes.values() if one.result.status == "pass"]
            runtime.for_each(pairing, passing, auditor.lend)
        finally:
            progress.finish()
    return [probes[case.id] for case in cases]


def _sum_up(by_suite: dict[str, list[Probe]]) -> Audit:
    weak, lenient, unaudited = [], [], []
    for suite, probes in by_suite.items():
        for probe in probes:
            survivor = Survivor(suite, probe.case.id, tuple(probe.survives), *probe.case.place)
            if obstacle := _obstacle(probe):
                unaudited.append(Unaudited(suite=suite, case=probe.case.id, why=obstacle))
            elif not probe.caught:
                weak.append(survivor)
            elif BORROWED in probe.survives:
                lenient.append(survivor)
    return Audit(
        audited=sum(map(len, by_suite.values())) - len(unaudited),
        weak=tuple(weak),
        lenient=tuple(lenient),
        unaudited=tuple(unaudited),
        do_nothing=tuple(_do_nothing(suite, probes) for suite, probes in by_suite.items()),
    )


def _obstacle(probe: Probe) -> Message | None:
    if probe.case.definition and not any(check.weight for check in probe.case.checks):
        return Message("eval_log.no_audit")
    if probe.result.status != "pass":
        return Message("commands.audit.not_passing", why=why(probe.result))
    if probe.unjudged and not probe.caught:
        return Message("commands.audit.unjudged")
    return None


def _do_nothing(suite: str, probes: Sequence[Probe]) -> DoNothing:
    results = [probe.idle for probe in probes]
    rate, score = (metrics.value(name, results) for name in ("pass_rate", "score"))
    return DoNothing(
        suite=suite,
        cases=len(results),
        pass_rate=None if rate is None else float(rate),
        score=None if score is None else float(score),
        passes=tuple(probe.case.id for probe in probes if probe.idle.status == "pass"),
    )


def _lines(found: Audit) -> Iterator[str | Message]:
    weak = [
        Message("commands.audit.survives", case=_named(one), mutations=one.survives)
        for one in found.weak
    ]
    unaudited = [placed(f"{one.suite} / {one.case}", one.why) for one in found.unaudited]
    yield from _section(Message("commands.audit.weak"), weak)
    yield from _section(Message("commands.audit.lenient"), list(map(_named, found.lenient)))
    yield from _section(Message("commands.audit.unaudited"), unaudited)
    yield from _section(Message("commands.audit.idle"), list(map(_idle_line, found.do_nothing)))
    yield Message("commands.audit.totals", n=found.audited, weak=len(found.weak))


def _named(one: Survivor) -> Message:
    name, place = Name(f"{one.suite} / {one.case}"), Name(Location(one.file, one.line))
    return Message("common.aside", text=name, note=place)


def _idle_line(one: DoNothing) -> Message:
    return Message(
        "commands.audit.idle_result",
        suite=Name(one.suite),
        passes=len(one.passes),
        cases=one.cases,
        rate=Figure(show(one.pass_rate, "rate")),
        score=Figure(show(one.score, "score")),
    )


def _section(title: Message, rows: Sequence[str | Message]) -> Iterator[str | Message]:
    if rows:
        yield title
        yield from (f"  {row}" for row in rows[:_MOST_SHOWN])
        if len(rows) > _MOST_SHOWN:
            yield f"  {Message('commands.more_in_json', n=len(rows) - _MOST_SHOWN)}"
        yield ""
