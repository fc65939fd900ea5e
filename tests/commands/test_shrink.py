import pytest
import yaml

from hardgate.model.errors import InputError
from hardgate.suite.copying import with_case_added

LONG = "Please book the room 会议室 for nine, then BOOM and tell everyone about it."
TARGET = """
    echo x >> calls
    case "$1" in
      *BOOM*) echo "cannot read '$1'" >&2; exit 3 ;;
      *会议*) echo wrong ;;
      *room*) echo ok ;;
      *) echo "too short" >&2; exit 3 ;;
    esac
"""


def write_suite(project, cases, **keys):
    project.write("target.sh", TARGET)
    target = {"command": ["sh", "target.sh", "{{ text }}"]}
    project.write("a.eval.yml", {"target": target, "cases": cases, **keys})


def shrink(project, *arguments, case="long"):
    return project.hardgate("shrink", "--case", case, "--field", "text", *arguments)


def test_a_crash_does_not_slip_into_another_crash(project):
    write_suite(
        project,
        [{"id": "long", "text": LONG, "use": ["fine"], "known_miss": "Crashes."}],
        presets={"fine": {"expected": "ok"}},
        overrides={"long": {"tags": ["crash"]}},
    )
    report = shrink(project, "--json").report
    assert report["case"] == {
        "id": "long-shrunk",
        "text": "BOOM",
        "use": ["fine"],
        "tags": ["crash"],
    }
    assert report["calls"] == len((project.root / "calls").read_text().split()) < 50
    assert (report["minimal"], report["reproduced"]) == (True, True)


def test_the_same_wrong_answer_is_kept_unless_loose(quick):
    script = 'case "$0" in *会议*) echo wrong ;; *) echo unknown ;; esac'
    write_suite(
        quick,
        [{"id": "long", "text": LONG, "expected": "ok"}],
        target={"command": ["sh", "-c", script, "{{ text }}"]},
    )
    assert yaml.safe_load(shrink(quick).stdout) == [
        {"id": "long-shrunk", "text": "会议", "expected": "ok"}
    ]
    loose = shrink(quick, "--loose")
    assert yaml.safe_load(loose.stdout)[0]["text"] == ""
    assert "even with `text` empty" in loose.stderr


def test_a_check_that_reads_the_field_follows_it_and_the_output_is_harmless(quick):
    write_suite(
        quick,
        [{"id": "long", "text": {"keep": [1, 2], "deep": {"tags": ["a", "x ##[b] y"]}}}],
        target={"command": ["sed", r"s/##\[b\]//"], "stdin": "{{ text }}"},
        checks=[{"at": "$", "equals": "{{ text }}"}],
    )
    printed = shrink(quick).stdout
    assert yaml.safe_load(printed)[0]["text"] == {"tags": ["##[b]"]}
    assert "##[" not in printed


def test_calls_are_bounded_across_trials(quick):
    write_suite(quick, [{"id": "long", "text": LONG, "expected": "ok"}], trials=2)
    report = shrink(quick, "--json", "--max-calls", 11).report
    assert (report["calls"], report["minimal"]) == (10, False)
    assert len((quick.root / "calls").read_text().split()) == 10
    assert "BOOM" in report["case"]["text"]


def test_a_leak_is_masked_in_print_and_whole_in_the_file(quick):
    quick.write("cases.yml", [{"id": "long", "text": "my number is 20230 thanks"}])
    write_suite(
        quick, "cases.yml", target={"command": ["echo", "{{ text }}"]}, never_print=["20230"]
    )
    outcome = shrink(quick, "--append", "cases.yml")
    assert outcome.code == 0
    assert "20230" not in outcome.stdout + outcome.stderr
    assert yaml.safe_load((quick.root / "cases.yml").read_text())[1]["text"] == "20230"


def test_a_failure_that_does_not_come_back_is_not_appended(quick):
    write_suite(
        quick,
        [{"id": "long", "text": "ab", "expected": "ok"}],
        target={"command": ["sh", "-c", "mkdir once && echo no || echo ok", "{{ text }}"]},
    )
    assert shrink(quick, "--append", "more.yml").code == 1
    assert not (quick.root / "more.yml").exists()


def test_a_file_with_renamed_columns_is_left_as_it_was(quick):
    file = quick.write("cases.jsonl", '{"name": "long", "text": "a BOOM", "expected": "ok"}\n')
    before = file.read_bytes()
    write_suite(quick, [{"file": "cases.jsonl", "fields": {"id": "name"}}])
    assert shrink(quick, "--json", "--append", "cases.jsonl").errors[0]["code"] == "cannot_append"
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--case", "fine"], "not_failing"),
        (["--case", "lnog"], "nothing_selected"),
        (["--field", "expected"], "unknown_field"),
        (["--id", "fine"], "repeated_id"),
        (["--max-calls", "2"], "usage"),
        (["--append", "cases.csv"], "cannot_append"),
    ],
)
def test_refusals(quick, arguments, code):
    cases = [{"id": "long", "text": LONG}, {"id": "fine", "text": "room"}]
    write_suite(quick, cases, checks=[{"equals": "ok"}])
    assert shrink(quick, "--json", *arguments).errors[0]["code"] == code


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.yml", "", "- id: 新\n"),
        ("a.yml", "# mine\n  - id: a", "# mine\n  - id: a\n  - id: 新\n"),
        ("a.yml", "\ufeff- id: a\r\n", "\ufeff- id: a\r\n- id: 新\r\n"),
        (
            "a.eval.yml",
            "checks:\n- json: true\ncases:\n  - id: a\n\n# why\ntrials: 2\n",
            "checks:\n- json: true\ncases:\n  - id: a\n  - id: 新\n\n# why\ntrials: 2\n",
        ),
        ("a.jsonl", '{"id": "a"}', '{"id": "a"}\n{"id": "新"}\n'),
        ("a.json", '[\n  {"id": "a"}\n]\n', '[\n  {"id": "a"},\n  {"id": "新"}\n]\n'),
        ("a.json", "", '[\n  {"id": "新"}\n]\n'),
    ],
)
def test_appending_leaves_the_rest_of_the_file_alone(tmp_path, name, before, after):
    (tmp_path / name).write_bytes(before.encode())
    assert with_case_added(tmp_path / name, name, {"id": "新"}) == after


@pytest.mark.parametrize(
    "content", [b"cases: [{id: a}]", b"cases: a.csv", "- id: 旧".encode("gbk")]
)
def test_a_file_that_would_be_spoiled_is_refused(tmp_path, content):
    (tmp_path / "a.yml").write_bytes(content)
    with pytest.raises(InputError, match="paste"):
        with_case_added(tmp_path / "a.yml", "a.yml", {"id": "新"})
