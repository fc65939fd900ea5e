"""Finds the commits that ran on the default branch, and that a reset has since taken off it."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from hardgate.model.report import Report
from hardgate.store.ancestry import Ancestry
from hardgate.store.git import GitError, Repository
from hardgate.store.remote import Remote

_Links = Mapping[str, set[str]]


def dropped_commits(
    reports: Iterable[Report], repository: Repository | None, remote: Remote | None
) -> set[str]:
    """`remote` is the one to ask for the branch's tip. A remote-tracking ref proves nothing: it
    may be stale, and a re-run of an old job in CI points it at that job's commit."""
    runs = [report for report in reports if report.origin.mainline and report.candidate.commit]
    runs.sort(key=lambda report: (report.started_at, report.id))
    parents = _parents(runs)
    if len(parents) < 2:
        return set()
    with suppress(GitError):
        if repository and (found := _off_the_branch(runs, parents, repository, remote)) is not None:
            return found
    return _pushed_away(runs, parents)


def off_mainline(report: Report) -> Report:
    return replace(report, origin=dataclasses.replace(report.origin, mainline=False))


def _off_the_branch(
    runs: Sequence[Report], parents: _Links, repository: Repository, remote: Remote | None
) -> set[str] | None:
    """None where this clone cannot tell."""
    ancestry = Ancestry(repository)
    branch = runs[-1].candidate.branch or ancestry.default_branch(may_ask_remote=False)
    if branch is None or (ancestry.remote and not remote):
        return None
    local = repository.resolve(f"refs/heads/{branch}")
    tip = remote.look_up(f"refs/heads/{branch}") if remote else local
    if tip is None:
        return None
    held = [commit for commit in (tip, local) if commit and repository.resolve(commit)]
    reached = set(repository.git("rev-list", *held, "--").decode().split()) if held else set()
    own = {run.candidate.commit or "" for run in runs if run.candidate.branch in (None, branch)}
    is_cut = any(map(repository.parents, reached & repository.shallow_commits()))
    if tip not in held or is_cut:
        # An older commit may lie behind the cut, but one that descends from the tip cannot.
        return _descendants(tip, parents) & own - reached if tip in parents else None
    if reached.isdisjoint(own):
        return None  # These may be the runs of another repository.
    # With no remote to ask, a commit that this clone never had may be newer than its branch.
    return {commit for commit in own - reached if remote or repository.resolve(commit)}


def _pushed_away(runs: Sequence[Report], parents: _Links) -> set[str]:
    """A push is checked against the tip before it, which shows where the branch went back."""
    dropped: set[str] = set()
    for run in filter(_is_push, runs):
        commit, before = run.candidate.commit or "", run.baseline.commit if run.baseline else None
        if dropped:
            dropped -= _reach(commit, parents)
        if before and before in parents and before not in parents[commit]:
            dropped |= _reach(before, parents) & _descendants(commit, parents)
    return dropped


def _is_push(report: Report) -> bool:
    """A job that was run again says nothing of where the branch is now."""
    return report.origin.event == "push" and (report.origin.run_attempt or 1) == 1


def _parents(runs: Sequence[Report]) -> dict[str, set[str]]:
    """The first parent of each commit, and the earlier tip that it was first pushed onto."""
    parents: dict[str, set[str]] = {}
    for run in runs:
        if (commit := run.candidate.commit or "") not in parents:
            parents[commit] = {run.candidate.parent} if run.candidate.parent else set()
            before = run.baseline.commit if run.baseline and _is_push(run) else None
            is_known = before in parents[commit]
            if before and not is_known and commit not in _reach(before, parents):
                parents[commit].add(before)
    return parents


def _descendants(commit: str, parents: _Links) -> set[str]:
    children = defaultdict[str, set[str]](set)
    for child, own in parents.items():
        for parent in own:
            children[parent].add(child)
    return _reach(commit, children) - {commit}


def _reach(start: str, links: _Links) -> set[str]:
    found, waiting = {start}, [start]
    while waiting:
        new = links.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found
