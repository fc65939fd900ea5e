"""`hardgate check` and `publish`, as users and workflows call them."""

import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.project import Project
from support.repositories import (
    add_origin,
    event_variables,
    merge_for_pull_request,
    pull_request,
    shallow_checkout,
    snapshot,
)

SUITE = {
    "target": {"command": ["sh", "answer.sh"]},
    "thresholds": {"pass_rate": 0},
    "cases": [{"id": "答案", "expected": "good", "gate": True}],
}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "我的 專案")


def answer(project, word):
    """The program notes each call outside its tree."""
    project.write("a.eval.yml", SUITE)
    project.write("answer.sh", f"echo {word} >> '{project.root.parent}/calls'; echo {word}\n")
    return project.commit(word)


def calls(project):
    log = project.root.with_name("calls")
    words = sorted(log.read_text().split())
    log.unlink()
    return words


def test_a_regression_stays_blocked_after_a_docs_only_push(project, tmp_path):
    main = answer(project, "good")
    project.git("checkout", "-qb", "feature")
    regression = answer(project, "bad")
    project.write("README.md", "Docs")
    docs = project.commit()
    job = shallow_checkout(add_origin(project), docs, branch="feature")
    (tmp_path / "tmp").mkdir()
    env = event_variables(job, "push", {"before": regression}, "refs/heads/feature")
    before = snapshot(job)
    outcome = job.check("--out", tmp_path / "run", env=env | {"TMPDIR": str(tmp_path / "tmp")})
    assert outcome.reasons == {"regression_detected"}
    assert outcome.report["baseline"]["commit"] == main
    assert snapshot(job) == before
    assert not list((tmp_path / "tmp").iterdir())


def test_a_pull_request_reuses_the_stored_run_of_the_tip_it_was_merged_into(project, tmp_path):
    fork = answer(project, "good")
    project.git("checkout", "-qb", "feature")
    head = answer(project, "bad")
    project.git("checkout", "-q", "main")
    moved = project.commit("Move on")
    origin = add_origin(project)
    push = shallow_checkout(origin, moved, "push", "main")
    env = event_variables(push, "push", {"before": fork}, "refs/heads/main")
    stored = push.check("--out", tmp_path / "main", env=env)
    assert stored.suite["baseline"]["state"] == "ran"
    assert push.hardgate("publish", tmp_path / "main", "--json").report["added"]
    assert calls(project) == ["good", "good"]

    merge = merge_for_pull_request(project, head)
    job = shallow_checkout(origin, merge)
    env = event_variables(job, "pull_request", pull_request(head, base=fork))
    outcome = job.check(env=env)
    assert outcome.reasons == {"regression_detected"}
    assert outcome.report["candidate"]["commit"] == merge
    assert outcome.report["baseline"]["commit"] == moved
    assert outcome.suite["baseline"]["state"] == "reused"
    assert outcome.suite["baseline"]["reused_run"] == stored.report["id"]
    assert calls(project) == ["bad"]

    refused = job.check(env=env | {"GITHUB_EVENT_NAME": "pull_request_target"})
    assert [error["code"] for error in refused.errors] == ["unsafe_event"]


def test_a_damaged_stored_run_means_that_the_baseline_is_run(project, tmp_path):
    answer(project, "good")
    project.run("--out", tmp_path / "main")
    project.hardgate("publish", tmp_path / "main")
    project.git("worktree", "add", "-q", str(tmp_path / "history"), "hardgate-history")
    [cases] = (tmp_path / "history").rglob("cases.jsonl.gz")
    cases.write_bytes(cases.read_bytes()[:-20])
    Project(tmp_path / "history").commit()
    answer(project, "bad")
    outcome = project.check()
    assert outcome.reasons == {"regression_detected"}
    assert outcome.suite["baseline"]["state"] == "ran"


def test_a_baseline_beyond_reach_blocks(project):
    answer(project, "good")
    head = project.commit()
    job = shallow_checkout(add_origin(project), head, branch="main")
    job.git("remote", "set-url", "origin", str(job.root / "gone"))
    outcome = job.check()
    assert outcome.reasons == {"not_comparable"}
    assert "fetch-depth: 0" in outcome.stdout


def test_two_checks_at_once_share_a_shallow_clone_in_any_locale(project):
    answer(project, "good")
    head = answer(project, "bad")
    job = shallow_checkout(add_origin(project), head, "工作 區", branch="main")
    locales = [{"LC_ALL": "C", "PYTHONUTF8": "0"}, {}]
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda env: job.check(env=env), locales))
    assert [outcome.reasons for outcome in outcomes] == [{"regression_detected"}] * 2


def test_a_repository_with_no_commits_gets_the_absolute_rules(project):
    project.git("init", "-q")
    project.write("a.eval.yml", SUITE)
    project.write("answer.sh", "echo bad")
    assert project.check().reasons == {"hard_gate_failed"}


def test_a_regression_in_a_submodule_is_seen(project, tmp_path):
    library = Project(tmp_path / "library")
    good, _ = answer(library, "good"), answer(library, "bad")
    project.write("a.eval.yml", SUITE | {"target": {"command": ["sh", "lib/answer.sh"]}})
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "lib")
    for commit in (good, "main"):
        project.git("-C", "lib", "checkout", "-q", commit)
        project.commit()
    assert project.check().reasons == {"regression_detected"}


def test_an_editable_install_gets_its_old_code_in_every_kind_of_target(project):
    venv.create(project.root / ".venv", symlinks=True)
    site = next(project.root.glob(".venv/lib/python*/site-packages"))
    (site / "shop.pth").write_text(f"{project.root}/src\n", encoding="utf-8")
    project.write(".gitignore", ".venv\n__pycache__\n")
    show = "import shop; print(shop.answer(0))"
    targets = {
        "command": {"command": ["python", "-c", show]},
        "function": {"python": "shop:answer", "input": "x"},
        "isolated": {"command": ["python", "-I", "-c", show]},
        "later": {"command": ["python", "-c", show]},
    }
    for name, target in targets.items():
        project.write(f"{name}.eval.yml", SUITE | {"target": target})
    for word in ("good", "wrong"):
        project.write("src/shop.py", f"def answer(_): return {word!r}")
        project.commit()
    outcome = project.check(env={"PATH": f"{project.root}/.venv/bin:/usr/bin:/bin"})
    assert {(reason["suite"], reason["code"]) for reason in outcome.report["reasons"]} == {
        ("command", "regression_detected"),
        ("function", "regression_detected"),
        ("isolated", "hard_gate_failed"),
        ("isolated", "not_comparable"),
        ("later", "regression_detected"),
    }
