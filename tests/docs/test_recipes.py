"""The manual's recipes for existing tests and for GitLab, under real changes."""

import json
import subprocess

import pytest
import yaml

from support.pages import titled_blocks
from support.project import REPOSITORY, Project, user_environment


def blocks(page):
    text = (REPOSITORY / "docs/guides" / page).read_text("utf-8")
    return {block.title: block.text for block in titled_blocks(text)}


FIX = ("== 3", "== 2")
BREAKS, MENDS = ("sum(", "max("), ("round(price)", "int(price + 0.5)")
MANY = "".join(f"def test_{number}(): assert {number + 1}\n" for number in range(20))


@pytest.mark.parametrize(
    ("edits", "added", "reasons"),
    [
        ([], "def test_new(): assert 1", set()),
        ([MENDS], "", set()),
        ([BREAKS], "", {"cases_failed"}),
        ([BREAKS, MENDS], "", {"cases_failed"}),
        ([], "def test_new(): assert 0", {"cases_failed"}),
        ([("def test_total", "def total")], "", {"suite_weakened"}),
    ],
    ids=["new", "fixed", "broken", "one-for-one", "new-failure", "removed"],
)
def test_the_junit_recipe_judges_each_test(quick, edits, added, reasons):
    recipe = blocks("existing-tests.md")
    code, tests = recipe["shop.py"], recipe["test_shop.py"] + MANY
    quick.write("shop.py", code)
    quick.write("shop.eval.yml", recipe["shop.eval.yml"])
    quick.write(".gitignore", "junit.xml")
    quick.write("test_shop.py", tests)
    quick.commit()
    for old, new in edits:
        code, tests = code.replace(old, new), tests.replace(old, new)
    quick.write("shop.py", code)
    quick.write("test_shop.py", tests + added)
    assert quick.check().reasons == reasons


def test_the_junit_recipe_blocks_a_known_miss_that_was_fixed_and_breaks_again(quick):
    recipe = blocks("existing-tests.md")
    quick.write("shop.eval.yml", recipe["shop.eval.yml"])
    quick.write("shop.py", recipe["shop.py"])
    quick.write("test_shop.py", recipe["test_shop.py"].replace(*FIX))
    quick.commit()
    quick.write("test_shop.py", recipe["test_shop.py"])
    assert quick.check().reasons == {"cases_failed"}


def test_listing_a_test_that_already_fails_needs_no_record(quick):
    recipe = blocks("existing-tests.md")
    quick.write("shop.eval.yml", recipe["shop.eval.yml"].partition("overrides")[0])
    quick.write("shop.py", recipe["shop.py"])
    quick.write("test_shop.py", recipe["test_shop.py"])
    quick.commit()
    quick.write("shop.eval.yml", recipe["shop.eval.yml"])
    assert quick.check().reasons == set()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A branch that breaks a gate and goes on, while main moves too."""
    origin = Project(tmp_path_factory.mktemp("server"))
    origin.write("answer", "right")
    cases = [{"id": "a", "gate": True, "expected": "right"}]
    origin.write("a.eval.yml", {"target": {"command": ["cat", "answer"]}, "cases": cases})
    commits = {"fork": origin.commit()}
    origin.git("switch", "-qc", "change")
    origin.write("answer", "wrong")
    commits |= {"broken": origin.commit(), "parent": origin.commit(), "head": origin.commit()}
    origin.git("switch", "-q", "main")
    commits["main"] = origin.commit("Something else")
    origin.git("switch", "-q", "--detach")
    origin.git("merge", "-q", "--no-ff", "-m", "Merge", "change")
    commits["merge"] = origin.git("rev-parse", "HEAD")
    origin.git("update-ref", "refs/merge-requests/1/merge", "HEAD")
    return origin.root.as_uri(), commits


@pytest.mark.parametrize(
    ("commit", "variables", "baseline"),
    [
        ("head", {"MERGE_REQUEST_DIFF_BASE": "fork"}, "fork"),
        (
            "merge",
            {"MERGE_REQUEST_DIFF_BASE": "fork", "MERGE_REQUEST_TARGET_BRANCH": "main"},
            "main",
        ),
        ("head", {"COMMIT_BEFORE": "fork"}, "fork"),
        ("head", {}, "parent"),
    ],
    ids=["merge-request", "merged-results", "push", "schedule"],
)
def test_the_gitlab_job_finds_the_baseline_from_a_shallow_clone(
    project, server, commit, variables, baseline
):
    url, commits = server
    job = yaml.safe_load(blocks("other-ci.md")[".gitlab-ci.yml"])["hardgate"]
    project.git("init", "-q")
    project.git("remote", "add", "origin", url)
    project.git("fetch", "-q", "--depth=1", "origin", f"+{commits[commit]}:refs/pipelines/1")
    project.git("checkout", "-q", commits[commit])
    env = {"CI_COMMIT_BEFORE_SHA": "0" * 40, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ""}
    env |= {f"CI_{name}_SHA": commits[value] for name, value in variables.items()}
    done = subprocess.run(
        ["sh", "-ec", "\n".join(job["script"])],
        cwd=project.root,
        env=user_environment(**env),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    junit = project.root / job["artifacts"]["reports"]["junit"]
    assert "<failure" in junit.read_text()
    report = json.loads(junit.with_name("report.json").read_bytes())
    assert report["baseline"]["commit"] == commits[baseline]
    code = "hard_gate_failed" if baseline == "parent" else "regression_detected"
    assert [reason["code"] for reason in report["reasons"] if reason["case"]][:1] == [code]
