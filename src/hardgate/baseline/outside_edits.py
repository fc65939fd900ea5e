"""Finds edits outside the suites: to recorded verdicts, and to plug-ins that were installed from
a folder or a wheel of the repository.

Both sides use the new version of these, so no result can show what such an edit changed.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hardgate.baseline.path_mapper import PACKAGING_FILES
from hardgate.baseline.suites import BaselineTree
from hardgate.clients.plugins import PluginKind, PluginSource, plugin_source
from hardgate.grading.checks import parts
from hardgate.judges.reviews import REVIEWS_FOLDER, overturned
from hardgate.messages import Message, Name
from hardgate.model.changes import Edit
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Suite
from hardgate.model.values import digest
from hardgate.store.branch import list_entries
from hardgate.store.git import Repository
from hardgate.targets.kinds import KINDS

_NOT_CODE = lazy_pattern(
    r"(^|/)(tests?|docs|build|[^/]+\.egg-info)/|(^|/)(test_[^/]+|conftest\.py)$|\.(md|rst|pyc)$"
)
"""A plug-in's manual and tests, and what building it leaves behind."""


def outside_edits(tree: BaselineTree, versions: Iterable[tuple[Suite, Suite]]) -> Iterator[Edit]:
    """`versions` has the baseline's and the candidate's version of each suite."""
    for review, file in overturned(tree.root_with(REVIEWS_FOLDER), tree.candidate.root):
        yield Edit(
            suite=review.suite,
            kind="review",
            message=Message("baseline.review_overturned", case=Name(review.case)),
            weakening=True,
            cases=(review.case,),
            label="expected_change",
            file=file,
            line=1,
            digest=digest([review.suite, "review", review.digest])[:16],
        )
    if now := tree.candidate.repository:
        for old, new in versions:
            yield from _plugin_edits(old, new, tree, now)


def _plugin_edits(old: Suite, new: Suite, tree: BaselineTree, now: Repository) -> Iterator[Edit]:
    for (kind, name), cases in _plugins_of(old).items():
        source = plugin_source(kind, name)
        if source is None or not source.path.is_relative_to(now.root) or now.ignores(source.path):
            continue
        before = tree.repository
        changed = _changed(_files(source, new, now), before, now)
        repointed = _declares(now, name, source) and not _declares(before, name, source)
        if changed or repointed:
            yield Edit(
                suite=new.name,
                kind="plugin",
                message=Message("baseline.plugin_edited", name=Name(name)),
                weakening=True,
                cases=tuple(cases),
                label="expected_change",
                file=min(changed, default=new.file),
                line=1,
                digest=digest([new.name, "plugin", name, source.entry, changed])[:16],
            )


def _plugins_of(suite: Suite) -> dict[tuple[PluginKind, str], list[str]]:
    """With the ids of the cases that use each."""
    used: dict[tuple[PluginKind, str], list[str]] = {}
    if KINDS.get(kind := suite.target.kind.name) is not suite.target.kind:
        used["targets", kind] = [case.id for case in suite.cases]
    for case in suite.cases:
        names = {p.predicate for check in case.checks for p in parts(check) if p.is_plugin}
        for name in sorted(names):
            used.setdefault(("predicates", name), []).append(case.id)
    return used


def _files(source: PluginSource, suite: Suite, repository: Repository) -> list[Path]:
    if source.path.is_file():
        return [source.path]
    files = [
        path
        for path in repository.list_files(source.path)
        if path.name not in PACKAGING_FILES
        and not _NOT_CODE.search(path.relative_to(source.path).as_posix())
    ]
    if not suite.path.is_relative_to(source.path):
        return files
    # The package is the project itself. What the plug-in does not import is the code under test.
    return _imported_files(source.entry.partition(":")[0], files)


def _changed(files: list[Path], before: Repository, now: Repository) -> dict[str, str]:
    """The content's id, for each file that is edited or new. One that only moved is neither."""
    names = [path.relative_to(now.root).as_posix() for path in files]
    if not names:
        return {}
    ids = now.git("hash-object", "--", *names).decode().split()
    earlier = {name: each.id for name, each in list_entries(before, "HEAD", sizes=False).items()}
    moved = {blob for name, blob in earlier.items() if not (now.root / name).exists()}
    return {
        name: blob
        for name, blob in zip(names, ids, strict=True)
        if blob != earlier.get(name) and (name in earlier or blob not in moved)
    }


def _declares(tree: Repository, name: str, source: PluginSource) -> bool:
    """Whether a package there gives the name to the function that has it now."""
    globs = (f"*{each}" for each in PACKAGING_FILES)
    found = tree.ask("grep", "-hF", "-e", source.entry, "--", *globs)
    return bool(re.search(rf"\b{re.escape(name)}\W+{re.escape(source.entry)}\b", found or ""))


def _imported_files(module: str, files: Iterable[Path]) -> list[Path]:
    """Of `files`, the module's own and all that it imports, directly or through one another."""
    by_name: defaultdict[str, list[Path]] = defaultdict(list)
    for path in (path for path in files if path.suffix == ".py"):
        parts = (path.parent if path.stem == "__init__" else path.with_suffix("")).parts
        # The import root may be any folder above it, such as src/.
        for start in range(1, len(parts)):
            if not Path(*parts[:start], "__init__.py").exists():
                by_name[".".join(parts[start:])].append(path)
    found: set[Path] = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if "." in name:
            waiting.append(name.rpartition(".")[0])
        for path in set(by_name[name]) - found:
            found.add(path)
            waiting += _imports(path, name if path.stem == "__init__" else name.rpartition(".")[0])
    return sorted(found)


def _imports(path: Path, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = package.rsplit(".", node.level - 1)[0] if node.level else None
                for alias in node.names:
                    yield ".".join(filter(None, (above, node.module, alias.name)))
