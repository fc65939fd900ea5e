"""`accept --from`: a record from a stored run, with nothing run again."""

import json
import re
import shlex
import shutil
import time

import pytest
import yaml

from hardgate.model import codec
from hardgate.redaction.redact import Redaction, redact
from hardgate.store.runs import open_run
from support.in_process import QuickProject
from support.project import REPOSITORY

RELEASED_RUN = REPOSITORY / "tests/contract/stored/format-1/run"


def state(project, cases, **keys):
    target = {"command": ["sh", "-c", 'echo >> "$CALLS"; echo ok']}
    target["env"] = {"CALLS": str(project.root.parent / "calls")}
    cases = [{"id": name, "expected": "ok"} for name in cases]
    project.suite(target=target, cases=cases, never_print=["hunter2"], **keys)


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    project = QuickProject(tmp_path_factory.mktemp("blocked") / "project")
    state(project, "abc")
    project.commit()
    project.git("checkout", "-qb", "change")
    state(project, "ab")
    project.commit()
    project.printed = project.hardgate("check").stdout
    [project.folder] = project.root.glob(".hardgate/runs/2*")
    return project


@pytest.fixture
def change(blocked):
    yield blocked
    shutil.rmtree(blocked.root / ".hardgate/changes", ignore_errors=True)


def accept(project, source, *more, reason="Meant.", env=None):
    return project.hardgate(
        "accept", "--json", "--from", source, "--reason", reason, *more, env=env
    )


def written(project, done):
    assert done.code == 0, done.stdout
    return yaml.safe_load((project.root / done.report["record"]).read_bytes())


def test_the_printed_command_accepts_once_it_has_a_reason_and_calls_nothing(change):
    [command] = re.findall(r"hardgate (accept.*)", change.printed)
    calls = (change.root.parent / "calls").read_text()
    as_printed = change.hardgate(*shlex.split(command))
    assert (as_printed.code, "placeholder" in as_printed.stderr) == (2, True)
    assert change.hardgate(*shlex.split(command.replace("...", "Not hunter2."))).code == 0
    assert (change.root.parent / "calls").read_text() == calls
    assert "hunter2" not in change.stored_text()
    checked = change.hardgate("check", "--out", "../passed")
    assert checked.code == 0
    assert re.search(rf"Accepted by Test on {time.gmtime().tm_year}-\d\d-\d\d\.", checked.stdout)


def test_a_run_is_found_however_it_is_named(change, tmp_path):
    shutil.copytree(change.folder, tmp_path / "downloads/hardgate-run-job")
    archive = shutil.make_archive(tmp_path / "artifact", "zip", change.folder)
    names = [change.folder.name, change.folder / "report.json", tmp_path / "downloads", archive]
    for name in names:
        record = written(change, accept(change, name, env={"GITHUB_ACTOR": "octocat"}))
        assert [item["what"] for item in record["items"]] == ["The case `c` was removed."]
        assert record["author"] == "octocat"
    shutil.copytree(change.folder, tmp_path / "downloads/hardgate-run-other")
    assert "several runs" in accept(change, tmp_path / "downloads").errors[0]["message"]


def test_shards_are_accepted_from_once_all_are_joined(change, tmp_path):
    for n in "12":
        printed = change.hardgate("check", "--shard", f"{n}/2", "--out", tmp_path / n).stdout
        assert "--from" not in printed
    assert "one shard" in accept(change, tmp_path / "1").errors[0]["message"]
    change.hardgate("join", tmp_path / "1", "--out", tmp_path / "half")
    assert "did not finish" in accept(change, tmp_path / "half").errors[0]["message"]
    change.hardgate("join", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "whole")
    assert len(written(change, accept(change, tmp_path / "whole"))["items"]) == 1


def test_what_cannot_be_accepted_from_is_refused(change, tmp_path):
    change.run("--out", tmp_path / "alone")
    published = redact(open_run(change.folder).report, Redaction(keep="results"))
    (tmp_path / "copy.json").write_bytes(codec.dump(published))
    for words, said in [
        ([tmp_path / "alone"], "made by `hardgate run`"),
        ([tmp_path / "copy.json"], "results-only copy"),
        (["nowhere"], "not a finished run"),
        (["a.eval.yml"], "not a finished run"),
        ([change.folder, "--base", "main", "--no-setup"], "`--no-setup` and `--base` have no"),
    ]:
        assert said in accept(change, *words).errors[0]["message"]
    assert not (change.root / ".hardgate/changes").exists()


def test_an_override_of_the_removed_case_is_refused_as_by_a_new_check(change):
    recorded = {"command": ["false"], "file": "results.xml"}
    change.suite(target={"recorded": recorded}, overrides={"c": {"gate": True}})
    try:
        assert "still names `c`" in accept(change, change.folder).errors[0]["message"]
    finally:
        state(change, "ab")


def test_a_run_of_the_release_is_accepted_from(quick):
    report = json.loads((RELEASED_RUN / "report.json").read_bytes())
    edits = [reason | {"record": None} for reason in report["accepted"]]
    report |= {"reasons": report["reasons"] + edits, "accepted": [], "records": []}
    done = accept(quick, quick.write("run/report.json", json.dumps(report).encode()))
    assert (done.code, done.reasons) == (1, {"regression_detected"})
    assert "not the one checked out" in done.stderr
    record = yaml.safe_load((quick.root / done.report["record"]).read_bytes())
    assert record["items"] == [reason["item"] for reason in edits]
