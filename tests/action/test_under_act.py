"""The workflows that `hardgate init` writes, run by act with the real action.yml."""

import json
import re
import shutil

from support.act import ACTION, with_inputs

PROGRAM = "evals/starter_program.py"
SUITE = "evals/starter.eval.yml"
PAGES = {
    "build_type": "legacy",
    "source": {"branch": "gh-pages", "path": "/"},
    "html_url": "https://o.pages.test/r/",
}


def start(hosted, *options):
    assert hosted.project.hardgate("init", "--action", ACTION, *options).code == 0
    hosted.project.commit("Add Hardgate")
    return hosted.workflow()


def change(project, file, old, new):
    text = (project.root / file).read_text()
    assert old in text
    project.git("checkout", "-q", "-B", "change")
    project.write(file, text.replace(old, new))
    project.commit()


def test_a_push_then_a_blocked_pull_request_then_its_fix(hosted, project):
    workflow = start(hosted)
    hosted.github.pages = PAGES
    pushed = hosted.push(workflow)
    assert (pushed.code, pushed.messages("warning"), hosted.github.comments) == (0, [], [])
    assert "Hardgate: pass" in pushed.summary
    assert hosted.github.pages_builds == 1

    change(project, PROGRAM, '"stolen", ', "")
    blocked = hosted.pull_request(with_inputs(workflow, pages="branch", **{"retention-days": 3}))
    assert (blocked.code, blocked.messages("warning")) == (1, [])
    assert hosted.outputs()["verdict"] == "block"
    assert json.loads(hosted.outputs()["reasons"]) == ["regression_detected"]
    report = hosted.uploaded_report()
    assert report["baseline"]["commit"] == project.git("rev-parse", "main")
    assert report["suites"][0]["baseline"]["state"] == "reused"
    (annotation,) = blocked.commands("error")
    assert annotation["kvPairs"]["file"] == SUITE
    assert "fraud → billing" in annotation["arg"]
    (comment,) = hosted.github.comments
    assert "Hardgate: block" in comment["body"]
    assert "hard gate `stolen-card` passed on main and fails here" in comment["body"]
    assert "Installed Hardgate's packages (site) with uv" in blocked.log
    assert "openai" not in blocked.log
    assert blocked.log.count("for 3 days.") == 2
    page = comment["body"].split("[See the diff](https://o.pages.test/r/")[1].split(")")[0]
    shown = hosted.origin.git("show", f"gh-pages:{page}")
    assert "stolen-card" in shown
    assert "<h1>Sort tickets anew</h1>" in shown
    assert list(hosted.artifacts.glob("hardgate-site-*/index.html"))
    traces = (hosted.artifacts / "traces").read_text()
    assert traces.splitlines()[-1] == "ModuleNotFoundError: No module named 'hardgate'"
    assert traces.startswith("Traceback"), "the checkout, its branches and PATH are as they were"

    change(project, PROGRAM, '"被盗"', '"stolen", "被盗"')
    fixed = hosted.pull_request(with_inputs(workflow, site=False, language="zh"))
    assert fixed.code == 0
    (comment,) = hosted.github.comments
    assert ("✅" in comment["body"], "[工作流运行]" in comment["body"]) == (True, True)
    assert "[工作流运行]" in fixed.summary
    for line in ("已用 uv 安装", "已更新评论。", "Hardgate：通过。"):
        assert line in fixed.log


def test_a_fork_is_judged_without_writing_and_its_comment_is_relayed(hosted, project):
    workflow = start(hosted, "--fork-comments")
    hosted.github.read_only = True
    change(project, PROGRAM, '"fraud":', '"@everyone ##[error]forged\\n::error::forged <img>":')
    forked = hosted.pull_request(workflow, source="someone/r")
    assert forked.code == 1
    (warning,) = forked.messages("warning")
    assert "A fork's token is read-only" in warning
    assert "regression_detected" in forked.summary
    assert len(forked.commands("error")) == 1, "the output's own command was obeyed"
    assert hosted.uploaded_report()["suites"][0]["baseline"]["state"] == "ran"
    assert hosted.origin.git("branch", "--format=%(refname:short)") == "main"

    head = project.git("rev-parse", "HEAD")
    source = {"full_name": "someone/r"}
    hosted.github.read_only = False
    hosted.github.pulls = [
        {"number": 7, "head": {"label": "someone:change", "sha": head, "repo": source}}
    ]
    run = {"id": 1, "event": "pull_request", "conclusion": "failure", "head_branch": "change"}
    event = {"workflow_run": run | {"head_sha": head, "head_repository": source}}
    relay = hosted.workflow("hardgate-fork-comment.yml")
    assert hosted.start("workflow_run", event, "refs/heads/main", relay).code == 0
    (comment,) = hosted.github.comments
    assert "Hardgate: block" in comment["body"]
    assert re.search("`[^` ]*@everyone`", comment["body"])


def test_shards_are_joined_and_a_lost_one_blocks(hosted, project):
    workflow = with_inputs(start(hosted, "--shards", "2"), join=True, pages="artifact")
    hosted.private = True
    change(project, PROGRAM, '"refund"', '"refund", "receipt"')
    joined = hosted.pull_request(workflow)
    assert joined.code == 0
    assert hosted.uploaded_report()["suites"][0]["counts"]["pass"] == 4
    assert len(hosted.github.comments) == 1
    assert joined.log.count("packages (site)") == 1, "a shard builds no site"
    (warning,) = joined.messages("warning")
    assert "pages-if-private" in warning
    assert not (hosted.artifacts / "github-pages").exists()

    (second,) = hosted.artifacts.glob("hardgate-shard-*-2-of-2")
    shutil.rmtree(second)
    workflow["jobs"]["shard"] = {"runs-on": "ubuntu-latest", "steps": [{"run": "exit 1"}]}
    workflow["jobs"]["hardgate"]["steps"][1]["with"]["pages-if-private"] = True
    hosted.pull_request(workflow)
    assert hosted.outputs()["verdict"] == "block"
    assert "needs_trials" in hosted.outputs()["reasons"]
    assert hosted.outputs()["pages-artifact"] == "github-pages"
    assert (hosted.artifacts / "github-pages/index.html").is_file()


def test_a_suite_that_cannot_be_read_fails_the_job_and_says_why(hosted, project):
    workflow = with_inputs(start(hosted))
    change(project, SUITE, "thresholds:", "tresholds:")
    failed = hosted.pull_request(workflow)
    assert failed.code == 1
    assert hosted.outputs()["verdict"] == "error"
    (annotation,) = failed.commands("error")
    assert annotation["kvPairs"]["file"] == SUITE
    for told in (annotation["arg"], failed.summary, hosted.github.comments[0]["body"]):
        assert "Did you mean `thresholds`?" in told


def test_pull_request_target_is_refused(hosted, project):
    workflow = with_inputs(start(hosted)) | {"on": ["pull_request_target"]}
    change(project, PROGRAM, '"refund"', '"refund", "receipt"')
    refused = hosted.pull_request(workflow, name="pull_request_target")
    assert refused.code == 1
    assert hosted.outputs()["verdict"] == "error"
    assert "Trigger the workflow with `pull_request`." in refused.messages("error")[0]
