"""`accept`: runs the check, and writes a record of what it wants explained."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TextIO

from hardgate.engine.load import open_workspace
from hardgate.engine.options import Options
from hardgate.model.errors import StoppedError, refuse
from hardgate.model.report import Reason
from hardgate.pipeline import gate
from hardgate.store.records import CHANGES_FOLDER, write_record

_WHY_NOT = {
    "regression_detected": "A hard-gate regression can never be accepted.",
    "needs_scenarios": "A record cannot stand in for required cases.",
    "needs_trials": "A record cannot stand in for a result.",
    "needs_review": "A record cannot stand in for a verdict.",
    "not_comparable": "It is not known which commit the baseline is.",
}
_ONLY_INHERITED = (
    "It can be accepted only where the baseline has it too, and the change is no worse."
)


class Acceptance(NamedTuple):
    record: Path | None
    """None where there was nothing to accept."""
    accepted: tuple[Reason, ...]
    refused: tuple[tuple[Reason, str], ...]
    """What still blocks, and why no record can help."""


def accept(options: Options, reason: str, request: str | None, log: TextIO) -> Acceptance:
    if not reason.strip():
        raise refuse(
            "usage", "`--reason` is empty.", "Say why the change is right, for its reviewer."
        )
    finished = gate(replace(options, accepting=True), log)
    if finished.signal:
        raise StoppedError
    reasons = finished.run.report.reasons
    accepted = tuple(one for one in reasons if one.item)
    refused = tuple(
        (one, _WHY_NOT.get(one.code, _ONLY_INHERITED)) for one in reasons if not one.item
    )
    items = list(dict.fromkeys(one.item for one in accepted if one.item))
    _, root, repository, _ = open_workspace(options.folder, options.paths)
    if items and repository and repository.ignores(root / CHANGES_FOLDER / "record.yml"):
        message = f"git ignores `{CHANGES_FOLDER}`, so no record could be committed."
        raise refuse(
            "ignored", message, "Ignore only `.hardgate/runs`, which already ignores itself."
        )
    record = (
        write_record(root, finished.masker.text(reason.strip()), request, items) if items else None
    )
    return Acceptance(record, accepted, refused)
