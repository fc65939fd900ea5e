"""Signals in mid-run, `--resume`, and runs that meet each other."""

import json
import signal

import pytest

from hardgate.model.version import VERSION
from support.confined import end_all, is_alive, outcome_of, started, wait_until

# With the file `hold-SIDE`, the third case starts a child and a daemon, and waits.
TARGET = """
    echo "$(cat side) $1" >> "$STATE/calls"
    if [ "$1" = c ] && [ -e "$STATE/hold-$(cat side)" ]; then
        sleep 600 & child=$!
        python -c "import os; os.setsid(); print(os.getpid(), flush=True); \\
            os.execlp('sleep', 'sleep', '600')" > "$STATE/daemon" &
        until [ -s "$STATE/daemon" ]; do sleep 0.01; done
        echo $$ $child $(cat "$STATE/daemon") > "$STATE/new" && mv "$STATE/new" "$STATE/pids"
        wait $child
    fi
    echo ok
"""


class Scene:
    def __init__(self, project, state):
        self.project, self.state = project, state
        self.env = {"TMPDIR": str(state / "tmp")}
        (state / "tmp").mkdir(parents=True)
        target = {"command": ["sh", "t.sh", "{{ id }}"], "env": {"STATE": str(state)}, "jobs": 1}
        cases = [{"id": name, "expected": "ok"} for name in "abcd"]
        project.suite(target=target, vars={"x": 0}, cases=cases)
        project.write("t.sh", TARGET)
        project.write("side", "old")
        project.commit()
        project.write("side", "new")
        project.commit()

    @property
    def calls(self):
        return (self.state / "calls").read_text().splitlines()

    @property
    def pids(self):
        path = self.state / "pids"
        return [int(word) for word in path.read_text().split()] if path.exists() else []

    def held(self, side, *arguments):
        (self.state / f"hold-{side}").touch()
        return started(self.project, *arguments, "--json", "--out", "out", env=self.env)

    def release(self):
        for path in self.state.glob("hold-*"):
            path.unlink()

    def interrupted(self, number, side="new", command="run"):
        with self.held(side, command) as process:
            wait_until(lambda: self.pids)
            process.send_signal(number)
            outcome = outcome_of(process)
        self.release()
        return outcome


@pytest.fixture
def scene(quick, tmp_path):
    made = Scene(quick, tmp_path / "state")
    yield made
    end_all(made.pids)


@pytest.mark.parametrize(
    ("number", "side"),
    [
        (signal.SIGINT, "new"),
        (signal.SIGTERM, "old"),
        (signal.SIGHUP, "new"),
        (signal.SIGKILL, "new"),
        (signal.SIGKILL, "old"),
    ],
)
def test_an_interrupted_check_never_passes_and_is_finished_without_repeats(scene, number, side):
    project, out = scene.project, scene.project.root / "out"
    assert project.run("--out", "out").code == 0
    (scene.state / "calls").unlink()

    outcome = scene.interrupted(number, side, "check")
    if number == signal.SIGKILL:
        assert {path.name for path in out.iterdir()} == {".gitignore", "unfinished.jsonl"}
        assert project.hardgate("publish", "out").code == 2
    else:
        assert outcome.code == 128 + number
        for report in (outcome.report, json.loads((out / "report.json").read_bytes())):
            assert (report["verdict"], report["partial"]) == ("block", True)
            assert "needs_trials" in {reason["code"] for reason in report["reasons"]}
        assert "<error" in (junit := (out / "junit.xml").read_text()) or "<failure" in junit
        wait_until(lambda: not any(map(is_alive, scene.pids)))
        assert not list((scene.state / "tmp").iterdir())
    assert not project.git("status", "--porcelain")
    assert len(project.git("worktree", "list").splitlines()) == 1

    resumed = project.check("--resume", "out")
    assert (resumed.code, resumed.report["partial"]) == (0, False)
    assert [case["change"] for case in resumed.cases.values()] == ["same"] * 4
    once = [f"{tree} {case}" for tree in ("new", "old") for case in "abcd"]
    assert sorted(scene.calls) == sorted([*once, f"{side} c"])
    assert project.check("--resume", "out").errors[0]["code"] == "nothing_to_resume"


def test_only_the_same_code_goes_on(scene):
    project = scene.project
    scene.interrupted(signal.SIGINT)

    def refusal(*arguments):
        (error,) = project.run("--resume", "out", *arguments).errors
        assert error["code"] == "changed_since"
        return error["message"]

    assert "--var" in refusal("--var", "x=1")
    project.write("side", "edited")
    assert "uncommitted edits" in refusal()
    project.commit()
    assert "a different commit" in refusal()
    project.git("reset", "-q", "--hard", "HEAD~")
    journal = project.root / "out/unfinished.jsonl"
    written = journal.read_text()
    journal.write_text(written.replace(f'"{VERSION}"', '"0.0.1"', 1))
    assert "a different version of Hardgate" in refusal()
    journal.write_text(written)
    assert project.run("--resume", "out").code == 0


def test_a_script_that_git_does_not_track_must_be_the_same_too(scene):
    project = scene.project
    project.git("rm", "-q", "--cached", "t.sh")
    project.git("commit", "-q", "-m", "Untrack")
    scene.interrupted(signal.SIGINT)
    project.write("t.sh", "case $1 in a | b) exit 1 ;; esac; echo ok")
    assert project.run("--resume", "out").errors[0]["code"] == "changed_since"


def test_a_journal_that_was_cut_or_zeroed_loses_only_that_part(scene):
    scene.interrupted(signal.SIGTERM)
    journal = scene.project.root / "out/unfinished.jsonl"
    header, _, first, second, _ = journal.read_bytes().splitlines(keepends=True)
    for rest in (second[:-1], second[:40], b"7\t{}\n", bytes(99) + b"\n", b'["a","b","c"]\t[]\n'):
        journal.write_bytes(header + first + rest)
        (scene.state / "calls").unlink()
        assert scene.project.run("--resume", "out").code == 0
        assert scene.calls == ["new b", "new c", "new d"]
    for broken in (b"", header[:50], b"{}\n", header.replace(b'"state":', b'"state":1,"x":')):
        journal.write_bytes(broken)
        assert scene.project.run("--resume", "out").errors[0]["code"] != "internal"


def test_two_runs_share_a_checkout_but_not_a_folder(scene):
    project = scene.project
    with scene.held("new", "check") as first:
        wait_until(lambda: scene.pids)
        scene.release()
        assert project.check("--out", "out").errors[0]["code"] == "busy"
        assert project.check("--resume", "out").errors[0]["code"] == "busy"
        assert project.check().code == 0
        assert all(map(is_alive, scene.pids)), "one run ended the other's processes"
        end_all(scene.pids[1:2])
        outcome = outcome_of(first)
    assert (outcome.code, outcome.suite["counts"]["pass"]) == (0, 4)
