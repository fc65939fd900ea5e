"""`--resume`: a run goes on only with the same request, code and suites."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hardgate.clients.files import shown_path
from hardgate.engine.journal import read_header
from hardgate.engine.loaded import Loaded
from hardgate.engine.options import Options
from hardgate.messages import Message, Name
from hardgate.model import codec
from hardgate.model.errors import Location, refuse
from hardgate.model.report import Report
from hardgate.model.values import Json, as_text, digest, digest_bytes, field_at

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")


def header(loaded: Loaded) -> Json:
    """Values of --var may be secret, so only their digest is written."""
    draft, repository, edits = loaded.draft, loaded.workspace.repository, b""
    if repository and draft.candidate.dirty and draft.candidate.commit:
        edits = repository.git("diff", "--no-ext-diff", "--no-textconv", "--binary", "HEAD")
    suites = [(suite.name, suite.version, suite.target.settings) for suite, _ in loaded.suites]
    return {
        "options": replace(loaded.options, variables={}, resume=None),
        "id": draft.id,
        "started_at": draft.started_at,
        "state": {
            "vars": digest(dict(loaded.options.variables)),
            "commit": draft.candidate.commit,
            "baseline": draft.baseline and draft.baseline.commit,
            "edits": digest_bytes(edits) if edits else None,
            "suites": digest(suites),
        },
        "scripts": {str(path): _content(path) for path in _scripts(loaded) if os.path.isfile(path)},
    }


def stored_options(options: Options) -> Options:
    folder = (Path(options.folder) / (options.resume or "")).resolve()
    try:
        stored = codec.load(Options, read_header(folder).get("options"))
    except codec.ShapeError:
        message = Message("engine.damaged_journal")
        raise refuse("damaged_run", message, place=Location(str(folder))) from None
    return replace(
        stored,
        out=str(folder),
        resume=str(folder),
        variables=options.variables,
        jobs=options.jobs or stored.jobs,
        setup=options.setup and stored.setup,
    )


def resumed(draft: Report, loaded: Loaded, folder: Path) -> Report:
    """The draft under the unfinished run's id. A script that the run wrote does not count."""
    before, remedy, place = read_header(folder), Message("engine.put_back"), Location(str(folder))
    for name, value in header(loaded)["state"].items():
        if field_at(before, "state", name) != value:
            raise refuse("changed_since", Message(f"engine.changed.{name}"), remedy, place)
    scripts = before.get("scripts")
    for path, content in scripts.items() if isinstance(scripts, dict) else ():
        if _content(Path(path)) != content:
            file = Name(shown_path(Path(path), loaded.workspace.root))
            raise refuse(
                "changed_since", Message("engine.script_changed", file=file), remedy, place
            )
    return replace(
        draft, id=str(before.get("id", draft.id)), started_at=str(before.get("started_at", ""))
    )


def _scripts(loaded: Loaded) -> Iterator[Path]:
    """The code of which `git diff` tells nothing: untracked scripts, and those that a target names,
    which git may ignore or there may be no repository for."""
    if repository := loaded.workspace.repository:
        yield from (
            repository.root / name for name in repository.untracked() if name.endswith(_SCRIPTS)
        )
    for suite, _ in loaded.suites:
        kind, settings, _ = suite.target
        words = [*map(as_text, kind.argv(settings, {}, ()) or ())]
        names = [
            *words[:1],
            *(word for word in words if word.endswith(_SCRIPTS)),
            *kind.scripts(settings),
        ]
        # `setup` may build the program afresh.
        if "setup" not in settings:
            yield from (suite.folder / name for name in names if not os.path.isabs(name))


def _content(path: Path) -> str | None:
    try:
        return digest_bytes(path.read_bytes())
    except OSError:
        return None
