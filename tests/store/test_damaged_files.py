"""Stored runs and change records that are cut short, from the future, or damaged at random."""

import copy
import json
import math
import random
import shutil

import pytest
import yaml

from hardgate.messages import Message, using_language
from hardgate.model.changes import Item
from hardgate.model.errors import InputError
from hardgate.store.records import CHANGES_FOLDER, new_records, write_record
from hardgate.store.runs import open_run
from support.in_process import QuickProject
from support.stored_example import accept_and_commit, commit_and_change

GONE = object()
ODD = [GONE, GONE, None, True, 0, -1, 10**30, 10**400, 0.5, -1e308, float("nan"), float("inf")]
ODD += ["", "../x", "\udc00", "pass", "hit@0", [], [[]], {}, {"x": 1}]
READERS = {
    "compare": ("compare", "../good", "../bad", "--out", "../out"),
    "compare, as the baseline": ("compare", "../bad", "../good", "--out", "../out"),
    "join": ("join", "../bad", "--out", "../out"),
    "regrade": ("run", "--regrade", "../bad", "--out", "../out"),
    "failed": ("run", "--failed", "../bad", "--out", "../out"),
    "publish": ("publish", "../bad"),
    "site": ("site", "../bad", "--out", "../site"),
}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    project = QuickProject(tmp_path_factory.mktemp("stored") / "project")
    commit_and_change(project)
    accept_and_commit(project)
    assert project.check("--shard", "1/1", "--out", "../good").code == 0
    return project


@pytest.fixture
def bad(checked):
    for name in ("bad", "out"):
        shutil.rmtree(checked.root.parent / name, ignore_errors=True)
    return shutil.copytree(checked.root.parent / "good", checked.root.parent / "bad")


def lines(change):
    return lambda content: b"".join(change(content.splitlines(keepends=True)))


def swap(old, new):
    return lambda content: content.replace(old, new, 1)


DAMAGE = {
    "half a summary": ("report.json", lambda content: content[: len(content) // 2]),
    "an empty summary": ("report.json", lambda _: b""),
    "a future format": ("report.json", swap(b'"format":1', b'"format":2')),
    "a block with no reason": ("report.json", swap(b'"verdict":"pass"', b'"verdict":"block"')),
    "half a case": ("cases.jsonl", lambda content: content[:-99]),
    "a lost case": ("cases.jsonl", lines(lambda found: found[:-1])),
    "no cases": ("cases.jsonl", lambda _: b""),
    "zeroed cases": ("cases.jsonl", lambda content: bytes(len(content))),
    "a pass in place of a failure": ("cases.jsonl", lines(lambda f: [*f[:2], f[0], *f[3:]])),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_no_command_decides_on_a_damaged_run(checked, bad, damage):
    name, change = DAMAGE[damage]
    (bad / name).write_bytes(change((bad / name).read_bytes()))
    wanted = "future_format" if "future" in damage else "damaged_run"
    for reader, arguments in READERS.items():
        if reader != "site" or name == "report.json":
            assert checked.hardgate(*arguments, "--json").errors[0]["code"] == wanted, reader
    assert not (bad.parent / "out/report.json").exists()
    assert not checked.git("branch", "--list", "hardgate-history")


def test_the_site_names_a_truncated_run_and_shows_the_others(checked, bad):
    (bad / "cases.jsonl").write_bytes((bad / "cases.jsonl").read_bytes()[:-99])
    summary = json.loads((bad / "report.json").read_bytes())
    (bad / "report.json").write_text(json.dumps(summary | {"id": "another"}))
    outcome = checked.hardgate("site", "../good", "../bad", "--out", "../site")
    assert outcome.code == 0
    assert "Skipped another: This run is damaged" in outcome.stderr


def test_a_run_without_its_metrics_still_gets_a_row(checked, bad):
    summary = json.loads((bad / "report.json").read_bytes())
    del summary["suites"][0]["metrics"]
    (bad / "report.json").write_text(json.dumps(summary))
    assert checked.hardgate("compare", "../good", "../bad", "../good", "--json").code == 0


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def spoil(document, chance):
    """Mostly with a value of the same type, which the shape alone does not refuse."""
    holder, key = chance.choice(list(places(document)))
    kinds = (int, float) if type(holder[key]) is float else (type(holder[key]),)
    alike = [odd for odd in ODD if odd is GONE or type(odd) in kinds]
    odd = chance.choice(alike if chance.random() < 0.8 else ODD)
    if odd is GONE:
        del holder[key]
    else:
        holder[key] = copy.deepcopy(odd)


def test_any_damage_to_a_run_is_read_or_refused(checked, bad):
    summary = (bad / "report.json").read_bytes()
    cases = b"[%b]" % b",".join((bad / "cases.jsonl").read_bytes().splitlines())
    chance, codes = random.Random(1), set()
    for _ in range(60):
        documents = [json.loads(summary), json.loads(cases)]
        for _ in range(3):
            spoil(chance.choice(documents), chance)
        (bad / "report.json").write_text(json.dumps(documents[0]))
        (bad / "cases.jsonl").write_text("".join(f"{json.dumps(c)}\n" for c in documents[1]))
        try:
            list(open_run(bad).cases())
        except InputError as error:
            assert error.mistakes[0].code in ("damaged_run", "future_format")
            codes.add(2)
        else:
            reader = chance.choice(["compare", "compare, as the baseline", "join", "regrade"])
            codes.add(checked.hardgate(*READERS[reader]).code)
    assert {0, 2} <= codes <= {0, 1, 2}


def test_any_damage_to_a_record_is_read_or_refused(checked, quick):
    (path,) = (checked.root / CHANGES_FOLDER).iterdir()
    content, chance, refused = path.read_bytes(), random.Random(1), 0
    whole = yaml.safe_load(content)
    whole["items"][0]["size"] = 0.1
    for number in range(400):
        document, cut = copy.deepcopy(whole), chance.randrange(len(content))
        spoil(document, chance)
        flipped = content[:cut] + chance.randbytes(1) + content[cut + 1 :]
        damaged = (content[:cut], flipped, document, document)[number % 4]
        quick.write(f"{CHANGES_FOLDER}/a.yml", damaged)
        try:
            (record,) = new_records(quick.root, None)
        except InputError as error:
            assert error.mistakes[0].place.file == f"{CHANGES_FOLDER}/a.yml"
            refused += 1
        else:
            assert record.reason.strip()
            assert all(item.size is None or math.isfinite(item.size) for item in record.items)
    assert 0 < refused < 400


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"format": 2}, "future_format"),
        ({"reason": " "}, "bad_record"),
        *(({"size": size}, "bad_record") for size in (float("nan"), float("inf"), 10**400)),
    ],
)
def test_a_record_cannot_accept_what_it_does_not_state(quick, change, code):
    item = {"digest": "d", "label": "expected_change", "what": "A drop."}
    record = {"format": 1, "id": "a", "reason": "Meant.", "items": [item]}
    (item if "size" in change else record).update(change)
    quick.write(f"{CHANGES_FOLDER}/a.yml", record)
    with pytest.raises(InputError) as raised:
        new_records(quick.root, None)
    assert raised.value.mistakes[0].code == code


def test_a_record_keeps_the_words_that_it_was_written_in(tmp_path):
    what = Message("store.no_reason")
    with using_language("zh"):
        item = Item(digest="d", label="expected_change", suite=None, what=what)
        write_record(tmp_path, "Meant.", None, [item])
    [record] = new_records(tmp_path, None)
    assert [(item.digest, str(item.what)) for item in record.items] == [("d", what.render("zh"))]


def test_a_wild_measure_still_gives_a_run_that_opens(quick):
    numbers = ["1e308", "1e308", "-1e308", "1e999", "9" * 400, "1e299", "1e200"]
    cases = [{"id": str(n), "say": f'{{"n": {x}}}'} for n, x in enumerate(numbers)]
    quick.suite(measures={"n": "$.n"}, checks=[{"contains": "n"}], cases=cases)
    assert quick.run("--out", "out").code == 0
    assert quick.hardgate("compare", "out", "out").code == 0
