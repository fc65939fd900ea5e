"""What the selected suites need of a job: vendors' SDKs, plug-ins and secrets."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hardgate.action.installer import Installer
from hardgate.action.job import WorkflowJob
from hardgate.clients.chat import PROVIDERS
from hardgate.clients.environment import emptied
from hardgate.clients.files import shown_path
from hardgate.clients.plugins import plugin_names
from hardgate.formats.documents import load_document
from hardgate.formats.source import decode
from hardgate.formats.yaml_files import parse_yaml
from hardgate.github.repository import missing_secrets_advice
from hardgate.messages import Message, Name, sentences
from hardgate.model.errors import Diagnostics, InputError, Location
from hardgate.model.suite import SUFFIXES
from hardgate.model.values import Json, field_at
from hardgate.store.branch import list_entries, read_blobs
from hardgate.store.git import GitError, Repository, split_paths
from hardgate.suite.workspace import Workspace, open_workspace

_LINE = re.compile(r"(?:(-e|--editable|-r|--requirement)[ =]+)?(.*?)(\[.*\])?\s*(;.*?)?(?:\s#.*)?")
"""Of the input `plugins`: an option, a name or path, extras, a marker and a comment."""


def install_dependencies(job: WorkflowJob, installer: Installer | None) -> None:
    """Raises InputError for what the job cannot have."""
    workspace = open_workspace(job.inputs.working_directory, job.inputs.suites)
    suites, repository = _selected_suites(workspace), workspace.repository
    _refuse_withheld_secrets(suites)
    if installer is None or repository is None:
        return
    earlier = _baseline_suites(repository, job.baseline, workspace.paths) if job.baseline else ()
    both_sides = [*suites.values(), *earlier]
    installer.install_locked(*_providers(both_sides))
    if job.inputs.plugins:
        _install_plugins(installer, job.inputs.plugins, workspace.folder, repository)
    # Last, because a plug-in may have this name, and another version of the SDK.
    has_mcp = any(field_at(suite, "target", "mcp") for suite in both_sides)
    if has_mcp and "mcp" not in plugin_names("targets"):
        installer.install_locked("mcp")


def _selected_suites(workspace: Workspace) -> dict[str, Json]:
    """Each one's settings as written, by its file. One that cannot be read is the run's to
    report."""
    suites = {}
    for path, named in workspace.find_suites().items():
        file = shown_path(path, workspace.root)
        with suppress(InputError):
            suite = load_document(path, file)
            if named or not field_at(suite, "on_demand"):
                suites[file] = suite
    return suites


def _baseline_suites(repository: Repository, commit: str, paths: Sequence[Path]) -> Iterator[Json]:
    """Those among the selected paths, and those that the change moved, perhaps into them."""

    def may_run(path: Path) -> bool:
        selected = any(map(path.is_relative_to, paths))
        is_suite = path.name.endswith(SUFFIXES)
        return path in paths or (is_suite and (selected or not path.exists()))

    with suppress(GitError):
        entries = list_entries(repository, commit, sizes=False)
        wanted = {name: entry for name, entry in entries.items() if may_run(repository.root / name)}
        for name, content in zip(wanted, read_blobs(repository, wanted.values()), strict=True):
            with suppress(InputError):
                yield parse_yaml(decode(content, name), name)


def _providers(suites: Sequence[Json]) -> list[str]:
    """Of the suites' model targets and model judges."""
    models = [
        field_at(suite, *keys) for suite in suites for keys in (("target", "model"), ("judge",))
    ]
    named = [m.get("provider", "openai") for m in models if isinstance(m, dict) and "name" in m]
    return [provider for provider in PROVIDERS if provider in named]


def _refuse_withheld_secrets(suites: Mapping[str, Json]) -> None:
    """Without its secret a program may fall back or skip its tests, alike on both sides."""
    advice, diagnostics = missing_secrets_advice(os.environ), Diagnostics()
    for file, suite in suites.items():
        names = field_at(suite, "target", "pass_env")
        if advice and isinstance(names, list) and not field_at(suite, "advisory"):
            # A workflow sets a variable to the empty string where its secret is withheld.
            for name in emptied([*map(str, names)]):
                message = Message("action.empty_secret", name=Name(name))
                remedy = sentences(advice, message.remedy)
                diagnostics.add("missing_secret", message, remedy, Location(file))
    diagnostics.raise_any()


def _install_plugins(
    installer: Installer, lines: Sequence[str], folder: Path, repository: Repository
) -> None:
    """Leaves the checkout as it was."""
    before = _untracked(repository)
    try:
        installer.install_plugins([_requirement(line, folder) for line in lines])
    finally:
        # setuptools builds in the source folder. A run on a changed checkout is no baseline.
        for path in _untracked(repository) - before:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()


def _requirement(line: str, folder: Path) -> str:
    """Makes a path absolute. pip would look a bare folder name up in the index, where it may be a
    stranger's package."""
    found = _LINE.fullmatch(line)
    assert found, "every part is optional"
    option, name, extras, marker = found.groups("")
    path = folder / name
    if option in ("-r", "--requirement"):
        return f"-r {path.resolve().as_uri()}"
    if any(map(os.path.isfile, (path, path / "pyproject.toml", path / "setup.py"))):
        return f"{path.resolve().as_uri()}{extras} {marker}"
    return line


def _untracked(repository: Repository) -> set[Path]:
    """Ignored files too."""
    names = split_paths(repository.git("ls-files", "-z", "--others", "--directory"))
    return {repository.root / name for name in names}
