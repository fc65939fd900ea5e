"""`audit`: finds the cases whose checks cannot fail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TextIO

from hardgate.decision import metrics
from hardgate.decision.failure_messages import why
from hardgate.decision.mutations import BORROWED
from hardgate.engine.audit import Auditor, Probe
from hardgate.engine.load import load_suites, open_workspace
from hardgate.engine.options import Options
from hardgate.engine.pool import do_all
from hardgate.engine.preparing import prepare
from hardgate.engine.session import Session, open_session
from hardgate.model.errors import refuse
from hardgate.model.suite import Case, Suite
from hardgate.report.progress import Progress


@dataclass(frozen=True, kw_only=True, slots=True)
class Survivor:
    suite: str
    case: str
    survives: tuple[str, ...]
    file: str | None
    line: int | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Unaudited:
    suite: str
    case: str
    why: str


@dataclass(frozen=True, kw_only=True, slots=True)
class DoNothing:
    """How a target fares that prints nothing, changes nothing and reports success."""

    suite: str
    cases: int
    pass_rate: float | None
    score: float | None
    passes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Audit:
    audited: int
    weak: tuple[Survivor, ...]
    """No spoiling fails these."""
    lenient: tuple[Survivor, ...]
    """These can fail, but accept the output of every other case that was tried."""
    unaudited: tuple[Unaudited, ...]
    do_nothing: tuple[DoNothing, ...]


def audit(options: Options, log: TextIO) -> Audit:
    workspace = open_workspace(options.folder, options.paths)
    loaded = load_suites(workspace, options.variables)
    with open_session(workspace, options) as session:
        probes = {}
        for plan in prepare(options, session, loaded).plans:
            if cases := [case for case in plan.cases if not case.skip]:
                probes[plan.suite.name] = _probe_all(session, plan.suite, cases, Progress(log))
        found: Audit = session.masker.thorough.everywhere(_sum_up(probes))
    if not found.audited:
        first = "".join(f" `{one.case}`: {one.why}" for one in found.unaudited[:1])
        message = f"No case could be audited.{first}"
        raise refuse("nothing_audited", message, "Make one pass first: see `hardgate run`.")
    return found


def _probe_all(
    session: Session, suite: Suite, cases: Sequence[Case], progress: Progress
) -> list[Probe]:
    probes: dict[str, Probe] = {}
    with session.bench(suite) as bench:
        auditor = Auditor(bench)

        def probe(case: Case) -> None:
            probes[case.id] = auditor.probe(case)
            progress.advance(probes[case.id].result.status)

        progress.start(session.masker.name(suite.name), len(cases))
        try:
            do_all(cases, probe, session.jobs(suite), session.processes)
            passing = [one for one in probes.values() if one.result.status == "pass"]
            do_all(passing, auditor.lend, session.jobs(suite), session.processes)
        finally:
            progress.finish()
    return [probes[case.id] for case in cases]


def _sum_up(by_suite: dict[str, list[Probe]]) -> Audit:
    weak, lenient, unaudited = [], [], []
    for suite, probes in by_suite.items():
        for probe in probes:
            if obstacle := _obstacle(probe):
                unaudited.append(Unaudited(suite=suite, case=probe.case.id, why=obstacle))
            elif not probe.caught:
                weak.append(_survivor(suite, probe))
            elif BORROWED in probe.survives:
                lenient.append(_survivor(suite, probe))
    return Audit(
        audited=sum(map(len, by_suite.values())) - len(unaudited),
        weak=tuple(weak),
        lenient=tuple(lenient),
        unaudited=tuple(unaudited),
        do_nothing=tuple(_do_nothing(suite, probes) for suite, probes in by_suite.items()),
    )


def _obstacle(probe: Probe) -> str | None:
    if probe.result.status != "pass":
        return f"it does not pass today: {why(probe.result)}"
    if probe.unjudged and not probe.caught:
        return "nothing failed it, but a spoiled output could not be judged"
    return None


def _survivor(suite: str, probe: Probe) -> Survivor:
    file, line = probe.case.place
    return Survivor(
        suite=suite, case=probe.case.id, survives=tuple(probe.survives), file=file, line=line
    )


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
