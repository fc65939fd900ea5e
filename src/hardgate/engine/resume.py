"""`--resume`: a run goes on only with the same request, code and suites."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hardgate.engine.journal import read_header
from hardgate.engine.load import Loaded, Workspace
from hardgate.engine.options import Options
from hardgate.model import codec
from hardgate.model.errors import Location, refuse
from hardgate.model.report import Report
from hardgate.model.suite import Suite
from hardgate.model.values import Json, as_text, digest, digest_bytes

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")


def header(options: Options, draft: Report, workspace: Workspace, loaded: Sequence[Loaded]) -> Json:
    """Values of --var may be secret, so only their digest is written."""
    return {
        "options": replace(options, variables={}, resume=None),
        "id": draft.id,
        "started_at": draft.started_at,
        "state": {
            "`--var`": digest(dict(options.variables)),
            "commit": draft.candidate.commit,
            "baseline": draft.baseline and draft.baseline.commit,
            "uncommitted edits": _edits(workspace)
            if draft.candidate.dirty and draft.candidate.commit
            else None,
            "scripts": digest([_script(suite) for suite, _ in loaded]),
            "suites": digest([(suite.name, suite.version, suite.target) for suite, _ in loaded]),
        },
    }


def stored_options(options: Options) -> Options:
    folder = (Path(options.folder) / (options.resume or "")).resolve()
    try:
        stored = codec.load(Options, read_header(folder).get("options"))
    except codec.ShapeError:
        raise refuse(
            "damaged_run",
            "This unfinished run is damaged.",
            "Start a new one.",
            Location(str(folder)),
        ) from None
    return replace(
        stored,
        out=str(folder),
        resume=str(folder),
        variables=options.variables,
        jobs=options.jobs or stored.jobs,
        setup=options.setup and stored.setup,
    )


def resumed(draft: Report, folder: Path, now: Json) -> Report:
    before = read_header(folder)
    state = before["state"] if isinstance(before.get("state"), dict) else {}
    for name, value in now["state"].items():
        if state.get(name) != value:
            message = (
                f"The run cannot go on: it began with other {name}."
                if name != "commit"
                else "The run cannot go on: it began on another commit."
            )
            remedy = "Put that back as it was, or start a new run."
            raise refuse("changed_since", message, remedy, Location(str(folder)))
    return replace(
        draft, id=str(before.get("id", draft.id)), started_at=str(before.get("started_at", ""))
    )


def _script(suite: Suite) -> list[str]:
    """Git tells nothing of a file that it does not track, so the target's own is read."""
    words = suite.target.get("command") or suite.target.get("worker") or ()
    if "python" in suite.target:
        words = [as_text(suite.target["python"]).partition(":")[0].replace(".", "/") + ".py"]
    if "setup" in suite.target:
        return []  # It may yet make the file.
    names = (w for n, w in enumerate(map(as_text, words)) if n == 0 or w.endswith(_SCRIPTS))
    paths = (suite.folder / name for name in names if not os.path.isabs(name))
    return [digest_bytes(path.read_bytes()) for path in paths if os.path.isfile(path)]


def _edits(workspace: Workspace) -> str | None:
    repository = workspace.repository
    changes = (
        repository.git("diff", "--no-ext-diff", "--no-textconv", "--binary", "HEAD")
        if repository
        else b""
    )
    return digest_bytes(changes) if changes else None
