"""A disk that is full or cannot be written."""

import pytest

from support.confined import after_shell, on_a_mount


@pytest.fixture
def passing(quick):
    """It prints 200 KB in all."""
    cases = [{"id": str(number), "checks": [{"contains": "0"}]} for number in range(10)]
    quick.suite(target={"command": ["printf", "%020000d", "0"]}, cases=cases)
    return quick


@pytest.mark.parametrize("size", ["64k", "320k"], ids=["in mid-run", "at the report"])
def test_a_full_disk_leaves_no_report_and_the_run_can_be_finished(passing, size):
    arguments = ("run", "--json", "--out", "disk/run")
    outcome = on_a_mount(passing, "disk", f"size={size}", *arguments, then="cp -r disk/run moved")
    (error,) = outcome.errors
    assert "No space left" in error["message"]
    left = {path.name for path in (passing.root / "moved").iterdir()}
    assert left == {".gitignore", "unfinished.jsonl"}
    assert passing.run("--resume", "moved").suite["counts"]["pass"] == 10


def test_a_limit_on_file_size(passing):
    outcome = after_shell(passing, "ulimit -f 100", "run", "--json", "--out", "out")
    assert "too large" in outcome.errors[0]["message"]
    assert not (passing.root / "out/report.json").exists()


@pytest.mark.parametrize("out", ["disk", "disk/run"])
def test_a_folder_that_cannot_be_written_is_refused_before_any_call(quick, out):
    quick.suite(target={"command": ["touch", "called"]}, cases=[{"id": "a", "expected": ""}])
    (error,) = on_a_mount(quick, "disk", "ro", "run", "--json", "--out", out).errors
    assert (error["code"], error["file"]) == ("unwritable", str(quick.root / out))
    assert not (quick.root / "called").exists()


def test_an_out_that_is_a_file_or_holds_the_users_own_is_left_alone(passing):
    mine = passing.write("notes/report.md", "mine")
    assert passing.run("--out", "notes").errors[0]["code"] == "not_a_run"
    assert passing.run("--out", "notes/report.md").errors[0]["code"] == "unwritable"
    assert mine.read_text() == "mine"


def test_a_baseline_that_finds_no_room_is_no_pass(passing, monkeypatch):
    passing.write("large", b"x" * 1_000_000)
    passing.commit()
    passing.write("large", b"")
    passing.commit()
    monkeypatch.setenv("TMPDIR", str(passing.root / "disk"))
    outcome = on_a_mount(passing, "disk", "size=200k", "check", "--json")
    assert outcome.reasons == {"not_comparable"}


def test_a_report_that_cannot_be_printed_is_no_pass(passing):
    outcome = after_shell(passing, "ulimit -f 0; exec > printed", "--version")
    assert outcome.code == 2
    assert "too large" in outcome.stderr
