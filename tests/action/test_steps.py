"""The action's steps, one by one and without act."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from hardgate.app.action.suite_patterns import expand_patterns
from hardgate.model.errors import InputError
from hardgate.report.site.links import change_page
from hardgate.store.git import find_repository
from hardgate.store.runs import open_run
from support.github import API, TOKEN, GitHub
from support.project import HARDGATE, REPOSITORY, Project
from support.servers import Server

DEFAULTS = {
    f"HARDGATE_INPUT_{name.upper().replace('-', '_')}": each["default"]
    for name, each in yaml.safe_load((REPOSITORY / "action.yml").read_text())["inputs"].items()
    if name != "token"
}
SUITE = {
    "vars": {"file": None},
    "target": {"command": ["cat", "{{ file }}"]},
    "thresholds": {"pass_rate": 0},
    "cases": [{"id": "answer", "gate": True, "expected": "right"}],
}


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """The branch `side` breaks the answer, then changes something else."""
    origin = Project(tmp_path_factory.mktemp("origin"))
    origin.write("应用/a.eval.yml", SUITE)
    origin.write("应用/my answer", "right")
    origin.commit()
    origin.git("tag", "v1")
    origin.git("branch", "release")
    origin.git("checkout", "-q", "-b", "side")
    origin.write("应用/my answer", "wrong")
    origin.commit()
    origin.commit("Something else")
    origin.git("config", "uploadpack.allowFilter", "true")
    return origin


def outputs_in(file):
    found = re.findall(r"^(\S+)<<(\w+)\n(.*?)\n\2$", file.read_text(), re.MULTILINE | re.DOTALL)
    return {name: value for name, _, value in found}


@pytest.mark.parametrize(
    ("event", "base", "clone_options"),
    [
        ("push", "", ()),
        ("merge_group", "", ("--filter=blob:none",)),
        ("workflow_dispatch", "v1", ()),
        ("workflow_dispatch", "release", ()),
    ],
)
def test_the_baseline_runs_in_a_step_with_no_token(origin, tmp_path, event, base, clone_options):
    good = origin.git("rev-parse", "main")
    temporary = Project(tmp_path)
    options = ("--depth=1", "--no-tags", "--branch=side", *clone_options)
    temporary.git("clone", "-q", *options, origin.root.as_uri(), "checkout")
    checkout = Project(tmp_path / "checkout")
    payload = {"repository": {"default_branch": "main"}}
    if event == "merge_group":
        payload["merge_group"] = {"base_sha": good}
    with Server(GitHub(bare=str(origin.root / ".git"))) as server:
        checkout.git("remote", "set-url", "origin", f"{server.url}/o/r.git")
        job = {
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(temporary.write("event.json", json.dumps(payload))),
            "GITHUB_REF": "refs/heads/side",
            "GITHUB_SERVER_URL": server.url,
            "GITHUB_OUTPUT": str(tmp_path / "outputs"),
            "RUNNER_TEMP": str(tmp_path),
        }
        inputs = DEFAULTS | {
            "HARDGATE_INPUT_BASE": base,
            "HARDGATE_INPUT_WORKING_DIRECTORY": "应用",
            "HARDGATE_INPUT_VARS": "file=my answer",
            "HARDGATE_TOKEN": TOKEN,
        }
        assert checkout.hardgate("github", "prepare", env=job | inputs).code == 0
        folder = outputs_in(tmp_path / "outputs")["folder"]
        checked = checkout.hardgate("github", "check", folder, env=job)
    outputs = outputs_in(tmp_path / "outputs")
    assert json.loads(outputs.get("reasons", "[]")) == ["regression_detected"], checked
    assert f"Baseline: {good[:10]}" in checked.stdout


def take_steps(project, folder, steps, event, payload, github=None, **inputs):
    """Of the action, for the commit that is checked out. Gives their outputs and their log."""
    temporary = Project(folder)
    payload = payload | {"repository": {"default_branch": "main"}}
    env = DEFAULTS | {f"HARDGATE_INPUT_{name.upper()}": value for name, value in inputs.items()}
    with Server(github or GitHub(bare=str(project.root / ".git"))) as server:
        env |= {
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(temporary.write("event.json", json.dumps(payload))),
            "GITHUB_REF": f"refs/heads/{project.git('branch', '--show-current')}",
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_SERVER_URL": server.url,
            "GITHUB_API_URL": server.url + API,
            "GITHUB_OUTPUT": str(folder / "outputs"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            "RUNNER_TEMP": str(folder),
            "HARDGATE_TOKEN": TOKEN,
        }
        assert project.hardgate("github", "prepare", env=env).code == 0
        job = outputs_in(folder / "outputs")["folder"]
        log = "".join(project.hardgate("github", step, job, env=env).stdout for step in steps)
    return outputs_in(folder / "outputs"), log


ECHO = {"target": {"command": ["echo", "a"]}, "cases": [{"id": "a", "expected": "a"}]}


def test_a_mistake_in_the_first_step_replaces_the_green_comment(project, tmp_path_factory):
    project.write("a.eval.yml", ECHO)
    base = project.commit()
    project.git("checkout", "-q", "-b", "side")
    head = project.commit("More")
    pull = {"number": 7, "base": {"ref": "main", "sha": base}, "head": {"sha": head}}
    github = GitHub(bare=str(project.root / ".git"))
    for inputs, verdict, told in (
        ({}, "pass", "Hardgate: pass"),
        ({"base": "nope"}, "error", "Give the input `base`"),
        ({"comment": "yes"}, "error", "The input `comment` cannot be"),
    ):
        arguments = ("check", "report"), "pull_request", {"pull_request": pull}, github
        outputs, _ = take_steps(project, tmp_path_factory.mktemp("job"), *arguments, **inputs)
        (comment,) = github.comments
        assert (outputs["verdict"], told in comment["body"]) == (verdict, True), comment


def test_a_glob_misses_a_deleted_suite_and_a_changed_checkout_is_named(project, tmp_path_factory):
    for name in ("evals/a", "evals/gone", "evals/deep/unasked"):
        project.write(f"{name}.eval.yml", ECHO)
    project.write("package lock", "old")
    before = project.commit()
    project.git("rm", "-q", "evals/gone.eval.yml")
    project.commit()
    project.write("package lock", "new")
    arguments = ("check", "publish"), "push", {"before": before}
    job = tmp_path_factory.mktemp("job")
    outputs, log = take_steps(project, job, *arguments, suites="evals/*.eval.yml", site="false")
    report = open_run(Path(outputs["report-path"])).report
    assert [suite.name for suite in report.suites] == ["a"]
    assert [(each.code, each.suite) for each in report.reasons] == [("suite_weakened", "gone")]
    assert "no baseline::The checkout differs from its commit: `package lock`." in log


def test_what_globs_match(project):
    for name in ("a", "api/b", "api/deep/c", "[odd]/d"):
        project.write(f"{name}.eval.yml", ECHO)
    project.commit()

    def expand(*lines, folder="."):
        return expand_patterns(lines, project.root / folder, find_repository(project.root), None)

    assert expand("*.yml", "[odd]", "plain") == ("a.eval.yml", "[odd]", "plain")
    assert expand("api/**/?.eval.yml") == ("api/b.eval.yml", "api/deep/c.eval.yml")
    assert expand("*", "../ap*", folder="[odd]") == ("d.eval.yml", "../api")
    with pytest.raises(InputError, match="matches no suite"):
        expand("*.yml", "web/*")


def test_a_run_published_while_the_site_was_built_keeps_its_page(project, tmp_path_factory):
    project.write("a.eval.yml", ECHO)
    project.commit()
    elsewhere = Project(tmp_path_factory.mktemp("elsewhere"))
    elsewhere.git("clone", "-q", "--bare", str(project.root), "origin.git")
    origin, other = Project(elsewhere.root / "origin.git"), Project(elsewhere.root / "other")
    elsewhere.git("clone", "-q", "origin.git", "other")
    project.git("remote", "add", "origin", str(origin.root))
    other_run = other.hardgate("run", "--json", "--out", "../run").report["id"]
    publish = shlex.join([*HARDGATE, "publish", "../run"])
    hook = f'grep -q gh-pages || exit 0\nunset GIT_DIR; cd "{other.root}" && {publish}'
    origin.write("hooks/post-receive", f"#!/bin/sh\n{hook}\n").chmod(0o755)

    inputs = {"pages": "branch", "pages_if_private": "true"}
    job = tmp_path_factory.mktemp("job")
    outputs, log = take_steps(project, job, ("check", "publish"), "schedule", {}, **inputs)

    files = origin.git("ls-tree", "-r", "--name-only", "gh-pages").splitlines()
    for run in (open_run(Path(outputs["report-path"])).report.id, other_run):
        assert f"hardgate/{change_page(run)}" in files, log
