"""The edits that the architecture page shows, applied to a copy of the source."""

import re
import shutil
import subprocess
import sys

import jsonschema
import pytest

from support.project import REPOSITORY, user_environment

PAGE = (REPOSITORY / "docs/reference/architecture.md").read_text("utf-8")
SOURCE = REPOSITORY / "src/hardgate"
SUITE = {"target": {"command": ["echo", "a b"]}, "cases": [{"id": "a", "expected": "a b"}]}


def apply(path, diff):
    """Each added line goes after the line of context before it."""
    lines, position = path.read_text("utf-8").splitlines() if path.exists() else [], 0
    for line in diff.splitlines():
        if line.startswith("+"):
            lines.insert(position, line[1:])
            position += 1
        else:
            position = lines.index(line[1:], position) + 1
    path.write_text("\n".join(lines) + "\n", "utf-8")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """The environment in which `hardgate` is the edited copy."""
    root = tmp_path_factory.mktemp("extended")
    shutil.copytree(SOURCE, root / "hardgate")
    for name, diff in re.findall(r"^--- (\S+)\n((?:[ +].*\n)+)", PAGE, re.MULTILINE):
        apply(root / "hardgate" / name, diff)
    return {"PYTHONPATH": str(root)}


def test_each_path_that_the_page_names_exists():
    paths = re.findall(r"`((?:\w+/)+(?:\w+\.(?:py|toml))?)`", PAGE)
    roots = (SOURCE, REPOSITORY, REPOSITORY / "tests/contract")
    assert len(paths) > 30
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []


def test_the_predicate_grades(project, extended):
    cases = [{"id": str(most), "checks": [{"max_words": most}]} for most in (1, 2)]
    project.write("a.eval.yml", SUITE | {"cases": cases})
    assert project.run(env=extended).statuses == {"1": "fail", "2": "pass"}


def test_the_target_runs(project, extended):
    project.write("a.eval.yml", SUITE | {"target": {"constant": "{{ id }} b"}})
    done = project.run(env=extended)
    assert (done.statuses, done.suite["kind"]) == ({"a": "pass"}, "constant")


def test_the_key_is_ruled_on_and_changes_only_the_digests_of_suites_that_set_it(project, extended):
    def digests(done):
        return done.suite["version"], done.cases["a"]["digest"]

    project.write("a.eval.yml", SUITE)
    assert digests(project.run(env=extended)) == digests(project.run())
    project.write("a.eval.yml", SUITE | {"warm_up": 2})
    project.commit()
    checked = {}
    for calls in (1, 3):
        project.write("a.eval.yml", SUITE | {"warm_up": calls})
        checked[calls] = project.check(env=extended)
    assert (checked[1].reasons, checked[3].reasons) == ({"suite_weakened"}, set())
    assert not set(digests(checked[1])) & set(digests(checked[3]))


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ({"warm_up": 1}, {"warm_up": -1}),
        ({"target": {"constant": "a"}}, {"target": {"constant": []}}),
        ({"checks": [{"max_words": 1}]}, {"checks": [{"max_words": -1}]}),
    ],
    ids=["key", "target", "predicate"],
)
def test_the_schema_and_the_loader_know_its_type(project, extended, good, bad):
    schema = jsonschema.Draft202012Validator(project.hardgate("schema", env=extended).report)
    assert (schema.is_valid(SUITE | good), schema.is_valid(SUITE | bad)) == (True, False)
    project.write("a.eval.yml", SUITE | bad)
    [error] = project.run(env=extended).errors
    assert (error["code"], error["file"]) == ("bad_value", "a.eval.yml")


def test_the_reference_lists_all_three(extended):
    page = subprocess.check_output(
        [sys.executable, "-B", "-c", "import reference; print(reference.page())"],
        cwd=REPOSITORY / "scripts",
        env=user_environment(**extended),
        encoding="utf-8",
    )
    assert [
        name for name in ("max_words", "constant", "warm_up") if f"| `{name}` |" not in page
    ] == []
