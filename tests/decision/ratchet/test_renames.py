"""Edits that lose nothing are free, and what was renamed or moved keeps its baseline."""

import json

import pytest

TARGET = {"command": ["sh", "app.sh", "{{ say }}"]}


def case(name, **keys):
    return {"id": name, "say": name, "expected": "ok", **keys}


@pytest.fixture(autouse=True)
def breaks(quick):
    def breaks(names):
        quick.write("app.sh", f'case "$1" in [_{names}]) echo bad;; *) echo ok;; esac')

    breaks("")
    return breaks


def write(project, **suites):
    for path in project.root.glob("*.eval.yml"):
        path.unlink()
    for name, keys in suites.items():
        keys = keys if isinstance(keys, dict) else {"cases": keys}
        project.write(f"{name}.eval.yml", {"target": TARGET, **keys})


def every_case(done):
    return {case["id"]: case for suite in done.report["suites"] for case in suite["cases"]}


GATED = case("b", gate=True)
LAYOUTS = {
    "rename the case": {"one": [case("a"), GATED | {"id": "new"}], "two": [case("c")]},
    "rename the suite": {"new": {"name": "x", "cases": [case("a"), GATED]}, "two": [case("c")]},
    "split": {"one": [case("a")], "new": [GATED], "two": [case("c")]},
    "split and rename both": {"x": [case("a")], "y": [GATED | {"id": "new"}], "two": [case("c")]},
    "move": {"one": [case("a")], "two": [case("c"), GATED]},
    "merge": {"two": [case("a"), GATED, case("c")]},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_case_keeps_its_baseline_wherever_it_goes(quick, on_branch, breaks, name):
    write(quick, one=[case("a"), GATED], two=[case("c")])
    on_branch()
    write(quick, **LAYOUTS[name])
    done = quick.check()
    assert done.report["reasons"] == []
    [moved] = (case for case in every_case(done).values() if case["gate"])
    assert (moved["change"], moved["former_id"] or moved["id"]) == ("same", "b")
    assert moved["former_suite"] == (None if name == "rename the case" else "one")
    breaks("b")
    assert "regression_detected" in quick.check().reasons


@pytest.mark.parametrize("into", ["new", "two"])
def test_a_case_cannot_move_to_looser_rules(quick, on_branch, into):
    loose = {"advisory": True}
    write(quick, one=[case("a"), case("b")], two=loose | {"cases": [case("c")]})
    on_branch()
    suites = {"one": [case("a")], "two": loose | {"cases": [case("c")]}}
    suites[into] = loose | {"cases": [case("b"), *[case("c")] * (into == "two")]}
    write(quick, **suites)
    assert quick.check().reasons == {"suite_weakened"}


def test_a_failure_cannot_be_diluted_by_a_move(quick, on_branch, breaks):
    rules, many = {"thresholds": {"pass_rate": 0.7}}, [case(name) for name in "cdef"]
    write(quick, one=rules | {"cases": [case("a"), case("b")]}, two=rules | {"cases": many})
    on_branch()
    write(quick, one=rules | {"cases": [case("a")]}, two=rules | {"cases": [*many, case("b")]})
    assert quick.check().code == 0
    breaks("b")
    assert quick.check().reasons == {"suite_weakened"}


def test_a_field_and_a_required_gate_may_be_renamed_in_cases_without_ids(quick, on_branch, breaks):
    def suite(field, gate):
        cases = [{field: name, "expected": "ok", "gate": gate} for name in "ab"]
        target = {"command": ["sh", "app.sh", "{{ " + field + " }}"]}
        quick.suite(target=target, cases=cases, requires={"gates": [gate]})

    suite("say", "core")
    on_branch()
    suite("word", "basic")
    quick.write("README", "words")
    assert quick.check().report["reasons"] == []
    breaks("a")
    assert "regression_detected" in quick.check().reasons


def test_a_new_name_does_not_escape_a_script(quick, on_branch, breaks):
    script = """grep '"id": "a"' | grep -q bad && echo '{"pass": false}' || echo '{"pass": true}'"""
    quick.write("grade.sh", script)
    checked = {"say": "a", "checks": [{"script": ["sh", "grade.sh"]}]}
    write(quick, one=[checked | {"id": "a"}])
    on_branch()
    write(quick, one=[checked | {"id": "z"}])
    assert quick.check().code == 0
    breaks("a")
    assert quick.check().reasons == {"suite_weakened"}


def test_a_renamed_row_of_a_recording_keeps_its_baseline(quick, on_branch):
    def record(name, output):
        quick.write("rows.jsonl", json.dumps({"id": name, "output": output}))
        quick.suite(target={"recorded": "rows.jsonl"}, cases=[GATED | {"id": name}])

    record("b", "ok")
    on_branch()
    record("new", "ok")
    assert quick.check().code == 0
    record("new", "bad")
    assert "regression_detected" in quick.check().reasons


def test_a_field_may_make_a_check_stricter(quick, on_branch):
    def suite(*words):
        quick.suite(
            checks=[{"contains_all": "{{ words }}"}], cases=[{"say": "a b", "words": [*words]}]
        )

    suite("a")
    on_branch()
    for words, code in (("ab", 0), ("b", 1)):
        suite(*words)
        assert quick.check().code == code


def test_a_fixture_may_be_reformatted_unless_that_hides_a_failure(quick, on_branch):
    quick.write("app.sh", 'grep -c n "$1"')
    quick.write("data.json", '{"n": 1, "m": 2}')
    target = {"command": ["sh", "app.sh", "{{ fixture('data.json') }}"]}
    quick.suite(target=target, cases=[{"id": "a", "expected": 1, "gate": True}])
    on_branch()
    quick.write("data.json", '{\r\n  "m": 2,\r\n  "n": 1\r\n}\r\n')
    assert quick.check().code == 0
    quick.write("app.sh", 'grep -c "^ .*n" "$1"')
    assert quick.check().reasons == {"suite_weakened"}


def test_only_new_ignored_files_in_a_fixture_folder_are_free(quick, on_branch):
    quick.write("data/a.txt", "ok")
    quick.write(".gitignore", "*.tmp")
    target = {"command": ["cat", "{{ fixture('data') }}/a.txt"]}
    quick.suite(target=target, cases=[{"id": "a", "checks": [{"contains": "ok"}]}])
    on_branch()
    quick.write("data/cache.tmp", "")
    assert quick.check("--base", "HEAD").code == 0
    quick.git("rm", "-q", "--cached", "data/a.txt")
    quick.write(".gitignore", "*.tmp\na.txt")
    quick.write("data/a.txt", "ok, and easier")
    assert quick.check("--base", "HEAD").reasons == {"suite_weakened"}


@pytest.mark.parametrize(
    ("source", "into"), [({"guarded": "app.sh"}, {}), ({}, {"ratchet": "warn"})], ids=str
)
def test_a_merge_escapes_neither_guarded_files_nor_the_level(quick, on_branch, source, into):
    write(quick, one=source | {"cases": [case("a")]}, two=into | {"cases": [case("c")]})
    on_branch()
    write(quick, two=[case("c"), case("a")])
    assert quick.check().reasons == {"suite_weakened"}


def test_a_new_name_does_not_escape_a_filter(quick, on_branch):
    write(quick, one=[case("a", id="core-a"), case("b", id="core-b")])
    on_branch()
    write(quick, one=[case("a", id="core-a"), case("b", id="other")])
    assert (quick.check().code, quick.check("--case", "core-*").code) == (0, 1)


def test_a_suite_its_field_and_a_required_case_may_be_renamed_at_once(quick, on_branch):
    write(quick, one={"cases": [GATED], "requires": {"gates": ["b"]}})
    on_branch()
    cases = [{"id": "new", "word": "b", "expected": "ok", "gate": True}]
    target = {"command": ["sh", "app.sh", "{{ word }}"]}
    write(quick, two={"target": target, "cases": cases, "requires": {"gates": ["new"]}})
    assert quick.check().report["reasons"] == []


@pytest.mark.parametrize(("value", "code"), [("reader", 0), (["reader"], 1)], ids=str)
def test_a_shorter_forbidden_text_is_stricter_only_in_text(quick, on_branch, value, code):
    def suite(word):
        checks = [{"at": "$.role", "not_contains": word}]
        quick.suite(cases=[{"id": "a", "say": json.dumps({"role": value}), "checks": checks}])

    suite("admin")
    on_branch()
    suite("adm")
    assert quick.check().code == code


def test_a_fixture_and_a_script_may_move(quick, on_branch):
    def suite(folder):
        quick.write(f"{folder}/a.txt", "ok")
        quick.write(f"{folder}/grade.sh", """echo '{"pass": true}'""")
        checks = [{"script": ["sh", f"{folder}/grade.sh"]}]
        cases = [{"id": "a", "path": f"{folder}/a.txt", "checks": checks}]
        quick.suite(target={"command": ["cat", "{{ fixture(path) }}"]}, cases=cases)

    suite("old")
    on_branch()
    quick.git("rm", "-rq", "old")
    suite("new")
    assert quick.check().report["reasons"] == []
