"""Shards and resumed runs are put together only where code and environment were the same."""

import hashlib
import json
import shutil

import pytest

from hardgate.clients.settings import comparable
from support.in_process import QuickProject

# It leaves a log and a cache, and case `b` sends the signal in $STOP, once.
APP = """
    echo "$1" >> calls
    mkdir -p cache && echo "$$" > "cache/$1.json"
    if [ "$1" = b ] && [ -s "$STOP" ]; then
        signal=$(cat "$STOP"); rm "$STOP"; kill "-$signal" "$PPID"; exec sleep 1
    fi
    echo ok
"""
PASS_ENV = ["STOP", "MODEL", "APP_*", "API_KEY", "GITHUB_*", "PATH", "PYTHONPATH"]


def start(project, *, git=True, **target):
    target = {"command": ["sh", "app.sh", "{{ id }}"], "jobs": 1, "pass_env": PASS_ENV, **target}
    project.suite(target=target, cases=[{"id": name, "expected": "ok"} for name in "abc"])
    project.write("app.sh", APP)
    project.write("prompt.txt", "one")
    project.write(".gitignore", ".env\nlocal.json\n")
    if git:
        project.commit()
    project.write("notes/draft.bin", b"\0one")
    project.write(".env", "MODEL=small\nAPI_KEY=first\n")


def joined(project, between=lambda: None, first=None, second=None):
    assert project.run("--shard", "1/2", "--out", "s1", env=first).code == 0
    between()
    assert project.run("--shard", "2/2", "--out", "s2", env=second).code == 0
    return project.hardgate("join", "s1", "s2", "--json")


def resumed(project, between=lambda: None, first=None, second=None, signal="INT"):
    stop = {"STOP": str(project.write("../stop", signal))}
    if signal == "KILL":
        stopped = super(QuickProject, project).hardgate("run", "--out", "o", env=stop)
    else:
        stopped = project.run("--out", "o", env=stop | (first or {}))
    assert stopped.code not in (0, 1, 2)
    between()
    return project.run("--resume", "o", env=stop | (second or {}))


def killed(project, between=lambda: None):
    return resumed(project, between, signal="KILL")


EDITS = {
    "prompt.txt": lambda project: project.write("prompt.txt", "two"),
    "notes/draft.bin": lambda project: project.write("notes/draft.bin", b"\0two"),
    "override.json": lambda project: project.write("override.json", "{}"),
    "app.sh": lambda project: (project.root / "app.sh").chmod(0o755),
    "draft.bin": lambda project: shutil.rmtree(project.root / "notes"),
    ".env": lambda project: project.write(".env", "MODEL=large\nAPI_KEY=first\n"),
}


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize("parts", [joined, resumed])
@pytest.mark.parametrize("name", EDITS)
def test_any_other_file_is_refused_by_name(quick, monkeypatch, name, parts, git):
    monkeypatch.delenv("CI", raising=False)
    start(quick, git=git)
    (error,) = parts(quick, lambda: EDITS[name](quick)).errors
    assert name in error["message"]
    assert "calls" not in error["message"]


def test_after_a_kill_outputs_are_told_from_edits(quick):
    start(quick)
    (error,) = killed(quick, lambda: quick.write("override.json", "{}")).errors
    assert "(override.json)" in error["message"]
    (quick.root / "override.json").unlink()
    assert quick.run("--resume", "o", env={"STOP": str(quick.root / "../stop")}).code == 0
    assert (quick.root / "calls").read_text().split() == [*"abbc"]


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize("parts", [joined, resumed])
def test_what_the_run_wrote_and_what_differs_between_jobs_stop_nothing(quick, parts, git):
    quick.write("calls", "")
    quick.write("built.js", "")
    start(quick, git=git, setup=["sh", "-c", "echo $$ | tee built.js > stamp-$$"])
    quick.write("s1/mine.txt", "So the folder gets no .gitignore.")

    def between():
        quick.write(".env", "MODEL=small\nAPI_KEY=second\n")
        quick.write("prompt.txt", "one")
        quick.write("node_modules/left/index.js", "")

    first, second = (
        {"API_KEY": f"key-{n}", "GITHUB_JOB": n, "APP_DB": f"pg://me:word{n}@db", "OTHER": n}
        for n in "12"
    )
    outcome = parts(quick, between, first, second)
    assert (outcome.code, outcome.report["partial"]) == (0, False)
    assert outcome.report["fingerprint"] is None


@pytest.mark.parametrize("parts", [joined, resumed])
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("MODEL", "small", "large"),
        ("APP_MAX_TOKENS", "1000", "2000"),
        ("API_KEY", "", "a-key"),
        ("TZ", "UTC", "Asia/Tokyo"),
    ],
)
def test_another_value_of_a_variable_is_refused_by_name(quick, parts, name, before, after):
    start(quick)
    (error,) = parts(quick, first={name: before}, second={name: after}).errors
    assert f"({name})" in error["message"]


def test_shards_of_two_checkouts_join(quick, tmp_path):
    start(quick)
    other = QuickProject(shutil.copytree(quick.root, tmp_path / "other"))
    for number, project in enumerate((quick, other), 1):
        env = {"PYTHONPATH": str(project.root / "src")}
        project.run("--shard", f"{number}/2", "--out", f"../shards/{number}", env=env)
    assert quick.hardgate("join", "../shards").code == 0


def test_a_value_is_the_same_whatever_home_it_lies_in(quick):
    start(quick)
    first, second = ({"APP_DATA": "/home/ada/data", "HOME": h} for h in ("/home/ada", "/home/bo"))
    assert joined(quick, first=first, second=second).code == 0


def test_the_address_of_a_model_counts_unasked(quick):
    start(quick)
    judge = {"provider": "openai", "name": "m"}
    quick.suite(cases=[{"id": n, "say": "x", "expected": "x"} for n in "ab"], judge=judge)
    first, second = ({"OPENAI_BASE_URL": f"http://127.0.0.1:9/{path}"} for path in "ab")
    (error,) = joined(quick, first=first, second=second).errors
    assert "(OPENAI_BASE_URL)" in error["message"]


def test_an_edit_in_a_submodule_counts(quick):
    inner = QuickProject(quick.root / "lib")
    inner.write("data.txt", "one")
    inner.commit()
    start(quick)
    inner.write("data.txt", "two")
    (error,) = joined(quick, lambda: inner.write("data.txt", "three")).errors
    assert "lib/data.txt" in error["message"]


def test_shards_with_no_fingerprint_still_join(quick):
    start(quick)
    assert joined(quick).code == 0
    for path in quick.root.glob("s?/report.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"fingerprint": None}))
        assert quick.hardgate("join", "s1", "s2").code == 0


def test_a_shard_gives_no_secret_away(quick):
    start(quick)
    quick.write("pin", "4711")
    shards = (
        quick.run("--shard", "1/2", env={"API_KEY": key, "APP_PIN": "4711"}).report["fingerprint"]
        for key in ("hunter2", "swordfish")
    )
    one, other = shards
    assert one["environment"] == other["environment"]
    assert len(one["environment"]["APP_PIN"]) == len(one["files"]["pin"]) == 4
    assert one["files"]["pin"] not in hashlib.sha256(b"4711").hexdigest()


@pytest.mark.parametrize(
    ("names", "counts"),
    [
        ("OPENAI_API_KEY GH_TOKEN DB_PASSWORD PGPASSWORD AWS_ACCESS_KEY_ID API_KEY_2", False),
        ("MAX_TOKENS PASS_RATE AUTH_MODE SORT_KEY STOP_TOKEN KEYWORD AUTHOR TOKENIZER", True),
    ],
)
def test_only_credentials_may_be_rotated(names, counts):
    for name in names.split():
        assert (comparable(name, "first") != comparable(name, "second")) == counts, name


@pytest.mark.parametrize("command", ["run", "check"])
def test_one_shard_of_one_is_a_whole_run_that_can_still_be_joined(quick, command):
    cases = [{"id": name, "say": name, "expected": "a"} for name in "ab"]
    quick.suite(cases=cases, thresholds={"pass_rate": 0.9})
    quick.commit()
    only = quick.hardgate(command, "--shard", "1/1", "--out", "only", "--json")
    assert (only.reasons, only.report["partial"]) == ({"threshold_breached"}, False)
    assert only.report["selection"]["shard"] == [1, 1]
    assert quick.hardgate("join", "only", "--json").reasons == {"threshold_breached"}
