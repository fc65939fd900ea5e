"""A check writes only the baseline's files that it needs, and decides as if it had them all."""

import json
import os
import unicodedata
from contextlib import ExitStack

import pytest

from hardgate.baseline.trees import Trees
from hardgate.clients.partial_trees import matches_on_disk, on_disk
from hardgate.model.errors import InputError
from support.project import Project
from support.repositories import repository_of, snapshot
from support.unwritten_files import unwritten_files  # noqa: F401

SUITE = "评测 [1]/a.eval.yml"
TARGET = {"command": ["sh", "../app.sh", "{{ id }}"]}
ADDED = {"id": "new", "expected": "ok"}


def rows(*names):
    return "".join(json.dumps({"id": name, "expected": "ok"}) + "\n" for name in names)


@pytest.fixture
def check(quick, unwritten_files, monkeypatch):  # noqa: F811
    """Stores a run of the baseline, edits it, and checks that with a partial and a whole checkout.
    It gives the outcome, and whether the first checkout had to be completed."""

    def check(files, edits):
        _write(quick, {"app.sh": "echo ok", "src/unread.py": "", **files})
        quick.commit()
        stored = quick.root.with_name("stored")
        assert quick.run("--out", stored).code == 0
        assert quick.hardgate("publish", stored).code == 0
        _write(quick, edits)
        partial = quick.check("--base", "main")
        (checkout,) = unwritten_files
        monkeypatch.setattr("hardgate.baseline.checkout._has_checkout_rules", lambda _: True)
        assert _findings(partial) == _findings(quick.check("--base", "main"))
        return partial, checkout.is_whole

    return check


def _write(project, files):
    for name, content in files.items():
        path = project.root / name
        path.unlink(missing_ok=True)
        if isinstance(content, tuple):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(*content)
        elif content is not None:
            project.write(name, content)


def _findings(done):
    cases = {id_: (case["status"], case.get("change")) for id_, case in done.cases.items()}
    keys = ("state", "problem", "version", "reused_cases")
    sides = [[one["baseline"][key] for key in keys] for one in done.report["suites"]]
    return done.code, done.reasons, done.report["edits"], cases, sides


def suite(**keys):
    return {"target": TARGET, "cases": [{"id": "a", "expected": "ok"}]} | keys


READER = {"command": ["sh", "../app.sh", "{{ fixture('../data') }}", "{{ source('app.sh') }}"]}
GRADER = """. ../src/rule.sh && echo '{"pass": true}'"""
BREAKS_B = 'test "$1" = b || echo ok'


@pytest.mark.parametrize(
    ("files", "edits", "code", "is_whole"),
    [
        pytest.param({SUITE: suite()}, {"app.sh": "echo ok # Edited"}, 0, False, id="code"),
        pytest.param({SUITE: suite()}, {"app.sh": "echo no"}, 1, False, id="regression"),
        pytest.param(
            {SUITE: suite(target=READER), "data/x/甲*.txt": "x"},
            {"app.sh": "echo ok # Edited"},
            0,
            False,
            id="fixtures",
        ),
        pytest.param(
            {SUITE: suite(cases="../用例/**/*.jsonl"), "用例/a.jsonl": rows("a")}
            | {"用例/[x]/b.jsonl": rows("b")},
            {"用例/[x]/b.jsonl": None, "app.sh": BREAKS_B},
            1,
            True,
            id="case-file-removed",
        ),
        pytest.param(
            {SUITE: suite(cases="../linked/*.jsonl"), "linked": ("real",)}
            | {"real/a.jsonl": rows("a"), "real/b.jsonl": ("../src/b",), "src/b": rows("b")},
            {"real/b.jsonl": None, "app.sh": BREAKS_B},
            1,
            True,
            id="behind-links",
        ),
        pytest.param(
            {SUITE: suite(), "other/b.eval.yml": suite()},
            {"other/b.eval.yml": None},
            1,
            True,
            id="suite-removed",
        ),
        pytest.param(
            {SUITE: suite(checks=[{"script": ["sh", "../grade.sh"]}])}
            | {"grade.sh": GRADER, "src/rule.sh": "test -f ../src/unread.py"},
            {"src/rule.sh": "true"},
            0,
            True,
            id="script-and-its-helper",
        ),
    ],
)
def test_the_verdict_is_that_of_a_whole_checkout(check, files, edits, code, is_whole):
    done, was_completed = check(files, edits)
    assert (done.code, was_completed) == (code, is_whole)


@pytest.mark.parametrize(
    ("before", "after", "change", "is_whole"),
    [
        ("echo ok", "echo ok", "same", False),
        ('test "$1" = new || echo ok', "echo ok", "fixed", True),
        ('test "$1" = new || echo ok', 'test "$1" = new || echo ok', "same", True),
    ],
    ids=["passes", "guards-a-fix", "fails"],
)
def test_a_new_case_runs_on_the_baseline_unless_it_passes_on_the_same_code(
    check, before, after, change, is_whole
):
    more = suite(cases=[*suite()["cases"], ADDED])
    done, was_completed = check({SUITE: suite(), "app.sh": before}, {SUITE: more, "app.sh": after})
    assert (done.cases["new"]["change"], was_completed) == (change, is_whole)
    assert done.cases["new"]["ran_once"] is not is_whole


@pytest.fixture
def start(project):
    with ExitStack() as stack:
        yield lambda: Trees(repository_of(project), project.git("rev-parse", "HEAD"), stack)


def written(root):
    paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {str(path) for path in paths if ".git" not in path.parts}


def test_files_are_written_as_git_would_and_the_users_are_untouched(project, start):
    decomposed = unicodedata.normalize("NFD", "Café/x")
    for name in ("a/b/[x]*.txt", "a/b/x.txt", "a/b.txt", "a/b0", "c/1", "c/2", decomposed, "d/e/f"):
        project.write(name, "one\n")
    project.write("a/.gitattributes", "*.txt text eol=crlf\n")
    project.commit()
    project.write("a/.gitattributes", "")
    before, trees = snapshot(project), start()
    root = trees.baseline_with([]).root
    assert on_disk(root / "a/b/[x]*.txt").read_bytes() == b"one\r\n"
    assert written(root) == {"a/b/[x]*.txt"}
    assert on_disk(root / "c/../a/b").is_dir()
    on_disk(root / "café/X")
    assert written(root) == {"a/b/[x]*.txt", "a/b/x.txt", "c/1", decomposed}
    assert matches_on_disk("*/../../c/2", root / "d") == ["e/../../c/2"]
    assert not trees.baseline_with(["."]).revision().dirty
    assert snapshot(project) == before


def test_a_filter_that_is_a_script_of_the_tree_still_runs(project, start):
    project.write("a.sh", "tr a-z A-Z")
    project.write("z.txt", "one")
    project.write(".gitattributes", "z.txt filter=upper\n")
    project.commit()
    project.git("config", "filter.upper.smudge", "sh a.sh")
    assert (start().baseline_with(["z.txt"]).root / "z.txt").read_text() == "ONE"


def test_a_file_outside_the_sparse_folders_stays_absent(project, start):
    project.write("a/x", "")
    project.write("b/x", "")
    project.commit()
    project.git("sparse-checkout", "set", "a")
    assert written(start().baseline_with(["a", "b"]).root) == {"a/x"}


def test_a_link_out_of_a_submodule_is_followed(project, start, tmp_path):
    library = Project(tmp_path / "library")
    os.symlink("../data", library.root / "link")
    library.commit()
    project.write("data", "outside")
    project.commit()
    add = ("submodule", "add", "-q", library.root.as_uri(), "lib")
    project.git("-c", "protocol.file.allow=always", *add)
    project.commit()
    root = start().baseline_with([]).root
    assert written(root) == {".gitmodules"}
    assert on_disk(root / "lib/link").read_text() == "outside"


def test_a_file_that_git_cannot_write_is_never_taken_for_absent(project, start):
    project.write("x", "lost")
    project.commit()
    root, blob = start().baseline_with([]).root, project.git("rev-parse", "HEAD:x")
    (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    for path in (root / "x", root / "x", root):
        with pytest.raises(InputError):
            on_disk(path)
