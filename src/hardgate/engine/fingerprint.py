"""What a run's results depend on beside the commit and the suites. Parts of a run, whether shards
or the two halves of a resumed one, are put together only where this is the same."""

import os
from collections.abc import Callable, Iterator, Mapping, Set
from operator import eq

from hardgate.clients import settings
from hardgate.clients.files import shown_path
from hardgate.engine.loaded import Loaded
from hardgate.engine.selection import select
from hardgate.engine.tree_files import TreeFile, content
from hardgate.messages import Message, Name, some
from hardgate.model.report import Fingerprint
from hardgate.model.suite import Suite
from hardgate.model.values import as_text

_MOST_FILES_READ, _MOST_BYTES_READ = 1000, 256 * 1024


def take_fingerprint(loaded: Loaded, files: Mapping[str, TreeFile]) -> Fingerprint:
    """Only shards meet files of another machine. Any other run may go by a file's time of change,
    and so does not wait for a data set to be read."""
    root, is_shard = loaded.workspace.root, loaded.draft.selection.shard is not None
    small = sorted(name for name, file in files.items() if file.size <= _MOST_BYTES_READ)
    read = files.keys() if is_shard else set(small[:_MOST_FILES_READ])
    environment: dict[str, str] = {}
    for suite in _suites(loaded):
        target = suite.target.settings
        environment |= settings.variables(target.get("pass_env", ()), target.get("env", {}), root)
        environment |= settings.variables(_addresses(suite), (), root)
    return Fingerprint(
        files={n: content(root / n) if n in read else file.stamp for n, file in files.items()},
        environment=environment,
        vars={n: settings.short_digest([n, v]) for n, v in loaded.options.variables.items()},
    )


def differences(one: Fingerprint, other: Fingerprint, written: Set[str]) -> Iterator[Message]:
    """Each is a clause that names what differs. Files in `written` are outputs, and no code."""
    if names := _unlike(one.vars, other.vars):
        yield Message("parts.other_vars", names=_listed(names))
    if names := _unlike(one.environment, other.environment, settings.is_same):
        yield Message("parts.other_environment", names=_listed(names))
    if names := _unlike(one.files, other.files) - written:
        yield Message("parts.other_files", names=_listed(names))


def named_files(loaded: Loaded) -> set[str]:
    """Those that a target names and its `.env` files, which git may well ignore."""
    if loaded.draft.selection.shard and os.environ.get("CI"):
        return set()  # Each job makes its own ignored files, and builds are seldom the same twice.
    root, paths = loaded.workspace.root, []
    for suite, _ in loaded.suites:
        kind, target, _ = suite.target
        folder = suite.folder / as_text(target.get("cwd", ""))
        paths += [at / name for at in (root, folder) for name in (".env", ".env.local")]
        if "setup" not in target:  # It may build the program afresh.
            words = (as_text(word).rpartition("=")[2] for word in kind.argv(target, {}, ()) or ())
            named = [word for word in (*words, *kind.scripts(target)) if not os.path.isabs(word)]
            paths += [at / word for at in {folder, suite.folder} for word in named]
    names = (shown_path(path, root) for path in paths)
    return {name for name in names if not os.path.isabs(name)}


def _suites(loaded: Loaded) -> Iterator[Suite]:
    """Those that may run, with their versions on the baseline."""
    paired = loaded.baseline.paired if loaded.baseline else {}
    for suite, named in loaded.suites:
        if suite.finds_cases or select(suite, loaded.draft.selection, named=named):
            yield suite
            if (earlier := paired.get(suite.name)) and earlier.suite:
                yield earlier.suite


def _addresses(suite: Suite) -> Iterator[str]:
    """A model or a judge with no `base_url` reads it from the environment, unasked."""
    for model in filter(None, (suite.target.kind.chat_model(suite.target.settings), suite.judge)):
        if not (model.get("base_url") or model.get("command")):
            vendor = as_text(model.get("provider", "openai"))
            yield "*_BASE_URL" if "{" in vendor else f"{vendor.upper()}_BASE_URL"


def _unlike(
    one: Mapping[str, str], other: Mapping[str, str], is_same: Callable[[str, str], bool] = eq
) -> set[str]:
    return {n for n in one.keys() | other.keys() if not is_same(one.get(n, ""), other.get(n, ""))}


def _listed(names: Set[str]) -> Message:
    return some(map(Name, sorted(names)))
