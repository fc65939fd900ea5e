import base64
import dataclasses
import gzip
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from msgspec.structs import replace

from hardgate.commands import publish as command
from hardgate.messages import Message, using_language
from hardgate.model import codec
from hardgate.model.changes import Edit
from hardgate.model.errors import InputError
from hardgate.model.observation import Observation
from hardgate.model.report import OnDemand, Report, SuiteReport
from hardgate.model.result import CaseReport, Result
from hardgate.model.revisions import Origin, Revision
from hardgate.store.branch import TreeEntry
from hardgate.store.history import Filed, latest_run, read_history, runs_of_commit
from hardgate.store.history_remote import BRANCH, fetch_history
from hardgate.store.publishing import Retention, choose_kept
from hardgate.store.runs import write_run
from support.repositories import add_origin, clone, repository_of, shallow_checkout, snapshot

MAIN = Origin(event="push", mainline=True)
PULL = Origin(event="pull_request", pull_request=7)
publish = partial(command.publish, remote=None, limits=Retention())


def commit_id(number):
    return f"{number:040x}"


def report_of(number, **fields):
    defaults = {"origin": MAIN, "candidate": Revision(commit=commit_id(number))}
    suites = (SuiteReport(name="套件", counts={"pass": 1}),)
    return Report(verdict="pass", id=f"run-{number:03}", suites=suites, **defaults | fields)


@pytest.fixture
def make_run(tmp_path):
    def make(number, output="答案", message=None, **fields):
        folder = tmp_path / "runs" / os.urandom(4).hex()
        folder.mkdir(parents=True)
        result = Result(status="pass", message=message, output=Observation(stdout=output))
        case = CaseReport(suite="套件", id="a", result=result)
        write_run(folder, report_of(number, **fields), [codec.dump_record(case)])
        return folder

    return make


@pytest.fixture
def origin(project):
    project.write("code", "x")
    project.commit()
    return add_origin(project)


def stored(project, **options):
    history = read_history(repository_of(project), **options)
    assert not history.problems
    return {int(run.report.id[4:]): run.has_cases for run in history.runs}


def test_a_run_is_published_once_and_read_back_whole(project, origin, make_run):
    job = shallow_checkout(origin, project.git("rev-parse", "HEAD"))
    job.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n").chmod(0o755)
    before, run = snapshot(job), make_run(1)
    assert publish(run, folder=job.root).added
    tip = origin.git("rev-parse", BRANCH)
    assert not publish(run, folder=job.root).added
    assert origin.git("rev-parse", BRANCH) == tip
    assert snapshot(job) == before

    reader = repository_of(clone(origin, "reader", "--depth=1", "--filter=blob:none"))
    assert runs_of_commit(reader, commit_id(1)) == []
    assert fetch_history(reader)
    origin.root.rename(origin.root.with_name("gone"))
    [found] = runs_of_commit(reader, commit_id(1))
    assert found.report == report_of(1)
    assert [case.result.output.stdout for case in found.cases()] == ["答案"]
    assert not fetch_history(reader)


def test_eight_publishers_at_once_lose_nothing(origin, make_run):
    jobs = [clone(origin, f"job-{number}", "--depth=1") for number in range(6)]
    jobs += jobs[:2]

    def publish_one(number):
        return publish(make_run(number), folder=jobs[number].root, limits=Retention(keep=4))

    with ThreadPoolExecutor(8) as pool:
        assert all(done.added for done in pool.map(publish_one, range(8)))
    assert stored(jobs[0], fetch=True) == {number: number >= 4 for number in range(8)}


def test_only_a_clean_whole_run_of_no_proposal_is_a_baseline(project, make_run):
    project.commit()
    same = Revision(commit=commit_id(1))
    for number, fields in enumerate(
        [
            {"candidate": same},
            {"candidate": same, "origin": Origin()},
            {"candidate": same, "origin": PULL},
            {"candidate": same, "origin": Origin(event="merge_group")},
            {"candidate": same, "partial": True},
            {"candidate": Revision(commit=commit_id(1), dirty=True), "origin": Origin()},
        ]
    ):
        assert publish(make_run(number, **fields), folder=project.root).remote is None
    repository = repository_of(project)
    found = runs_of_commit(repository, commit_id(1))
    assert [run.report.id for run in found] == ["run-001", "run-000"]
    assert latest_run(repository).report.id == "run-000"


def test_retention_bounds_all_that_the_branch_reaches(project, origin, make_run):
    limits = Retention(keep=50, max_bytes=100_000)
    for number in range(7):
        run = make_run(number, os.urandom(25_000).hex(), origin=PULL if number else MAIN)
        publish(run, folder=project.root, limits=limits)
    too_large = publish(make_run(7, os.urandom(200_000).hex()), folder=project.root, limits=limits)
    assert not too_large.has_cases
    assert stored(project) == {number: number in (0, 5, 6) for number in range(8)}
    assert int(origin.git("rev-list", "--objects", "--disk-usage", BRANCH)) < 105_000


def kept_of(reports, limits, summary=2_000, cases=1_000_000):
    filed = [Filed(report.id, TreeEntry("", summary), TreeEntry("", cases)) for report in reports]
    kept = choose_kept(filed, {report.id: report for report in reports}, limits)
    return sorted(int(folder[4:]) for folder in kept.whole), len(kept.summaries)


def test_five_hundred_large_runs_keep_their_summaries_within_the_limit():
    reports = [report_of(number) for number in range(500)]
    assert kept_of(reports, Retention(max_bytes=10_000_000)) == (list(range(491, 500)), 500)
    whole, summaries = kept_of(reports, Retention(max_bytes=10_000_000), summary=100_000)
    assert len(whole) >= 4
    assert len(whole) * 1_000_000 + summaries * 100_000 <= 10_000_000


def test_baselines_in_use_outlive_newer_runs():
    def on_main(number, day):
        return report_of(number, candidate=Revision(commit=commit_id(day), committed_at=str(day)))

    old_commit_again = on_main(4, day=2)
    proposal = report_of(5, origin=PULL, baseline=Revision(commit=commit_id(1)))
    reports = [on_main(1, 1), on_main(2, 2), on_main(3, 3), old_commit_again, proposal]
    assert kept_of(reports, Retention(keep=1)) == ([1, 3, 5], 5)


def test_each_suite_keeps_the_cases_that_its_page_shows():
    def ran(number, name, on_demand=(), **fields):
        listed = {case: OnDemand(status=status) for case, status in dict(on_demand).items()}
        suite = SuiteReport(name=name, selected=1, on_demand=listed)
        commit = Revision(commit=commit_id(number), committed_at=str(number))
        return replace(report_of(number, candidate=commit, **fields), suites=(suite,))

    removal = Edit(suite="gone", kind="suite", message="Removed.", weakening=True)
    reports = [
        ran(1, "rare"),
        ran(2, "rare"),
        ran(3, "gone"),
        ran(4, "daily", {"live": "fail"}),
        ran(5, "daily", {"live": "fail"}, partial=True),
        ran(6, "daily", {"live": None}, edits=(removal,)),
        ran(7, "daily", {"live": None}),
    ]
    assert kept_of(reports, Retention(keep=1))[0] == [2, 5, 7]
    assert kept_of(reports, Retention(keep=1, max_bytes=2_500_000))[0] == [5, 7]


def test_a_commit_that_main_dropped_does_not_crowd_out_the_baseline(project, make_run):
    commits = []
    for name in ("kept", "dropped"):
        project.write(name, name)
        project.commit(name)
        commits.append(repository_of(project).revision())
    kept, dropped = (dataclasses.replace(one, committed_at=str(n)) for n, one in enumerate(commits))
    publish(make_run(1, candidate=dropped), folder=project.root)
    project.git("update-ref", "HEAD", kept.commit)
    publish(make_run(2, candidate=kept), folder=project.root)
    publish(make_run(3, origin=PULL), folder=project.root, limits=Retention(keep=1))
    runs = read_history(repository_of(project)).runs
    assert [run.report.id for run in runs if run.has_cases] == ["run-002", "run-003"]


def test_a_published_run_can_be_told_in_either_language(project, origin, make_run):
    message = Message("store.no_reason")
    with using_language("zh"):
        folder = make_run(1, message=message, notes=(message,))
        assert publish(folder, folder=project.root).added
    assert not publish(folder, folder=project.root).added
    [run] = read_history(repository_of(project)).runs
    [case] = run.cases()
    for kept in (*run.report.notes, case.result.message):
        assert (kept.english, kept.render("zh")) == (message.english, message.render("zh"))
    assert origin.git("log", "--format=%s", BRANCH) == "Add run run-001"
    [summary] = clone(origin, "reader", f"--branch={BRANCH}").root.rglob("report.json.gz")
    assert message.english in gzip.decompress(summary.read_bytes()).decode()


def test_a_damaged_run_hides_no_other(project, origin, make_run):
    for number in range(4):
        publish(make_run(number), folder=project.root)
    editor = clone(origin, "editor", f"--branch={BRANCH}")
    folders = [f"runs/{commit_id(number)}/run-00{number}" for number in range(3)]
    editor.write(f"{folders[0]}/report.json.gz", b"\x1f\x8b cut")
    editor.write(f"{folders[1]}/report.json.gz", gzip.compress(b'{"format": 99}'))
    editor.write(f"{folders[2]}/cases.jsonl.gz", gzip.compress(b"{}\n")[:-6])
    editor.commit()
    editor.git("push", "-q")
    publish(make_run(4), folder=project.root)
    history = read_history(repository_of(project))
    assert [mistake.code for mistake in history.problems] == ["damaged_run", "future_format"]
    assert [run.report.id for run in history.runs] == ["run-002", "run-003", "run-004"]
    with pytest.raises(InputError, match="damaged"):
        list(history.runs[0].cases())


def test_what_cannot_be_published_says_why(project, origin, make_run):
    publish(make_run(1), folder=project.root)
    with pytest.raises(InputError, match="different run"):
        publish(make_run(1, label="other"), folder=project.root)
    with pytest.raises(InputError, match="Did you mean `origin`"):
        publish(make_run(2), folder=project.root, remote="orign")
    cut = make_run(2)
    (cut / "cases.jsonl").write_text("")
    with pytest.raises(InputError, match="0 of its 1 cases"):
        publish(cut, folder=project.root)
    origin.write("hooks/pre-receive", "#!/bin/sh\necho read-only >&2\nexit 1\n").chmod(0o755)
    with pytest.raises(InputError, match=r"read-only.*contents: write"):
        publish(make_run(2), folder=project.root)


def test_the_token_goes_once_to_the_github_server_alone(project, monkeypatch):
    seen = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers.get_all("Authorization"))
            self.send_error(403)

        def log_message(self, *arguments):
            pass

    def headers_sent(server_url):
        monkeypatch.setenv("GITHUB_SERVER_URL", server_url)
        [mistake] = read_history(repository_of(project), fetch=True).problems
        assert "s3cret" not in str(mistake)
        return seen[-1]

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        project.commit()
        project.git("remote", "add", "origin", f"{url}/team/app")
        monkeypatch.setenv("HARDGATE_TOKEN", "s3cret")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        encoded = base64.b64encode(b"x-access-token:s3cret").decode()
        assert headers_sent(url) == [f"basic {encoded}"]
        assert headers_sent("https://git.example.test") is None
        project.git("config", f"http.{url}/.extraheader", "AUTHORIZATION: basic persisted")
        assert headers_sent(url) == ["basic persisted"]
        server.shutdown()


@pytest.mark.parametrize("forbidden", [True, False])
def test_runs_are_added_where_force_pushes_are_forbidden(project, origin, make_run, forbidden):
    origin.git("config", "receive.denyNonFastForwards", str(forbidden))
    done = [project.hardgate("publish", make_run(n), "--keep=1") for n in (1, 2, 3)]
    assert [each.code for each in done] == [0, 0, 0]
    assert ["cannot be dropped" in each.stderr for each in done] == [False, forbidden, forbidden]
    assert origin.git("rev-list", "--count", BRANCH) == ("3" if forbidden else "1")
    runs = read_history(repository_of(project), fetch=True).runs
    assert [run.report.id for run in runs] == ["run-001", "run-002", "run-003"]
