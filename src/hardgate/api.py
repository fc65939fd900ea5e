"""The Python API. Reports are plain JSON values, the same as `--json` prints."""

import io
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hardgate.commands import compare as comparing
from hardgate.decision.written_plan import assess_plan
from hardgate.engine.options import Options
from hardgate.model.errors import InputError
from hardgate.model.report import Selection
from hardgate.model.values import as_text
from hardgate.pipeline import gate
from hardgate.store.run_folders import withdraw_comparisons
from hardgate.store.runs import Run, open_run, whole_document

__all__ = ["InputError", "Report", "assess_plan", "check", "compare", "load_report", "run"]

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]


class Report(dict[str, Any]):
    """A run's whole report. It can stand wherever a run's folder is wanted."""

    folder: Path

    @property
    def verdict(self) -> str:
        return str(self["verdict"])

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        """So that `assert hardgate.check()` fails on a block."""
        return self.passed

    def __fspath__(self) -> str:
        return str(self.folder)


def run(
    *paths: PathLike,
    variables: Mapping[str, object] | None = None,
    case: Names = (),
    tag: Names = (),
    layer: Names = (),
    label: str | None = None,
    jobs: int | None = None,
    out: PathLike | None = None,
) -> Report:
    """Runs suites with no baseline. Raises InputError where the command would exit 2."""
    return _gate(paths, variables, case, tag, layer, out, label=label, jobs=jobs)


def check(
    *paths: PathLike,
    base: str | None = None,
    vary: Names = (),
    variables: Mapping[str, object] | None = None,
    case: Names = (),
    tag: Names = (),
    layer: Names = (),
    label: str | None = None,
    jobs: int | None = None,
    out: PathLike | None = None,
) -> Report:
    """Runs the working tree against its baseline."""
    against = {"against_baseline": True, "base": base, "vary": _names(vary)}
    return _gate(paths, variables, case, tag, layer, out, label=label, jobs=jobs, **against)


def compare(
    baseline: PathLike, candidate: PathLike, *, vary: Names = (), out: PathLike | None = None
) -> Report:
    """Decides between two stored runs."""
    paths = [Path(baseline), Path(candidate)]
    if out:
        withdraw_comparisons(Path(out), paths)
    runs, [decision] = comparing.compare(paths, _names(vary), Path(out) if out else None)
    return _report(decision.run, runs=[comparing.table_row(one) for one in runs])


def load_report(folder: PathLike) -> Report:
    """Reads a run's folder."""
    return _report(open_run(Path(folder)))


def _gate(
    paths: Iterable[PathLike],
    variables: Mapping[str, object] | None,
    case: Names,
    tag: Names,
    layer: Names,
    out: PathLike | None,
    **more: Any,
) -> Report:
    options = Options(
        paths=tuple(os.fspath(path) for path in paths),
        variables={name: as_text(value) for name, value in (variables or {}).items()},
        selection=Selection(cases=_names(case), tags=_names(tag), layers=_names(layer)),
        out=os.fspath(out) if out else None,
        **more,
    )
    finished = gate(options, io.StringIO())
    if finished.signal:
        raise KeyboardInterrupt
    return _report(finished.run)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _report(stored: Run, **more: object) -> Report:
    for _ in stored.cases():
        pass  # Refuses a damaged run with its cause, before its lines are spliced.
    report = Report(json.loads(b"".join(whole_document(stored, **more))))
    report.folder = Path(stored.where).resolve()
    return report
