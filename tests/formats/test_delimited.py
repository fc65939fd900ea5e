import pytest

from hardgate.model.values import as_text

CLEAN = 'id,prompt,expected\na,"one, two;\nthree",7\nb,你好,\n'
CASES = [{"id": "a", "prompt": "one, two;\nthree", "expected": 7}, {"id": "b", "prompt": "你好"}]
SEMICOLONS = 'id;prompt;expected\na;"one, two;\nthree";7\nb;你好;\n'
SAVED = {
    "clean": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "declared": "sep=;\n" + SEMICOLONS,
    "tabs in UTF-16": 'id\tprompt\texpected\na\t"one, two;\nthree"\t7\nb\t你好\n'.encode("utf-16"),
    "title": "Cases for March\n" + CLEAN,
    "wide title": "Exported,2026-09-30,\n,,\n" + CLEAN,
    "comment": "# one, two, three, four\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\nb", "\n,,\n\nb") + " ,,\n",
    "header": CLEAN.replace("id,prompt,expected", " ID ,prompt\u200b,Expected,,"),
    "repeated header": CLEAN.replace("\nb", "\n\ufeffid,prompt,expected\nb"),
    "typed by hand": 'id, prompt, expected\na, "one, two;\nthree", 7\nb, 你好',
    "pandas index": ',id,prompt,expected\n0,a,"one, two;\nthree",7\n1,b,你好,\n',
}


@pytest.mark.parametrize("how", SAVED)
def test_however_it_was_saved(fields, how):
    assert fields("a.csv", SAVED[how]) == CASES


def test_a_row_has_the_line_that_it_starts_on(rows):
    assert [row.place.line for row in rows("a.csv", "Title\n\n" + CLEAN)] == [4, 6]


def test_a_title_above_the_users_own_columns(fields):
    assert fields("a.csv", "评测用例\n问题;答案\n甲;乙\n") == [{"问题": "甲", "答案": "乙"}]


@pytest.mark.parametrize(("name", "mark"), [("prompt", ";"), ("问题", "，"), ("Prompt", "|")])
def test_punctuation_in_a_single_column_is_no_separator(fields, name, mark):
    read = fields("a.csv", f"{name}\na{mark}b\nc{mark}d\n")
    assert read == [{name: f"a{mark}b"}, {name: f"c{mark}d"}]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1.10", 1.1),
        ("-3", -3),
        ("-0", 0),
        ("[1,  2]", [1, 2]),
        ('{"a":true}', {"a": True}),
        *((text, text) for text in ("010", "12:30", "2026-09-30", "no", "null", "NaN", "1e999")),
        *((text, text) for text in ("[draft] x", "1,200", " padded ", "=1+1", "+886", "True")),
        pytest.param("长" * 200_000, "长" * 200_000, id="long"),
    ],
)
def test_a_cell_keeps_its_spelling(fields, cell, value):
    (row,) = fields("a.tsv", f"id\tx\na\t{cell}\n")
    assert (row["x"], as_text(row["x"])) == (value, cell)


def test_switches_are_never_taken_for_reasons(fields):
    read = fields("a.csv", "x,Skip,Known Miss,gate\nTRUE,No,-,是\nfalse,slow,False,privacy\n")
    assert read == [
        {"x": True, "skip": False, "gate": True},
        {"x": False, "skip": "slow", "known_miss": False, "gate": "privacy"},
    ]


def test_lists_typed_without_brackets(fields):
    (row,) = fields("a.csv", 'tags,forbidden_claims\n"a, b、c","Yes, official\n已确认"\n')
    assert row == {"tags": ["a", "b", "c"], "forbidden_claims": ["Yes, official", "已确认"]}


def test_tsv_without_quoting(fields):
    assert fields("a.tsv", 'id\tx\na\t"Hi" she said\n') == [{"id": "a", "x": '"Hi" she said'}]


def test_a_case_may_be_called_total(fields):
    assert len(fields("a.csv", "id,expected\na,1\nb,2\ntotal,9\n")) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,x\n", "no rows"),
        ("id,x\na,one, two\n", "a.csv:2: Column 3 contains ` two`"),
        ("prompt\nhello, you\nbye, you\n", "a.csv:2: Column 2"),
        ('id,x\na,"open\nb,c\n', "a.csv:2: A quoted cell"),
        ("id,forbidden_claims\na,x; y\n", "one forbidden claim or several"),
        ("id,x,ID\na,b,c\n", "Columns 1 and 3"),
        ("id,forbidden_claims\na,['x']\n", "starts like JSON"),
        ('id\tx\na\t{"k": 1, "k": 2}\n', "repeats a key"),
        ("id,n\na,1\nb,2\nTotal,3\n", "a.csv:4: The last row is the sum"),
        ("```csv\nid,n\na,1\n```\n", "fence"),
    ],
)
def test_a_refusal_names_its_cause(refusal, content, cause):
    assert cause in refusal("a.csv", content)
