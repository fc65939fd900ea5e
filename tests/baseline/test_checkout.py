import os
import shutil

import pytest

from hardgate.baseline.checkout import CheckoutError, checked_out
from hardgate.store.git import find_repository
from support.needs import lacking
from support.project import Project
from support.repositories import add_origin, clone, repository_of, snapshot


def files_at(project, commit):
    with checked_out(repository_of(project), commit) as copy:
        paths = (path for path in copy.root.rglob("*") if ".git" not in path.parts)
        return {str(p.relative_to(copy.root)): p.read_text() for p in paths if p.is_file()}


def two_versions(project, *names):
    for version in ("old", "new"):
        for name in names:
            project.write(name, f"{version} {name}")
        project.commit(version)
    return project.git("rev-parse", "HEAD^")


def test_the_working_tree_is_described_and_listed(tmp_path):
    project = Project(tmp_path / "我的 專案")
    assert find_repository(project.root) is None
    project.write(".gitignore", "*.log\n")
    kept, gone = project.write("[a] 甲/kept.yml", "x"), project.write("[a] 甲/gone.yml", "x")
    commit = project.commit("修正 it")
    repository = find_repository(kept.parent)
    revision = repository.revision()
    assert (revision.commit, revision.branch, revision.subject) == (commit, "main", "修正 it")
    ignored = project.write("[a] 甲/run.log", "x")
    assert not repository.revision().dirty
    new = project.write("[a] 甲/new\nline.yml", "x")
    assert repository.revision().dirty
    gone.unlink()
    assert repository.list_files(kept.parent) == [kept, new]
    assert repository.ignores(ignored)
    assert not repository.ignores(new)


def test_the_copy_is_a_repository_and_the_users_is_untouched(tmp_path, monkeypatch):
    project = Project(tmp_path / "我的 專案")
    old = two_versions(project, "甲 乙.txt")
    project.git("tag", "-am", "Release", "v1.0", old)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        project.write(f".git/hooks/{hook}", f"#!/bin/sh\ntouch '{tmp_path}/hooked'\n").chmod(0o755)
    project.write("甲 乙.txt", "edited")
    before = snapshot(project)
    with monkeypatch.context() as in_a_hook:
        in_a_hook.setenv("GIT_INDEX_FILE", str(project.root / ".git/index"))
        repository_of(project).revision()
        with checked_out(repository_of(project), old) as copy:
            assert copy.root.name == project.root.name
            assert (copy.root / "甲 乙.txt").read_text() == "old 甲 乙.txt"
            assert (copy.revision().commit, copy.revision().dirty) == (old, False)
            assert copy.ask("describe") == "v1.0"
            (copy.root / "cache/locked").mkdir(parents=True)
            (copy.root / "cache").chmod(0o500)
    assert not copy.root.parent.exists()
    assert not (tmp_path / "hooked").exists()
    assert snapshot(project) == before


def test_a_missing_commit_is_a_checkout_error(project):
    project.commit()
    with pytest.raises(CheckoutError, match="lacks the commit"):
        files_at(project, "1" * 40)


@pytest.mark.parametrize(
    "options", [["--depth=1"], ["--filter=blob:none"], ["--filter=tree:0", "--depth=1"]]
)
def test_shallow_and_partial_clones(project, options):
    old = two_versions(project, "a/x")
    assert files_at(clone(add_origin(project), "job", *options), old) == {"a/x": "old a/x"}


def test_a_sparse_checkout_has_the_same_folders_on_both_sides(project):
    old = two_versions(project, "a/x", "b/x")
    job = clone(add_origin(project), "job", "--filter=blob:none", "--sparse")
    job.git("sparse-checkout", "set", "--sparse-index", "a")
    assert files_at(job, old) == {"a/x": "old a/x"}
    assert not (job.root / "b").exists()


def test_a_linked_work_tree_with_sha256(project, tmp_path):
    project.git("init", "-q", "--object-format=sha256")
    old = two_versions(project, "x")
    project.git("worktree", "add", "-q", str(tmp_path / "linked"))
    assert files_at(Project(tmp_path / "linked"), old) == {"x": "old x"}


def test_a_submodule_is_at_the_baselines_commit(project, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    library, allow = Project(tmp_path / "library"), ("-c", "protocol.file.allow=always")
    old_library = two_versions(library, "x")
    project.commit()
    project.git(*allow, "submodule", "add", "-q", library.root.as_uri(), "第三方/lib")
    project.git("-C", "第三方/lib", "checkout", "-q", old_library)
    old = project.commit()
    project.git("-C", "第三方/lib", "checkout", "-q", "main")
    project.commit()
    assert files_at(project, old)["第三方/lib/x"] == "old x"
    assert (project.root / "第三方/lib/x").read_text() == "new x"

    job = clone(add_origin(project), "job")
    assert list(files_at(job, old)) == [".gitmodules"]
    job.git(*allow, "submodule", "-q", "update", "--init", "--depth=1")
    assert files_at(job, old)["第三方/lib/x"] == "old x"

    project.git("rm", "-q", "第三方/lib")
    project.commit()
    assert files_at(project, old)["第三方/lib/x"] == "old x"


def test_lfs_pointers_stay_pointers_and_never_stand_in_for_content(project):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 3\n"
    project.write(".gitattributes", "*.bin filter=lfs -text\n")
    project.write("model.bin", pointer)
    old = project.commit()
    assert files_at(project, old)["model.bin"] == pointer
    project.write("model.bin", "real")
    with pytest.raises(CheckoutError, match="LFS pointer"):
        files_at(project, old)


def test_lfs_files_have_their_old_content(project):
    if not shutil.which("git-lfs"):
        lacking("git-lfs is not installed")
    project.commit()
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "*.bin")
    old = two_versions(project, "model.bin")
    shutil.rmtree(project.root / ".git/hooks")
    os.utime(project.root / "model.bin", (1, 1))
    before = snapshot(project)
    assert not repository_of(project).revision().dirty
    assert files_at(project, old)["model.bin"] == "old model.bin"
    assert snapshot(project) == before
