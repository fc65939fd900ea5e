"""Finds and loads the suites of the working tree."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hardgate.clients import environment
from hardgate.engine.calls import Calls
from hardgate.engine.trial_folder import files_to_copy
from hardgate.model.errors import Diagnostics, InputError, Location, refuse, suggestion
from hardgate.model.suite import Secret, Suite
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction, redact
from hardgate.store.git import Repository, find_repository
from hardgate.suite import finding
from hardgate.suite.loader import load_suite

_KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY")


class Workspace(NamedTuple):
    folder: Path
    """Where the command was given."""
    root: Path
    repository: Repository | None
    paths: tuple[Path, ...]
    """The suite files and folders that were asked for."""

    @property
    def here(self) -> str:
        return (
            os.path.relpath(self.folder, self.root) if self.folder.is_relative_to(self.root) else ""
        )

    def list_suites(self, folder: Path) -> Iterable[Path]:
        if (
            self.repository
            and folder.is_relative_to(self.root)
            and (folder == self.root or not self.repository.ignores(folder))
        ):
            return self.repository.list_files(folder, finding.SUFFIXES)
        return finding.walk(folder)


class Loaded(NamedTuple):
    suite: Suite
    named: bool
    """Its file was named, and not found in a folder."""


def open_workspace(folder: str | Path, paths: Sequence[str | Path]) -> Workspace:
    start = Path(folder).resolve()
    # A link to a suite file stays where it is: its cases lie beside the link.
    asked = tuple(
        p.resolve() if p.is_dir() else p.parent.resolve() / p.name
        for p in (start / path for path in paths)
    )
    asked = asked or (start,)
    anchor = next(p for p in (asked[0], *asked[0].parents) if p.is_dir())
    repository = find_repository(anchor)
    if repository:
        return Workspace(start, repository.root, repository, asked)
    return Workspace(start, start if anchor.is_relative_to(start) else anchor, None, asked)


def load_suites(
    workspace: Workspace, variables: Mapping[str, str], *, may_be_gone: bool = False
) -> list[Loaded]:
    """Raises every mistake of every suite. With `may_be_gone`, a missing path is the caller's
    to explain."""
    diagnostics, loaded = Diagnostics(), list[Loaded]()
    for path, named in finding.find_suites(workspace.paths, workspace.list_suites).items():
        with diagnostics.catching():
            suite = load_suite(path, workspace.root, variables)
            for other, _ in loaded:
                if other.name == suite.name:
                    message = f"The suite name `{suite.name}` is already used by {other.file}."
                    raise refuse(
                        "repeated_name",
                        message,
                        "Give each a `name` of its own.",
                        suite.place("name"),
                    )
            loaded.append(Loaded(suite, named))
            _try_call(suite)
    if not may_be_gone:
        diagnostics.extend(missing_paths(workspace, workspace.paths).diagnostics)
    if loaded and not diagnostics.seen:
        known = {
            name
            for suite, _ in loaded
            for name in (*suite.written.get("vars", ()), *suite.used_names)
        }
        for name in variables.keys() - known:
            remedy = suggestion(name, known, "Declare it under `vars`.")
            diagnostics.add("unknown_var", f"`--var {name}` is no var of any suite.", remedy)
    try:
        diagnostics.raise_any()
    except InputError as error:
        redaction = Redaction(masker_for(suite for suite, _ in loaded))
        raise InputError(redact(error.diagnostics, redaction)) from None
    if not loaded and not may_be_gone:
        raise no_suites(workspace)
    return loaded


def _try_call(suite: Suite) -> None:
    """Finds the mistakes that only show once the target's settings are put together."""
    files_to_copy(suite)
    calls = Calls(suite, suite)
    for case in suite.cases[:1]:
        calls.call(case, calls.scope(case), 0)


def missing_paths(workspace: Workspace, paths: Iterable[Path]) -> InputError:
    diagnostics = (
        refuse(
            "missing_file",
            "There is no such file or folder.",
            "Check the path.",
            Location(os.path.relpath(path, workspace.folder)),
        )
        for path in paths
        if not path.exists()
    )
    return InputError(error.diagnostics[0] for error in diagnostics)


def no_suites(workspace: Workspace) -> InputError:
    where = ", ".join(os.path.relpath(path, workspace.folder) for path in workspace.paths)
    message = f"There is no `*.eval.yml` that git does not ignore in `{where}`."
    return refuse(
        "no_suites", message, "Name a suite file, or write a first one with `hardgate init`."
    )


def masker_for(suites: Iterable[Suite]) -> Masker:
    """What one suite must never print is masked in all of them."""
    secrets: list[Secret] = []
    for suite in suites:
        models = [m for m in (suite.target.get("model"), suite.judge) if isinstance(m, dict)]
        keys = [name for m in models for name in (m.get("api_key_env"), *_KEY_VARIABLES) if name]
        values = environment.secrets(suite.target.get("pass_env", ()))
        values |= {key for name in keys if len(key := os.environ.get(name, "").strip()) >= 4}
        secrets += [*suite.never_print, *map(Secret, sorted(values))]
    return Masker(secrets)
