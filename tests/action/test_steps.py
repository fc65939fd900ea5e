"""The action's steps, one by one and without act."""

import json
import os
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from hardgate.action.suite_patterns import expand_patterns
from hardgate.messages import Keyword, Message
from hardgate.model.errors import InputError
from hardgate.report.site.links import change_page
from hardgate.store.git import find_repository
from hardgate.store.runs import open_run
from support.github import API, TOKEN, GitHub
from support.in_process import QuickProject
from support.needs import lacking
from support.project import HARDGATE, Project
from support.repositories import add_origin
from support.servers import Server
from support.steps import DEFAULTS, ECHO, outputs_in, pull_request, take_steps

LANGUAGE_INPUT = "HARDGATE_INPUT_LANGUAGE"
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


def test_a_mistake_in_the_first_step_replaces_the_green_comment(quick, tmp_path_factory):
    quick.write("a.eval.yml", ECHO)
    base = quick.commit()
    quick.git("checkout", "-q", "-b", "side")
    head = quick.commit("More")
    pull = {"number": 7, "base": {"ref": "main", "sha": base}, "head": {"sha": head}}
    github = GitHub(bare=str(quick.root / ".git"))
    for inputs, verdict, told in (
        ({}, "pass", "Hardgate: pass"),
        ({"base": "nope"}, "error", "Give the input `base`"),
        ({"language": "fr"}, "error", "Set the input `language` to `en` or `zh`"),
        ({"language": "zh", "base": "nope"}, "error", "请给输入参数 `base`"),
        ({"comment": "yes"}, "error", "The input `comment` cannot be"),
    ):
        arguments = ("check", "report"), "pull_request", {"pull_request": pull}, github
        outputs, _ = take_steps(quick, tmp_path_factory.mktemp("job"), *arguments, **inputs)
        (comment,) = github.comments
        assert (outputs["verdict"], told in comment["body"]) == (verdict, True), comment


@pytest.mark.parametrize(
    ("inputs", "told"),
    [
        ({}, "Give it a value in the input `vars`"),
        ({"vars": "file=a\nnope=1"}, "`nope` in the input `vars` is not a var"),
        ({"suites": "web/*"}, "`web/*` in the input `suites` matches no suite"),
    ],
)
def test_an_error_names_the_input_and_no_flag(quick, tmp_path, inputs, told):
    quick.write("a.eval.yml", SUITE)
    quick.commit()
    outputs, log = take_steps(quick, tmp_path / "job", ("check", "report"), "push", {}, **inputs)
    assert (outputs["verdict"], told in log, "--var" in log) == ("error", True, False), log


@pytest.mark.parametrize(
    ("data", "told"),
    [
        (Message("action.no_folder", folder=Keyword("` @everyone <img>")).to_data(), "工作目录"),
        ({"id": "of.a_later_version", "arguments": {}}, "Its text."),
        ({"id": "action.no_folder", "arguments": []}, "Its text."),
        (None, "Its text."),
    ],
)
def test_a_forks_error_is_shown_in_the_comments_language(tmp_path, data, told):
    job = QuickProject(tmp_path)
    error = {"code": "x", "message": "Its text.", "remedy": "Fix it.", "file": None, "line": None}
    error["data"] = {"arguments": {"message": data}}
    job.write("run/errors.json", json.dumps({"errors": [error]}))
    job.write("run/comment-key.txt", "job")
    head = {"label": "someone:fix", "sha": "b" * 40, "repo": {"full_name": "someone/r"}}
    run = {"id": 1, "event": "pull_request", "head_branch": "fix", "head_sha": head["sha"]}
    event = {"workflow_run": run | {"head_repository": head["repo"]}}
    github = GitHub(pulls=[{"number": 7, "head": head}])
    with Server(github) as server:
        env = {
            "GITHUB_EVENT_PATH": str(job.write("event.json", json.dumps(event))),
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_API_URL": server.url + API,
            "HARDGATE_TOKEN": TOKEN,
            "HARDGATE_LANGUAGE": "zh",
        }
        wrong = job.hardgate("github", "fork-comment", "run", env=env | {LANGUAGE_INPUT: "fr"})
        assert (wrong.code, "`language`" in wrong.stderr, github.comments) == (2, True, [])
        assert job.hardgate("github", "fork-comment", "run", env=env).code == 0
    (comment,) = github.comments
    assert told in comment["body"]
    assert "复刻仓库的代码" in comment["body"]
    assert "<img>" not in MarkdownIt().render(comment["body"])


def test_a_glob_misses_a_deleted_suite_and_a_changed_checkout_is_named(quick, tmp_path_factory):
    for name in ("evals/a", "evals/gone", "evals/deep/unasked"):
        quick.write(f"{name}.eval.yml", ECHO)
    quick.write("package lock", "old")
    before = quick.commit()
    quick.git("rm", "-q", "evals/gone.eval.yml")
    quick.commit()
    quick.write("package lock", "new")
    arguments = ("check", "publish"), "push", {"before": before}
    job = tmp_path_factory.mktemp("job")
    outputs, log = take_steps(quick, job, *arguments, suites="evals/*.eval.yml", site="false")
    report = open_run(Path(outputs["report-path"])).report
    assert [suite.name for suite in report.suites] == ["a"]
    assert [(each.code, each.suite) for each in report.reasons] == [("suite_weakened", "gone")]
    assert "as a baseline::The checkout differs from its commit: `package lock`." in log


def test_what_globs_match(project):
    for name in ("a", "api/b", "api/deep/c", "[odd]/d"):
        project.write(f"{name}.eval.yml", ECHO)
    project.commit()

    def expand(*lines, folder="."):
        return expand_patterns(lines, project.root / folder, find_repository(project.root), None)

    assert expand("*.yml", "[odd]", "plain") == ("a.eval.yml", "[odd]", "plain")
    assert expand("api/**/?.eval.yml") == ("api/b.eval.yml", "api/deep/c.eval.yml")
    assert expand("*", "../ap*", folder="[odd]") == ("d.eval.yml", "../api")
    assert expand("a*") == ("a.eval.yml", "api"), "a folder's `on_demand` suites stay unnamed"
    assert expand("api/deep/**") == ("api/deep", "api/deep/c.eval.yml")
    assert expand("[^a].eval.yml", "api/[!a].*") == ("a.eval.yml", "api/b.eval.yml")
    for pattern in ("web/*", "api[!a]*", "[z-a]*", "*\\"):
        with pytest.raises(InputError, match="matches no suite"):
            expand("*.yml", pattern)


def test_a_run_published_while_the_site_was_built_keeps_its_page(quick, tmp_path_factory):
    quick.write("a.eval.yml", ECHO)
    quick.commit()
    elsewhere = Project(tmp_path_factory.mktemp("elsewhere"))
    elsewhere.git("clone", "-q", "--bare", str(quick.root), "origin.git")
    origin, other = Project(elsewhere.root / "origin.git"), Project(elsewhere.root / "other")
    elsewhere.git("clone", "-q", "origin.git", "other")
    quick.git("remote", "add", "origin", str(origin.root))
    other_run = other.hardgate("run", "--json", "--out", "../run").report["id"]
    publish = shlex.join([*HARDGATE, "publish", "../run"])
    hook = f'grep -q gh-pages || exit 0\nunset GIT_DIR; cd "{other.root}" && {publish}'
    origin.write("hooks/post-receive", f"#!/bin/sh\n{hook}\n").chmod(0o755)

    inputs = {"pages": "branch", "pages_if_private": "true"}
    job = tmp_path_factory.mktemp("job")
    outputs, log = take_steps(quick, job, ("check", "publish"), "schedule", {}, **inputs)

    files = origin.git("ls-tree", "-r", "--name-only", "gh-pages").splitlines()
    for run in (open_run(Path(outputs["report-path"])).report.id, other_run):
        assert f"hardgate/{change_page(run)}" in files, log


@pytest.fixture
def on_branch(quick):
    quick.write("a.eval.yml", ECHO | {"target": ECHO["target"] | {"pass_env": ["SHOP_*", "DB"]}})
    quick.commit()
    quick.git("checkout", "-q", "-b", "side")
    quick.commit("More")
    return quick


@pytest.mark.parametrize(
    ("source", "variables", "told"),
    [
        ("someone/r", {"DB": ""}, "GitHub gives no secrets to a pull request from a fork"),
        ("o/r", {"SHOP_KEY": "", "GITHUB_ACTOR": "dependabot[bot]"}, "gets Dependabot's secrets"),
        ("o/r", {"SHOP_KEY": "its-own", "GITHUB_ACTOR": "dependabot[bot]"}, None),
        ("someone/r", {"SHOP_COLOUR": ""}, None),
        ("o/r", {"DB": ""}, None),
    ],
)
def test_a_withheld_secret_is_never_a_pass(on_branch, tmp_path, source, variables, told):
    arguments = ("check", "report"), "pull_request", pull_request(on_branch, source)
    outputs, _ = take_steps(on_branch, tmp_path / "job", *arguments, variables=variables)
    assert outputs["verdict"] == ("error" if told else "pass")
    assert (told or "Passed") in (tmp_path / "job/summary").read_text()


def test_a_job_that_dies_or_changes_its_label_leaves_no_green_comment(on_branch, tmp_path):
    github = GitHub(bare=str(on_branch.root / ".git"))

    def comments_after(run, steps, **inputs):
        github.head = on_branch.commit(f"Push {run}")
        arguments = steps, "pull_request", pull_request(on_branch), github
        variables = {"GITHUB_RUN_ID": str(run)}
        take_steps(on_branch, tmp_path / str(run), *arguments, variables=variables, **inputs)
        assert all(f"on commit {github.head[:10]}" in each["body"] for each in github.comments)
        return ["Passed" in each["body"] for each in github.comments]

    assert comments_after(1, ("check", "report")) == [True]
    assert comments_after(2, ()) == [False]
    assert comments_after(3, ("check", "report")) == [True]
    assert comments_after(4, ("check", "report"), label="new") == [False, True]


def test_a_checkout_that_another_user_owns_is_trusted_as_in_a_container(project, tmp_path):
    if os.geteuid():
        lacking("only root can give the checkout to another user")
    library = Project(tmp_path / "library")
    library.write("answer", "a")
    library.commit()
    project.write("a.eval.yml", ECHO | {"target": {"command": ["sh", "answer.sh"]}})
    project.write("answer.sh", "git rev-parse HEAD >/dev/null && cat library/answer")
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(library.root))
    before = project.commit()
    project.commit("More")
    variables = {"HOME": str(Project(tmp_path / "home").root), "GIT_CONFIG_GLOBAL": None}
    variables |= {"GITHUB_WORKSPACE": str(project.root), "GITHUB_REF": "refs/heads/main"}
    for path in (project.root, *project.root.rglob("*")):
        os.lchown(path, 1001, 1001)

    arguments = ("check",), "push", {"before": before}
    outputs, log = take_steps(project, tmp_path / "job", *arguments, variables=variables)

    assert outputs["verdict"] == "pass", log
    assert open_run(Path(outputs["report-path"])).report.suites[0].baseline.state == "ran"


def test_pages_is_asked_for_a_build_only_when_the_site_has_news(quick, tmp_path):
    answer = tmp_path / "answer"
    quick.write("a.eval.yml", ECHO | {"target": {"command": ["cat", str(answer)]}})
    quick.commit()
    add_origin(quick)
    quick.git("checkout", "-q", "-b", "side")
    quick.commit("More")
    source = {"branch": "gh-pages", "path": "/"}
    github = GitHub(pages={"source": source, "html_url": "https://o.test/r/"})
    inputs, pages = {"pages": "branch", "pages_if_private": "true"}, []
    for run, (text, builds) in enumerate([("a", 1), ("a", 1), ("b", 2), ("a", 3)]):
        answer.write_text(text)
        arguments = ("check", "publish"), "pull_request", pull_request(quick), github
        outputs, log = take_steps(quick, tmp_path / str(run), *arguments, **inputs)
        assert github.pages_builds == builds, log
        pages.append(outputs["page-url"])
    assert pages[0] == pages[1]
    assert len(set(pages)) == 3

    take_steps(quick, tmp_path / "private", *arguments, **inputs, site="results-only")
    assert github.pages_builds == 4, "the site is published anew without the outputs"
    github.latest_build = {"status": "built", "commit": "0" * 40}
    take_steps(quick, tmp_path / "behind", *arguments, **inputs, site="results-only")
    assert github.pages_builds == 5, "Pages never built the last push"
