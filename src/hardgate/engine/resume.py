"""`--resume`: a run goes on only with the same request, code, environment and suites."""

from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from hardgate.engine.fingerprint import differences
from hardgate.engine.journal import Journal, read_header
from hardgate.engine.loaded import Loaded
from hardgate.engine.options import Options
from hardgate.engine.tree_watch import TreeWatch
from hardgate.messages import Message
from hardgate.model import codec
from hardgate.model.errors import Diagnostics, Location, refuse
from hardgate.model.report import Fingerprint, Report
from hardgate.model.values import Json, digest, field_at

T = TypeVar("T")


def header(loaded: Loaded, options: Options, fingerprint: Fingerprint) -> Json:
    """Values of --var may be secret, so only the fingerprint tells of them."""
    return {
        "options": replace(options, folder=loaded.options.folder, variables={}, resume=None),
        "id": loaded.draft.id,
        "started_at": loaded.draft.started_at,
        "state": _state(loaded),
        "fingerprint": fingerprint,
    }


def stored_options(options: Options) -> Options:
    folder = (Path(options.folder) / (options.resume or "")).resolve()
    stored = _stored(Options, "options", folder)
    return replace(
        stored,
        out=str(folder),
        resume=str(folder),
        variables=options.variables,
        jobs=options.jobs or stored.jobs,
        setup=options.setup and stored.setup,
    )


def resumed(draft: Report, loaded: Loaded, journal: Journal, watch: TreeWatch) -> Report:
    """The draft under the unfinished run's id, once the journal is read."""
    before, place = read_header(journal.folder), Location(str(journal.folder))
    earlier = _stored(Fingerprint, "fingerprint", journal.folder)
    journal.recover()
    earlier = replace(earlier, written=(*earlier.written, *journal.written))
    if journal.was_killed:
        earlier = replace(earlier, written=(*earlier.written, *watch.last_writes(earlier, journal)))
    now, diagnostics = watch.measured_like(earlier), Diagnostics()
    changed = [n for n, value in _state(loaded).items() if field_at(before, "state", n) != value]
    unlike = list(differences(earlier, now, {*earlier.written, *watch.own_streams}))
    # Other vars or files make other suites, and they say more.
    if changed and (changed != ["suites"] or not unlike):
        message = Message(f"engine.changed.{changed[0]}")
        raise refuse("changed_since", message, Message("engine.put_back"), place)
    for what in unlike:
        diagnostics.add("changed_since", Message("parts.cannot_resume", what=what), place=place)
    diagnostics.raise_any()
    journal.drop_torn_line()
    watch.carry_on(earlier)
    return replace(
        draft, id=str(before.get("id", draft.id)), started_at=str(before.get("started_at", ""))
    )


def _state(loaded: Loaded) -> dict[str, Json]:
    draft = loaded.draft
    suites = [(suite.name, suite.version, suite.target.settings) for suite, _ in loaded.suites]
    return {
        "version": [draft.version, draft.grading],
        "commit": draft.candidate.commit,
        "baseline": draft.baseline and draft.baseline.commit,
        "suites": digest(suites),
    }


def _stored(kind: type[T], key: str, folder: Path) -> T:
    try:
        return codec.load(kind, read_header(folder).get(key))
    except codec.ShapeError:
        message = Message("engine.damaged_journal")
        raise refuse("damaged_run", message, place=Location(str(folder))) from None
