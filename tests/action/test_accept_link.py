"""The comment's link: followed as a maintainer would, it makes the check pass."""

import html
import json
import re
import shutil
from urllib.parse import parse_qs, unquote, urlsplit

import cmarkgfm
import pytest
from msgspec.structs import replace

from hardgate.action.job import WorkflowJob
from hardgate.github.inputs import unchecked_inputs
from hardgate.messages import using_language
from hardgate.report.comment import Comment
from hardgate.report.comment_frame import Artifact, Context
from hardgate.store.records import new_records
from hardgate.store.runs import open_run
from support.github import API, TOKEN, GitHub
from support.in_process import QuickProject
from support.servers import Server
from support.steps import DEFAULTS

SERVER = "https://git.example.test"
BRANCH = "fix/(a)#1&b=100%+修"
ODD_ID = 'x") @someone <img src=x>\nreason: mine'
CONTEXT = Context(
    new_file_url=f"{SERVER}/o/r/new/fix", artifact=Artifact(f"{SERVER}/o/r", "9", "n")
)


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    project = QuickProject(tmp_path_factory.mktemp("link") / "project")
    cases = [{"id": name, "say": "PRIVATE-1", "expected": "PRIVATE-1"} for name in ("a", ODD_ID)]
    project.suite(cases=cases)
    project.commit()
    project.git("checkout", "-qb", BRANCH)
    project.suite(cases=[{"id": "a", "say": "PRIVATE-2", "expected": "PRIVATE-2"}])
    project.commit()
    project.folder = project.root.parent / "run"
    assert project.check("--out", project.folder).reasons == {"suite_weakened"}
    return project


def comment_on(folder, change=lambda report: report):
    run = open_run(folder)
    return Comment(change(run.report), list(run.cases()), CONTEXT).render(5, 60_000)


def followed(markdown):
    """The page, and the file that it would commit."""
    [address] = re.findall(r'href="([^"]*/new/[^"]*)"', cmarkgfm.markdown_to_html(markdown))
    url = urlsplit(html.unescape(address))
    query = {name: value for name, [value] in parse_qs(url.query).items()}
    return f"https://{url.netloc}{unquote(url.path)}", query["filename"], query["value"]


def typed_over(form, text):
    return (form[: form.rindex("\n  ") + 1] + text).replace("\n", "\r\n").encode()


def posted(project, arguments, event, payload):
    head = {"label": f"someone:{BRANCH}", "sha": "b" * 40, "repo": {"full_name": "someone/r"}}
    github = GitHub(pulls=[{"number": 7, "head": head}])
    file = project.root.parent / "event.json"
    file.write_text(json.dumps(payload(head)))
    with Server(github) as server:
        env = {
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(file),
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_SERVER_URL": SERVER,
            "GITHUB_API_URL": server.url + API,
            "GITHUB_STEP_SUMMARY": str(file.with_name("summary")),
            "HARDGATE_TOKEN": TOKEN,
        }
        assert project.hardgate("github", *arguments, env=env).code == 0
    [comment] = github.comments
    return comment["body"]


def test_the_link_blocks_with_its_placeholder_and_passes_with_a_reason(blocked, tmp_path):
    job = WorkflowJob.create(tmp_path, unchecked_inputs(DEFAULTS))
    shutil.copytree(blocked.folder, job.run)

    def payload(head):
        return {"pull_request": {"number": 7, "head": head | {"ref": BRANCH}}}

    page, file, form = followed(posted(blocked, ["report", job.folder], "pull_request", payload))
    assert page == f"{SERVER}/someone/r/new/{BRANCH}"
    assert "PRIVATE" not in form
    blocked.write(file, form.encode())
    blocked.commit()
    report = blocked.check("--out", tmp_path / "again").report
    assert (report["accepted"], report["notes"]) == ([], [])
    assert all("still the placeholder" in reason["lapsed"] for reason in report["reasons"])
    assert comment_on(tmp_path / "again").split("<details>")[0].count("still the placeholder") == 1
    blocked.write(file, typed_over(form, '  Agreed: "已同意" #12\n'))
    blocked.commit()
    passed = blocked.check("--out", tmp_path / "again")
    assert passed.code == 0
    assert {each["reason"] for each in passed.report["accepted"]} == {'Agreed: "已同意" #12'}
    assert "Accepted through the link offered on 2" in comment_on(tmp_path / "again")


def test_the_relay_links_to_the_fork_that_github_names(blocked, tmp_path):
    shutil.copytree(blocked.folder, tmp_path / "run")
    (tmp_path / "run/comment-key.txt").write_text("job")

    def payload(head):
        run = {"id": 1, "event": "pull_request", "head_branch": BRANCH, "head_sha": head["sha"]}
        return {"workflow_run": run | {"head_repository": head["repo"]}}

    body = posted(blocked, ["fork-comment", tmp_path / "run"], "workflow_run", payload)
    _, file, form = followed(comment_on(blocked.folder))
    assert followed(body) == (f"{SERVER}/someone/r/new/{BRANCH}", file, form)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_whatever_is_typed_over_the_last_line_is_the_reason(blocked, quick, language):
    with using_language(language):
        _, file, form = followed(comment_on(blocked.folder))
    for typed in ["  It's: {so}", "Unindented: yes", "#12 asked", "\u3000理由：“对”", "\tone\ntwo"]:
        quick.write(file, typed_over(form, typed))
        [record] = new_records(quick.root, None)
        assert (record.reason, record.void, len(record.items)) == (typed.strip(), None, 3)
    for untouched in (form.encode(), typed_over(form, '  "..."')):
        quick.write(file, untouched)
        [record] = new_records(quick.root, None)
        assert (record.void, record.items) == ("placeholder", ())


def test_a_record_too_long_for_a_link_is_written_from_the_artifact(blocked):
    def many(report):
        first = report.reasons[0]
        items = (replace(first.item, digest=f"{n:016}") for n in range(60))
        return replace(report, reasons=tuple(replace(first, item=item) for item in items))

    body = comment_on(blocked.folder, many)
    assert "/new/" not in body
    assert f'gh run download 9 --repo {SERVER}/o/r --name n --dir "$run"\nhardgate accept' in body
