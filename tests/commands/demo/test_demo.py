import re
import shlex
import shutil

import pytest

from hardgate.commands.demo import claimed
from hardgate.commands.demo.story import STORY, files_at
from hardgate.report.markdown import render_markdown
from hardgate.report.site.links import change_page
from hardgate.store.runs import open_run
from support.installs import copy_of_source, install, wheel_of
from support.project import REPOSITORY, Project, user_environment

AWKWARD_GIT = """
    [commit]
    gpgSign = true
    [gpg]
    program = false
    [init]
    defaultBranch = trunk
    [core]
    hooksPath = {hooks}
    autocrlf = true
    [user]
    useConfigOnly = true
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """One demo, from a wheel, inside another repository, in Actions, under awkward git settings."""
    source = copy_of_source(tmp_path_factory.mktemp("source"))
    programs = install(wheel_of(source), tmp_path_factory.mktemp("installed"))
    shutil.rmtree(source.root)
    home = Project(tmp_path_factory.mktemp("home"))
    home.write("hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    home.write(".config/git/ignore", "*.json\n*.yml\n")
    settings = home.write(".gitconfig", AWKWARD_GIT.format(hooks=home.root / "hooks"))
    project = Project(tmp_path_factory.mktemp("中文 host"), [programs / "hardgate"])
    project.head = project.commit()
    project.job_file = home.write("job-file", "")
    event = home.write("event.json", '{"pull_request": {"number": 7}}')
    project.demo = project.hardgate(
        "demo",
        env={
            "HOME": str(home.root),
            "XDG_CONFIG_HOME": str(home.root / ".config"),
            "GIT_CONFIG_GLOBAL": str(settings),
            "GIT_DIR": str(project.root / ".git"),
            "GIT_AUTHOR_NAME": "",
            "GIT_COMMITTER_NAME": "",
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_SHA": project.head,
            "GITHUB_OUTPUT": str(project.job_file),
            "GITHUB_STEP_SUMMARY": str(project.job_file),
            "LC_ALL": "C",
        },
    )
    assert project.demo.code == 0, project.demo.stdout + project.demo.stderr
    return project


def run_of(host, number):
    return open_run(host.root / f"hardgate-demo/repository/.hardgate/runs/demo-{number}")


def test_it_prints_the_block_and_where_the_site_is(host):
    index = host.root.resolve() / "hardgate-demo/site/index.html"
    for words in ("regression_detected", "UNCONFIRMED → OFFICIAL", index.as_uri()):
        assert words in host.demo.stdout
    overview = index.read_text("utf-8")
    assert all(str(step.subject) in overview for step in STORY)


def test_each_commit_shows_what_it_says(host):
    _, mended, fix, accepted, skill, blocked = (run_of(host, n) for n in range(1, 7))
    assert {c.id for c in mended.cases() if c.change == "fixed"} == {"documents-02", "media-03"}
    assert [case.id for case in fix.cases() if case.guards_fix] == ["dated-in-future"]
    assert {reason.code for reason in accepted.report.accepted} == {"suite_weakened"}
    assert any(case.result.output.trace for case in skill.cases())
    assert {(reason.code, reason.case) for reason in blocked.report.reasons} == {
        ("regression_detected", "unlisted-subdomain")
    }


def test_its_labelled_runs_stand_side_by_side(host):
    page = (host.root / "hardgate-demo/site/compare.html").read_text("utf-8")
    runs = host.root / "hardgate-demo/repository/.hardgate/runs"
    failing = {}
    for manner in ("careful", "hasty", "borrowing"):
        assert f"{manner} agent" in page
        cases = open_run(runs / f"{manner}-agent").cases()
        failing[manner] = {case.id for case in cases if case.result.status != "pass"}
    assert failing == {
        "careful": {"parse_duration"},
        "hasty": {"parse_duration", "split_bill"},
        "borrowing": {"parse_duration", "display_width"},
    }


def test_a_trace_shows_a_result_an_error_and_the_call_that_failed_a_gate(host):
    run = open_run(host.root / "hardgate-demo/repository/.hardgate/runs/borrowing-agent")
    page = (host.root / "hardgate-demo/site" / change_page(run.report.id)).read_text("utf-8")
    assert "ModuleNotFoundError" in page
    assert "Money is a whole number" in page
    assert re.search(r"blamed(?:(?!</li>).)*pip install wcwidth", page, re.S)


def test_an_edited_expectation_is_no_fix(host):
    def told(number):
        run = run_of(host, number)
        page = host.root / "hardgate-demo/site" / change_page(run.report.id)
        return page.read_text("utf-8"), render_markdown(run.report, list(run.cases()))

    for account in told(4):
        assert "Changed as expected" in account
        assert "old code under the edited suite" in account
        assert not re.search(r"\bFixed\b|\d fixed", account)
    for account in told(2):
        assert "Fixed" in account
        assert "Changed as expected" not in account


def test_the_command_to_try_can_be_found(host):
    command = shlex.split(host.demo.stdout.splitlines()[-1].partition("&& ")[2])
    assert command[-1] == "check"
    assert shutil.which(command[0], path=user_environment()["PATH"])


def test_it_leaves_the_repository_and_the_job_around_it_alone(host):
    assert host.git("status", "--porcelain") == ""
    assert host.git("for-each-ref", "--format=%(objectname)") == host.head
    assert host.job_file.read_text() == ""
    assert "::error" not in host.demo.stdout


def test_the_last_good_commit_is_the_shipped_examples():
    for name, text in files_at(len(STORY) - 2).items():
        assert text == (REPOSITORY / "fixtures" / name).read_text("utf-8")


def test_a_folder_with_other_files_is_refused(project):
    mine = project.write("site/index.html", "mine")
    for out in (".", "site/index.html"):
        outcome = project.hardgate("demo", "--json", "--out", out)
        assert [error["code"] for error in outcome.errors] == ["unusable_out"]
    assert [path for path in project.root.rglob("*") if path.is_file()] == [mine]


def test_a_second_demo_replaces_its_own_files_and_keeps_edited_ones(project):
    said = []
    with claimed(project.root, said.append):
        project.write("repository/program.py", "old")
        project.write("site/index.html", "old")
    project.write("repository/program.py", "odd")
    project.write("notes.txt", "mine")

    with claimed(project.root, said.append):
        left = sorted(path.name for path in project.root.glob("[!.]*"))

    assert left == ["notes.txt", "repository-kept-1"]
    assert (project.root / "repository-kept-1/program.py").read_text() == "odd"
    assert len(said) == 1
    assert "repository-kept-1" in str(said[0])
