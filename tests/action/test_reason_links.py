"""Reason codes link to the page in the copy of Hardgate that runs, or to nothing."""

import json
import re
import shutil

import cmarkgfm
import pytest
from msgspec.structs import replace

from hardgate.action.job import KEY_FILE, WorkflowJob
from hardgate.github.inputs import unchecked_inputs
from hardgate.github.own_files import own_file_url
from hardgate.report.comment import Comment
from hardgate.report.comment_frame import Context
from hardgate.store.runs import open_run
from support.github import API, TOKEN, GitHub
from support.in_process import QuickProject
from support.pages import anchors
from support.project import REPOSITORY, copy_parts
from support.servers import Server
from support.steps import DEFAULTS

PAGE = "docs/reference/reason-codes.md"
GITHUB = "https://github.com"


def runner(work, action, inside=""):
    """The variables of a step, with the manual where the runner would unpack the action."""
    copy_parts(["docs/reference"], work / action)
    return {
        "GITHUB_ACTION_PATH": f"{work}/{action}{inside}",
        "GITHUB_SERVER_URL": GITHUB,
        "GITHUB_REPOSITORY": "o/r",
        "RUNNER_TEMP": str(work / "_temp"),
        "HARDGATE_TOKEN": TOKEN,
    }


@pytest.mark.parametrize(
    ("action", "inside", "address"),
    [
        ("_actions/team/gate/v2", "", "team/gate/blob/v2"),
        ("_actions/team/gate/v2", "/fork-comment", "team/gate/blob/v2"),
        ("_actions/team/tools/fix/#1/hardgate", "", "team/tools/blob/fix/%231/hardgate"),
        ("cache/_actions/team/gate/v2", "", None),
    ],
)
def test_the_folder_of_a_downloaded_action_gives_its_address(tmp_path, action, inside, address):
    env = runner(tmp_path, action, inside)
    assert own_file_url(env, PAGE) == (address and f"{GITHUB}/{address}/{PAGE}")
    assert own_file_url(env, "docs/absent.md") is None


@pytest.mark.parametrize("is_there", [True, False])
def test_an_enterprise_server_must_have_the_repository(tmp_path, is_there):
    def api(request):
        return (200 if is_there and request.path == f"{API}/repos/team/gate" else 404), {}

    with Server(api) as server:
        env = runner(tmp_path, "_actions/team/gate/v2")
        env |= {"GITHUB_SERVER_URL": server.url, "GITHUB_API_URL": server.url + API}
        address = f"{server.url}/team/gate/blob/v2/{PAGE}"
        assert own_file_url(env, PAGE) == (address if is_there else None)


@pytest.mark.parametrize(("action", "path"), [("./", ""), ("./tools/gate", "tools/gate/")])
def test_a_local_action_is_linked_only_if_the_commit_has_it(quick, action, path):
    quick.write("a.txt", "a")
    quick.commit()
    env = runner(quick.root, action) | {"GITHUB_WORKSPACE": str(quick.root)}
    assert own_file_url(env | {"GITHUB_SHA": quick.git("rev-parse", "HEAD")}, PAGE) is None
    quick.commit()
    commit = quick.git("rev-parse", "HEAD")
    address = f"{GITHUB}/o/r/blob/{commit}/{path}{PAGE}"
    assert own_file_url(env | {"GITHUB_SHA": commit}, PAGE) == address


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    project = QuickProject(tmp_path_factory.mktemp("codes") / "project")
    # Its id is a code too, and must not become a link.
    case = {"id": "cases_failed", "say": "no", "expected": "yes"}
    project.suite(cases=[case], requires={"min_cases": 2})
    project.folder = project.root.parent / "run"
    assert project.run("--out", project.folder).reasons == {"cases_failed", "needs_scenarios"}
    return project


def links_in(markdown):
    html = cmarkgfm.markdown_to_html(markdown)
    return re.findall(r'href="([^"#]*reason-codes[^"#]*)#(\w+)">([^<]*)<', html)


@pytest.mark.parametrize(("step", "language"), [("report", "en"), ("fork-comment", "zh")])
def test_the_comment_and_the_summary_link_each_code(blocked, tmp_path, step, language):
    job = WorkflowJob.create(tmp_path, unchecked_inputs(DEFAULTS))
    shutil.copytree(blocked.folder, job.run)
    (job.run / KEY_FILE).write_text("key")
    head = {"label": "someone:fix", "sha": "b" * 40, "repo": {"full_name": "someone/r"}}
    run = {"id": 9, "event": "pull_request", "head_sha": head["sha"], "head_branch": "fix"}
    event = {
        "pull_request": {"number": 7, "head": head},
        "workflow_run": run | {"head_repository": head["repo"]},
    }
    (tmp_path / "event.json").write_text(json.dumps(event))
    github, is_fork = GitHub(pulls=[{"number": 7, "head": head}]), step == "fork-comment"
    with Server(github) as server:
        env = runner(tmp_path, "_actions/team/gate/v2", "/fork-comment" * is_fork) | {
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITHUB_API_URL": server.url + API,
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
            "HARDGATE_LANGUAGE": language,
        }
        done = blocked.hardgate("github", step, job.run if is_fork else job.folder, env=env)
    assert done.code == 0, done
    [body] = (comment["body"] for comment in github.comments)
    page = PAGE.replace(".md", ".zh.md") if language == "zh" else PAGE
    addresses, headings, labels = zip(*links_in(body), strict=True)
    assert set(addresses) == {f"{GITHUB}/team/gate/blob/v2/{page}"}
    # Beside each cause, in the headline, and in each section's title.
    assert headings == ("cases_failed", "needs_scenarios") * 3
    assert labels[2:] == headings[2:]
    assert set(headings) <= anchors((REPOSITORY / page).read_text("utf-8"))
    assert "hardgate explain" not in body
    assert is_fork or links_in((tmp_path / "summary").read_text()) == links_in(body)


def test_without_an_address_the_comment_names_the_command(blocked):
    run = open_run(blocked.folder)
    body = Comment(run.report, list(run.cases()), Context()).render(5, 60_000)
    assert (links_in(body), "`hardgate explain cases_failed`" in body) == ([], True)


def test_an_accepted_reason_is_linked_and_links_count_towards_the_limit(blocked):
    run = open_run(blocked.folder)
    failed, lacking = run.report.reasons
    many = tuple(replace(failed, case=f"c{n}", record="r.yml", reason="Why") for n in range(200))
    report = replace(run.report, reasons=(lacking,), accepted=many)
    context = Context(codes_url=f"{GITHUB}/team/gate/blob/{'a' * 40}/{PAGE}")
    body = Comment(report, list(run.cases()), context).render(200, 8000)
    assert len(body.encode()) <= 8000
    assert (context.codes_url, "cases_failed", "cases_failed") in links_in(body)
