"""Remotes, clones as actions/checkout makes them, and workflow events."""

import json

from hardgate.store.git import find_repository
from support.project import Project

NO_COMMIT = "0" * 40


def repository_of(project):
    return find_repository(project.root)


def add_origin(project):
    """A bare repository beside the project, with all its branches."""
    origin = Project(project.root.with_name("origin.git"))
    origin.git("init", "-q", "--bare", "-b", "main")
    origin.git("config", "uploadpack.allowFilter", "true")
    project.git("remote", "add", "origin", origin.root.as_uri())
    project.git("push", "-q", "origin", "--all")
    return origin


def clone(origin, name, *options):
    copy = Project(origin.root.with_name(name))
    copy.git("clone", "-q", *options, origin.root.as_uri(), ".")
    return copy


def shallow_checkout(origin, commit, name="workspace", branch=None):
    """One commit, no other branch, and no note of the default branch."""
    job = Project(origin.root.with_name(name))
    job.git("init", "-q")
    job.git("remote", "add", "origin", origin.root.as_uri())
    ref = f"refs/remotes/origin/{branch}" if branch else "refs/remotes/pull/7/merge"
    job.git("fetch", "-q", "--no-tags", "--depth=1", "origin", f"+{commit}:{ref}")
    job.git("checkout", "-q", *(("-B", branch) if branch else ("--detach",)), ref)
    return job


def merge_for_pull_request(project, head, base="main"):
    """Pushes the merge commit that GitHub would test."""
    project.git("checkout", "-q", "--detach", base)
    project.git("merge", "-q", "--no-ff", "-m", "Merge", head)
    project.git("push", "-qf", "origin", "HEAD:refs/pull/7/merge", f"{base}:refs/heads/{base}")
    return project.git("rev-parse", "HEAD")


def pull_request(head, base, branch="main"):
    sides = {"head": {"sha": head, "repo": None}, "base": {"sha": base, "ref": branch}}
    return {"number": 7, "pull_request": {"number": 7, **sides}}


def event_variables(job, name, payload, ref="refs/pull/7/merge", commit=None):
    path = job.root.with_name(f"{job.root.name}-event.json")
    repository = {} if name == "schedule" else {"repository": {"default_branch": "main"}}
    path.write_text(json.dumps(repository | payload))
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": name,
        "GITHUB_EVENT_PATH": str(path),
        "GITHUB_REF": ref,
        "GITHUB_SHA": commit or job.git("rev-parse", "HEAD"),
        "GITHUB_WORKSPACE": str(job.root),
        "GITHUB_SERVER_URL": "https://git.example.test",
        "GITHUB_REPOSITORY": "team/app",
        "GITHUB_RUN_ID": "42",
        "GITHUB_RUN_ATTEMPT": "2",
    }


def snapshot(project):
    """All that belongs to the user: files, index, branches, work trees, hooks and settings."""
    git = project.root / ".git"
    files = [path for path in project.root.rglob("*") if git not in path.parents]
    own = [git / "index", git / "HEAD", git / "config", *git.glob("hooks/*")]
    return (
        {path: path.read_bytes() for path in (*files, *own) if path.is_file()},
        project.git("for-each-ref", "refs/heads", "refs/tags", "refs/stash"),
        project.git("worktree", "list"),
    )
