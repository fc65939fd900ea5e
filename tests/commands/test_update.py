import gzip
import io
import json
import os
import signal
from types import SimpleNamespace

import pytest
import yaml

from hardgate.commands.update import rewriting

TARGET = 'target: {command: [sh, say.sh, "{{ say }}"]}\n'
SUITE = "a.eval.yml"
TWO_FILES = {
    SUITE: TARGET + "cases:\n  - {id: a, say: old a, expected: old a}\n  - b.csv\n",
    "b.csv": "id,say,expected\nb,old b,old b\n",
}


def changed(quick, files, *, git=True):
    """A branch on which the program prints `new` where it printed `old`."""
    quick.write("say.sh", 'printf %s "$1"')
    for name, content in files.items():
        quick.write(name, content)
    if git:
        quick.commit()
        quick.git("checkout", "-qb", "change")
    quick.write("say.sh", 'printf %s "$1" | sed s/old/new/g')


def update(quick, *arguments, **options):
    return quick.hardgate("update", "--json", "--reason", "On purpose", *arguments, **options)


def left(done):
    return {each["case"]: each["code"] for each in done.report["left"]}


def snapshot(quick):
    paths = (p for p in quick.root.rglob("*") if p.is_file() and ".git" not in p.parts)
    return {p.relative_to(quick.root).as_posix(): p.read_bytes() for p in paths}


def answering(monkeypatch, text):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_each_kind_of_file_keeps_its_other_bytes_and_the_next_check_passes(quick):
    long = "old " * 900 + "end"
    texts = {
        SUITE: TARGET
        + "explain: differences\n"
        + "x-shared: &shared {say: old, expected: 'old'}\n"
        + "presets: {p: {expected: old p}}\n"
        + "overrides: {glob-*: {expected: old g}}\n"
        + "cases:\n"
        + "  - {<<: *shared, id: one} # why\n  - {<<: *shared, id: two}\n"
        + "  - {id: preset, say: old p, use: p}\n  - {id: glob-1, say: old g}\n"
        + """  - {id: map, say: '{"a": "old", "b": 1.0, "c": 2}', expected: {a: old, b: 1.00}}\n"""
        + f"  - id: long\n    say: {long}\n    expected: |\n      {long}\n"
        + "  - {file: c.csv, encoding: gbk, fields: {say: 问, expected: 答}}\n"
        + "  - {file: d.json, at: '$.sets[*].rows[*]'}\n  - e.jsonl\n",
        "c.csv": '问;答\r\n旧 old;"旧 old"\r\n',
        "d.json": '\ufeff{"sets": [{"rows": [{"say": "old d",  "expected": "old d"}]}]}',
        "e.jsonl": '{"say": "old", "expected": "old"}\n' * 2,
    }
    codecs = {"c.csv": "gbk", "d.json": "utf-16-le"}
    changed(quick, {name: text.encode(codecs.get(name, "utf-8")) for name, text in texts.items()})
    quick.root.joinpath("c.csv").chmod(0o640)
    done = update(quick, "--yes")
    assert (done.code, len(done.report["updated"])) == (0, 10)
    for name, text in texts.items():
        for before in ("expected: old", "expected: 'old", '"expected": "old', '"旧 old', "{a: old"):
            text = text.replace(before, before.replace("old", "new"))
        text = text.replace(f"      {long}", f"      {long.replace('old', 'new')}")
        assert (quick.root / name).read_bytes() == text.encode(codecs.get(name, "utf-8"))
    assert quick.root.joinpath("c.csv").stat().st_mode & 0o777 == 0o640
    assert quick.check().reasons == set()


def test_what_cannot_be_rewritten_truthfully_is_left_and_named(quick):
    old = {"say": "old", "expected": "x"}
    cases = {
        "known_miss": old | {"known_miss": "Not yet."},
        "gated": old | {"gate": True},
        "secret": {"say": "hunter22", "expected": "x"},
        "path": {"say": "-", "args": ["{{ tmp }}/out"], "expected": "x"},
        "trials_disagree": {"say": "-", "args": ["{{ trial }}"], "expected": "x"},
        "no_answer": old | {"say": "crash"},
        "other_check": {"say": "a", "expected": "a", "checks": [{"contains": "b"}]},
        "missing_field": {"say": '{"a": 2}', "expected": {"a": 1, "b": 1}},
        "unmatched": {"say": "\x1b[1ma\x1bZ", "expected": "x"},
        "not_json": {"say": "a", "expected": {"a": 1}},
        "shared": {"say": "b", "use": "p"},
    }
    rows = [{"id": name, **case} for name, case in cases.items()]
    rows += [{"id": "passes", "say": "a", "use": "p"}, "z.jsonl.gz", "y.yml", "x.csv"]
    target = {"command": ["sh", "-c", 'echo "$0$1"; [ "$0" != crash ]', "{{ say }}"]}
    presets = {"p": {"expected": "a"}}
    quick.suite(target=target, cases=rows, presets=presets, never_print=["hunter22"], trials=2)
    quick.write("z.jsonl.gz", gzip.compress(json.dumps({"id": "format", **old}).encode()))
    quick.write("y.yml", "- {id: anchor, say: a, note: &n x, expected: *n}")
    quick.write("x.csv", "id,say,expected\ncell,[1],x\n")
    before = snapshot(quick)
    done = update(quick, "--yes")
    assert left(done) == {name: name for name in (*cases, "format", "anchor", "cell")}
    assert (done.code, snapshot(quick)) == (1, before)
    said = quick.hardgate("update", "--reason=x", "--case=secret", "--case=gated", "--yes")
    assert "Updated 1 case" in said.stdout
    assert "hunter22" not in done.stdout + done.stderr + said.stdout + said.stderr


def test_an_output_that_is_not_stored_is_neither_shown_nor_written(quick):
    quick.suite(store="status", cases=[{"id": "a", "say": "private", "expected": "x"}])
    done = update(quick, "--yes")
    assert left(done) == {"a": "withheld"}
    assert "private" not in done.stdout + done.stderr


def test_a_file_that_another_suite_reads_is_updated_only_with_that_suite(quick):
    suite = TARGET + "cases: b.csv\n"
    changed(quick, {SUITE: suite, "b.eval.yml": suite, "b.csv": TWO_FILES["b.csv"]}, git=False)
    assert left(update(quick, SUITE, "--yes")) == {"b": "shared"}
    done = update(quick, "--yes")
    assert (done.code, len(done.report["updated"]), done.report["record"]) == (0, 2, None)


def test_each_target_is_called_once_and_a_known_miss_does_not_fail_the_command(quick):
    target = {"command": ["sh", "-c", 'echo "$0" >> calls; echo "$0"', "{{ say }}"]}
    cases = [
        {"say": "1.10", "expected": 1.1},
        {"say": "b", "expected": "x", "known_miss": "Later."},
    ]
    quick.suite(target=target, cases=cases, checks=[{"contains": "{{ expected }}"}])
    assert update(quick, "--yes").code == 0
    assert sorted((quick.root / "calls").read_text().split()) == ["1.10", "b"]
    assert "expected: 1.10\n" in (quick.root / SUITE).read_text()


def test_a_list_of_another_length_gains_no_field(quick):
    say = json.dumps({"items": [{"k": 1, "at": 7}, {"k": 2, "at": 8}]})
    case = {"id": "a", "say": say, "expected": {"items": [{"k": 1}]}, "checks": [{"equals": "x"}]}
    quick.suite(cases=[case])
    done = update(quick, "--yes")
    assert done.report["updated"][0]["after"] == {"items": [{"k": 1}, {"k": 2}]}
    assert (done.code, left(done)) == (1, {"a": "fails_still"})


@pytest.mark.parametrize(
    ("answers", "still"),
    [
        ("what?\nn\nY\n", {"a": "declined"}),
        ("a\n", {}),
        ("y\nq\n", {"b": "declined"}),
        ("y\n", {"a": "unanswered", "b": "unanswered"}),
    ],
)
def test_answers_may_be_piped_in(quick, monkeypatch, answers, still):
    changed(quick, TWO_FILES, git=False)
    answering(monkeypatch, answers)
    done = update(quick)
    assert (done.code, left(done)) == (int(bool(still)), still)
    assert "expected: old a\n    actual:   new a\n" in done.stderr
    for case, file in zip("ab", TWO_FILES, strict=True):
        assert ((quick.root / file).read_text() == TWO_FILES[file]) == (case in still)


def test_the_record_accepts_no_other_weakening_even_of_the_same_case(quick):
    def suite(*, weaker):
        dropped = {} if weaker else {"checks": [{"at": "stderr", "equals": ""}]}
        fields = {"a": "old"} if weaker else {"a": "old", "b": 1}
        cases = [
            {"id": "dropped", "say": "old a", "expected": "old a", **dropped},
            {"id": "narrowed", "say": '{"a": "old", "b": 1}', "expected": fields},
            {"id": "added" if weaker else "removed", "say": f"old {weaker}"},
        ]
        cases[2]["expected"] = cases[2]["say"]
        return yaml.safe_load(TARGET) | {"cases": cases}

    changed(quick, {SUITE: suite(weaker=False)})
    quick.write(SUITE, suite(weaker=True))
    done = update(quick, "--yes")
    assert (done.code, len(done.report["updated"])) == (0, 3)
    assert ["`narrowed`" in note for note in done.report["notes"]] == [True]
    report = quick.check().report
    assert [reason["case"] for reason in report["accepted"]] == ["dropped"]
    assert {reason["case"] for reason in report["reasons"]} == {"dropped", "narrowed", "removed"}


def test_the_record_is_for_the_baseline_that_the_next_check_has(quick):
    """On a clean default branch, the rewrite itself makes HEAD the baseline."""
    cases = [{"say": "a", "expected": "x"}, {"say": "a", "expected": "a"}]
    cases += [{"id": "gated", "say": "b", "expected": "x", "gate": True}]
    quick.suite(cases=cases, checks=[{"contains": "{{ expected }}"}])
    quick.commit()
    assert update(quick, "--yes", "--case=*").code == 0
    assert quick.check().reasons == set()


def test_a_renamed_case_and_a_second_update_are_recorded_too(quick):
    case = {"id": "a", "say": '{"k": "old", "l": 1}', "expected": {"k": "old", "l": 1}}
    changed(quick, {SUITE: yaml.safe_load(TARGET) | {"cases": [case]}})
    quick.write(SUITE, yaml.safe_load(TARGET) | {"cases": [case | {"id": "renamed"}]})
    assert update(quick, "--yes").code == 0
    quick.write("say.sh", """echo '{"k": "new", "l": 2}'""")
    assert update(quick, "--yes").report["notes"] == []
    assert quick.check().reasons == set()


def test_a_recording_that_holds_its_own_cases_is_updated_in_its_overrides(quick):
    target = {"recorded": {"file": "out.jsonl"}}
    quick.suite(target=target, overrides={"a": {"expected": "old"}})
    quick.write("out.jsonl", '{"id": "a", "output": "old"}')
    quick.commit()
    quick.write("out.jsonl", '{"id": "a", "output": "new"}')
    assert update(quick, "--yes").code == 0
    assert quick.check().reasons == set()


def fails_to_record(quick, monkeypatch):
    quick.write(".hardgate/changes", "not a folder")


def is_ignored(quick, monkeypatch):
    quick.write(".gitignore", ".hardgate")


def is_read_only(quick, monkeypatch):
    quick.root.joinpath("b.csv").chmod(0o444)


def is_interrupted(quick, monkeypatch):
    def interrupt(*_):
        os.kill(os.getpid(), signal.SIGINT)
        return [], []

    monkeypatch.setattr(rewriting, "items_for", interrupt)


def changes_more(quick, monkeypatch):
    quick.write("v.yml", "- {id: v, say: old, expected: &e old}\n- {id: w, say: *e, skip: true}")
    quick.write(SUITE, TWO_FILES[SUITE] + "  - v.yml\n")


@pytest.mark.parametrize(
    ("mishap", "code"),
    [
        (fails_to_record, "cannot_write"),
        (is_ignored, "ignored"),
        (is_read_only, "cannot_write"),
        (is_interrupted, "interrupted"),
        (changes_more, "not_rewritten"),
    ],
)
def test_a_failure_part_of_the_way_changes_no_file(quick, monkeypatch, mishap, code):
    changed(quick, TWO_FILES, git=mishap in (fails_to_record, is_ignored))
    mishap(quick, monkeypatch)
    before = snapshot(quick)
    done = update(quick, "--yes")
    assert (done.report["errors"][0]["code"], snapshot(quick)) == (code, before)


def test_a_file_that_is_edited_during_a_question_keeps_that_edit(quick, monkeypatch):
    changed(quick, TWO_FILES, git=False)
    wanted = snapshot(quick) | {"b.csv": b"id,say,expected\nb,mine,mine\n"}

    def readline():
        quick.write("b.csv", wanted["b.csv"])
        return b"a\n"

    stdin = SimpleNamespace(buffer=SimpleNamespace(readline=readline), isatty=lambda: True)
    monkeypatch.setattr("sys.stdin", stdin)
    assert (update(quick).errors[0]["code"], snapshot(quick)) == ("edited_meanwhile", wanted)


@pytest.mark.parametrize("arguments", [["--reason", " "], ["--case", "z"], ["--base", "main"]])
def test_bad_input_is_exit_2(quick, arguments):
    changed(quick, TWO_FILES, git=False)
    assert update(quick, "--yes", *arguments).code == 2
