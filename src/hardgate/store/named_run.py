"""Finds the summary of the one run that a user means."""

import zipfile
import zlib
from pathlib import Path

from hardgate.messages import Message, Name, some
from hardgate.model.errors import Location, refuse
from hardgate.model.limits import FILE_BYTES
from hardgate.model.report import Report
from hardgate.store.runs import CASES, RUNS_FOLDER, SUMMARY, open_run, parse_summary


def named_report(name: str, root: Path) -> Report:
    """`name` is a run's folder or a folder that holds one, its summary, the zip file of a
    workflow's artifact, or the id of a run under `root`."""
    path = Path(name)
    if not path.exists() and (root / RUNS_FOLDER / name).is_dir():
        path = root / RUNS_FOLDER / name
    if path.is_file() and path.name not in (SUMMARY, CASES):
        return parse_summary(_summary_in(path), name)
    if path.name == CASES:
        path = path.parent
    inside = [] if (path / SUMMARY).exists() else sorted(path.glob(f"*/{SUMMARY}"))
    if len(inside) > 1:
        message = Message("records.several_runs", runs=some(Name(p.parent.name) for p in inside))
        raise refuse("not_a_run", message, place=Location(name))
    return open_run(inside[0] if inside else path).report


def _summary_in(file: Path) -> bytes:
    if file.suffix == ".json":
        return file.read_bytes()
    try:
        with zipfile.ZipFile(file) as archive, archive.open(SUMMARY) as summary:
            return summary.read(FILE_BYTES)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError):
        message = Message("store.not_a_run", file=Name(SUMMARY))
        raise refuse("not_a_run", message, place=Location(str(file))) from None
