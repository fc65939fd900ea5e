"""A commit that the default branch no longer has is no baseline, where that can be known."""

import dataclasses
import json

import pytest

from hardgate.model.report import Report
from hardgate.model.revisions import Origin, Revision
from hardgate.store.dropped import dropped_commits
from hardgate.store.remote import find_remote
from support.repositories import add_origin, repository_of, shallow_checkout


def ran(number, candidate, before=None, attempt=1):
    origin = Origin(event="push" if before else "local", mainline=True, run_attempt=attempt)
    baseline = before and Revision(commit=before)
    return Report(
        id=str(number), verdict="pass", origin=origin, candidate=candidate, baseline=baseline
    )


def pushes(*steps):
    """Commits are letters, each the child of the one before."""
    return [
        ran(number, Revision(commit=commit, parent=chr(ord(commit) - 1)), before, *attempt)
        for number, (before, commit, *attempt) in enumerate(steps)
    ]


@pytest.mark.parametrize(
    ("later", "dropped"),
    [
        ([("d", "b")], "cd"),
        ([("a", "b", 2)], ""),
        ([("d", "b"), ("c", "d", 2)], "cd"),
        ([("d", "b"), ("b", "c")], "d"),
        ([("d", "b"), ("b", "d")], ""),
        ([("d", "b"), ("b", "d"), ("d", "b", 2)], ""),
    ],
    ids=["reset", "old job again", "dropped job again", "one is back", "all are back", "old reset"],
)
def test_stored_pushes_show_where_the_branch_went_back(later, dropped):
    assert dropped_commits(pushes("ab", "bc", "cd", *later), None, None) == set(dropped)


def test_only_the_remote_itself_says_that_a_commit_is_gone(project):
    revisions = []
    for name in ("old", "new"):
        project.write(name, name)
        project.commit(name)
        revisions.append(repository_of(project).revision())
    old, new = revisions
    origin, runs = add_origin(project), [ran(1, old), ran(2, new), ran(3, old)]
    job = repository_of(shallow_checkout(origin, old.commit, branch="main"))
    # As the checkout of a job that is run again leaves them.
    for ref in ("refs/heads/main", "refs/remotes/origin/main"):
        project.git("update-ref", ref, old.commit)
    clones = (repository_of(project), job)
    assert [dropped_commits(runs, one, find_remote(one)) for one in clones] == [set(), set()]
    origin.git("update-ref", "refs/heads/main", old.commit)
    assert [dropped_commits(runs, one, find_remote(one)) for one in clones] == [{new.commit}] * 2
    assert dropped_commits(runs, clones[0], None) == set()
    foreign = [ran(n, dataclasses.replace(old, commit=str(n) * 40)) for n in (1, 2)]
    assert dropped_commits(foreign, clones[0], find_remote(clones[0])) == set()


def test_the_site_falls_back_to_the_commit_that_main_was_reset_to(quick):
    for name, answer in (("broken", "y"), ("fixed", "x")):
        quick.suite(cases=[{"id": "a", "say": answer, "expected": "x"}])
        quick.commit(name)
        quick.run("--out", f"../runs/{name}")
    quick.git("update-ref", "HEAD", "HEAD~1")
    assert quick.hardgate("site", "../runs", "--out", "../site").code == 0
    [baseline] = json.loads((quick.root.parent / "site/downloads/baselines.json").read_text())
    assert baseline["state"] == "blocked"
