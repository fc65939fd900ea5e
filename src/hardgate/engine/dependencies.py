"""Holds the files that changed against those that a suite depends on."""

import glob
import posixpath
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePosixPath

from hardgate.agents.skill_files import files_of, is_shared
from hardgate.baseline.changed_paths import lies_in
from hardgate.baseline.file_diffs import read_small
from hardgate.baseline.guarded import covered_by, definition_files, guarded_by
from hardgate.baseline.helper_files import changed_helpers, may_be_source
from hardgate.baseline.suites import BaselineTree
from hardgate.clients.files import shown_path
from hardgate.decision.ratchet.target_edits import is_edited
from hardgate.engine.impact import Impact
from hardgate.engine.named_files import NamedFiles
from hardgate.messages import Message, Name
from hardgate.model.errors import refuse
from hardgate.model.keys import labels
from hardgate.model.skills import Skill
from hardgate.model.suite import SUFFIXES, Suite
from hardgate.model.values import digest
from hardgate.store.git import Repository, split_paths

_SETTINGS = ("vars", "conditions", "judge")


def refuse_idle_dependencies(suite: Suite, repository: Repository) -> None:
    """Behind a misspelt glob, a break would be carried over unseen."""
    listing = repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = set(split_paths(listing))
    globs, place = labels(suite.spec.depends_on), suite.place("depends_on")

    def is_behind(pattern: str) -> bool:
        """Git lists a submodule or a link, and not the files behind it."""
        return not files.isdisjoint(
            str(folder)
            for base in {suite.folder, suite.root}
            for name in glob.iglob(pattern, root_dir=base, recursive=True)
            for folder in PurePosixPath(shown_path(base / name, suite.root)).parents
        )

    wanted = [pattern for pattern in globs if not pattern.startswith("!")]
    for pattern in wanted:
        if not (any(map(covered_by([pattern], suite), files)) or is_behind(pattern)):
            message = Message("carrying.idle_glob", glob=Name(pattern))
            raise refuse("missing_file", message, place=place)
    if not (any(map(covered_by(globs, suite), files)) or any(map(is_behind, wanted))):
        raise refuse("missing_file", Message("carrying.nothing_left"), place=place)


def has_known_dependencies(old: Suite, new: Suite) -> bool:
    return (
        _is_declared(old, new) or bool(old.skills and new.skills)
    ) and not new.is_fixed_recording


def find_impact(tree: BaselineTree, changed: frozenset[str], old: Suite, new: Suite) -> Impact:
    sides = [(skill, suite.root) for suite in (old, new) for skill in suite.skills]
    edited = [(skill, name) for skill, root in sides for name in _edited(skill, root, changed)]
    skills = {skill for skill, name in edited if not is_shared(name)}
    before, after = (sorted((s.installed_as, s.listing) for s in one.skills) for one in (old, new))
    is_alike = all(digest(getattr(old, key)) == digest(getattr(new, key)) for key in _SETTINGS)
    files = sorted(path for path in changed if not path.endswith(SUFFIXES))
    cause = next(_shared_files(tree, files, old, new), None) if files else None
    return Impact(
        shared=is_edited(old, new) or not is_alike or bool(cause),
        cause=cause,
        declared=_is_declared(old, new),
        skills=frozenset(name for skill in skills for name in (skill.name, skill.installed_as)),
        sharing=frozenset(skill.name for skill, name in edited if is_shared(name)),
        folders=frozenset(s.name for s, _ in sides if any(lies_in(p, s.folder) for p in changed)),
        listings=before != after,
    )


def _is_declared(old: Suite, new: Suite) -> bool:
    return bool(old.spec.depends_on and new.spec.depends_on)


def _edited(skill: Skill, root: Path, changed: frozenset[str]) -> Iterator[str]:
    """Those of its files that changed, or that lie behind a link that did."""
    for name in files_of(skill, root) if changed else ():
        path = PurePosixPath(posixpath.normpath(f"{skill.folder}/{name}"))
        if not changed.isdisjoint(map(str, (path, *path.parents))):
            yield name


def _shared_files(
    tree: BaselineTree, changed: Collection[str], old: Suite, new: Suite
) -> Iterator[str]:
    """The changed files that every case depends on."""
    own = definition_files(old) | definition_files(new)
    code = [path for path in changed if path not in own]
    folders = {
        folder
        for suite in (old, new)
        for skill in suite.skills
        for folder in (skill.folder, shown_path((suite.root / skill.folder).resolve(), suite.root))
    }
    outside = [path for path in code if not any(lies_in(path, folder) for folder in folders)]
    for suite in (new, old):
        named = NamedFiles(suite)
        # The program under test may read a file of cases too.
        yield from filter(covered_by(labels(suite.spec.depends_on), suite), changed)
        yield from (path for path in changed if path in named)
        given: list[Callable[[str], bool]] = [
            covered_by(labels(suite.target.settings.get("copy", ())), suite),
            guarded_by(suite, ()),
        ]
        yield from (path for path in code if any(covers(path) for covers in given))
        yield from (path for path in code if _is_our_workflow(suite.root / path))
        if not _is_declared(old, new):
            yield from _maybe_read(tree, outside, suite, named)


def _maybe_read(
    tree: BaselineTree, changed: Collection[str], suite: Suite, named: NamedFiles
) -> Iterator[str]:
    """Nothing says what a build, a service or a program of the repository reads."""
    if "setup" in suite.target.settings or suite.services or named.has_root:
        yield from changed
    elif programs := named.existing:
        text = "\n".join(read_small(suite.root / path) or "" for path in programs)
        for path in changed_helpers(tree, map(posixpath.basename, programs), frozenset(changed)):
            if may_be_source(path) or posixpath.basename(path) in text:
                yield path


def _is_our_workflow(path: Path) -> bool:
    """It installs the agent and sets the environment, so its edit can change any result."""
    is_workflow = path.parent.parts[-2:] == (".github", "workflows")
    return is_workflow and "hardgate" in (read_small(path) or "").lower()
