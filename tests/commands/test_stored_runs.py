"""What `compare` and `join` write from runs that are already stored."""

import json

import pytest

import hardgate
from hardgate.messages import using_language
from hardgate.store.runs import open_run
from support.in_process import QuickProject


@pytest.fixture
def quick(tmp_path):
    project = QuickProject(tmp_path)
    project.suite(cases=[{"id": n, "say": "x", "expected": "y", "depth": 7.25} for n in "ab"])
    return project


def strictly(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.mark.parametrize("command", ["compare", "join"])
def test_a_stored_nan_does_not_reach_the_json(quick, command):
    for name, part in (("one", "1/2"), ("two", "2/2")):
        quick.hardgate("run", "--out", name, *["--shard", part] * (command == "join"))
        lines = quick.root / name / "cases.jsonl"
        assert '"depth":7.25' in lines.read_text()
        lines.write_text(lines.read_text().replace('"depth":7.25', '"depth":NaN'))
    done = quick.hardgate(command, "one", "two", "--out", "both", "--json")
    assert len(strictly(done.stdout)["suites"][0]["cases"]) == 2
    assert all(map(strictly, (quick.root / "both/cases.jsonl").read_text().splitlines()))


def test_a_joined_run_can_be_shown_in_the_other_language(quick):
    quick.suite(target={"command": ["sh", "-c", "kill -9 $$"]}, cases=[{"expected": "a"}])
    quick.hardgate("run", "--shard", "1/2", "--out", "one")
    quick.hardgate("join", "one", "--out", "both")
    run = open_run(quick.root / "both")
    [case] = run.cases()
    with using_language("zh"):
        assert "缺少分片 2/2。" in [str(reason.message) for reason in run.report.reasons]
        assert not str(case.result.unmet[0].message).isascii()


def test_the_api_follows_the_variable(quick, monkeypatch):
    quick.hardgate("run", "--out", "one")
    quick.hardgate("run", "--out", "two", "--case", "a")
    monkeypatch.chdir(quick.root)
    monkeypatch.setenv("HARDGATE_LANGUAGE", "zh")
    reasons = hardgate.compare("one", "two")["reasons"]
    assert "候选版本缺少基线中的 1 个用例。" in [reason["message"] for reason in reasons]
