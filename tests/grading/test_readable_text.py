"""Every text check sees what a reader sees, unless it names what a reader does not."""

import json

import pytest

from hardgate.grading.claims import holds_claim
from hardgate.grading.patterns import view_of_pattern
from hardgate.grading.text import View

LINK = "\x1b]8;;https://example.test\x1b\\docs\x1b]8;;\x1b\\"
PRINTED = f"\x1b[1;31mERROR\x1b(B\x1b[m: cafe\u0301\r\nsee {LINK}\r\r\n\x1b[0m"
READ = "ERROR: café\nsee docs"


def holding_and_failing(quick, output, hold, fail, **keys):
    statuses = quick.printing(output, [*hold, *fail], **keys)
    found = list(zip([*hold, *fail], statuses, strict=True))
    assert found == [(c, "pass") for c in hold] + [(c, "fail") for c in fail]


def test_a_terminal_link_hides_no_forbidden_address(quick):
    hold = [{"equals": "docs"}, {"not_contains": "8;"}, {"not_equals": "https://example.test"}]
    fail = [
        {"contains": "example.test"},
        {"not_contains": "example.test"},
        {"not_contains_any": ["x", "https"]},
        {"not_matches": "^https://"},
    ]
    holding_and_failing(quick, LINK, hold, fail)
    assert holds_claim(LINK, "example.test")


@pytest.mark.parametrize("at", ["output", "stderr", "file:out", "$.text"])
def test_each_text_check_sees_the_same_text(quick, at):
    text = READ + "\n" * (at == "$.text")
    hold = [
        {"equals": text},
        {"equals": text.replace("é", "e\u0301")},
        {"equals": text.upper(), "ignore_case": True},
        {"one_of": ["x", text]},
        {"contains_all": ["ERROR: café\n", "\x1b[1;31m", "\r\n"]},
        {"in_order": ["ERROR:", "café", "see docs"]},
        {"starts_with": "ERROR:"},
        {"ends_with": "see docs\n"},
        {"matches": r"(?m)^ERROR: \w{4}$"},
        {"length": len(text)},
        {"similar": {"to": READ, "min": 1}},
        {"not_matches": r"\d"},
        {"not_matches": r"(?m)[^\S\n]$"},
        {"not_contains": "31"},
    ]
    fail = [
        {"not_equals": text},
        {"not_contains": "café"},
        {"not_contains_any": ["\x1b[5m", "ERROR: caf"]},
        {"not_matches": "(?m)^ERROR: café$"},
        {"not_matches": r"(?m)^ERROR: café\r?$"},
        {"contains": "cafe"},
    ]
    script = 'printf %s "$1" | tee "$2/out"; printf %s "$1" >&2'
    holding_and_failing(
        quick,
        {"text": PRINTED} if at == "$.text" else PRINTED,
        *([{"at": at, **check} for check in checks] for checks in (hold, fail)),
        target={"command": ["sh", "-c", script, "sh", "{{ say }}", "{{ tmp }}"]},
    )


def test_a_contract_against_colour_or_crlf_still_catches_them(quick):
    contracts = [
        *({"not_contains": text} for text in ("\x1b", "\x1b[", "[0m", "\r", "\u0301")),
        {"not_matches": r"\x1b\["},
        {"not_matches": r"\[[0-9;]*m"},
        {"not_matches": r"\r$"},
        {"matches": r"\A[ -~é\n]*\Z"},
    ]
    assert set(quick.printing(PRINTED + "\r\n", contracts)) == {"fail"}
    assert set(quick.printing(READ, contracts)) == {"pass"}


@pytest.mark.parametrize(
    ("view", "patterns"),
    [
        (View(escape_codes=True), [r"\x1B", r"\033", r"\u001b", r"\N{ESCAPE}", r"[^\x1b]", "\x1b"]),
        (View(carriage_returns=True), [r"\r", r"\x0d", r"\015", r"[ \t\r]+$", r"[^\r]", "\r"]),
        (View(), [r"[^\r\n]", r"a\r?\nb", r"[\r\n]+"]),
        (View(combining_marks=True), ["[\uf900-\ufaff]", r"[\uf900-\ufaff]", r"\u2126"]),
        (View(escape_codes=True), [r"[\x00-\x1f]", r"\p{Cc}", "[[:cntrl:]]", r"[^\x20-\x7e]"]),
        (View(True, True), [r"[\x00-\x08\x0b-\x1f]", r"[^\x20-\x7e\n]"]),
        (View(combining_marks=True), [r"\p{M}", r"[\u0300-\u036f]"]),
        (View(), [r"C:\\root", r"\s\S\w\W\d\D.\b\B", r"[^\n]", r"\[\w+\]", r"(a)\1", r"\[main"]),
        (View(), [r"\A.*\Z", r"[^\x00-\x7f]", r"[\s\S]", r"\p{Han}", r"\[.*m"]),
    ],
)
def test_what_a_pattern_names(view, patterns):
    assert {p: view_of_pattern(p) for p in patterns} == dict.fromkeys(patterns, view)


def test_no_program_reads_coloured_json_but_a_reader_sees_a_number(quick):
    document = [{"json": True}, {"has_fields": {"a": 1}}, {"at": "$.a", "equals": 1}]
    holding_and_failing(quick, '\x1b[1m{"a": 1}\x1b[0m', [{"contains": '{"a": 1}'}], document)
    holding_and_failing(quick, "\x1b[33m5\x1b[39m\n", [{"equals": 5}, {"min": 5}], [{"json": True}])


def test_keys_items_lines_and_conditions(quick):
    value = {"cle\u0301": ["\x1b[1me\u0301\x1b[0m", "a\r\nb"]}
    hold = [{"has_fields": {"clé": ["é", "a\nb"]}}, {"at": "$.*[*]", "contains": "é"}]
    holding_and_failing(quick, value, hold, [{"at": "$.*[*]", "not_contains": "a\nb"}])
    last = {"at": "last_line", "equals": "done"}
    guarded = {"when": {"contains": "10%\ndone"}, "equals": "x"}
    holding_and_failing(quick, "10%\r\x1b[32mdone\n\x1b[0m", [last], [guarded])


@pytest.mark.parametrize(
    ("printed", "expected", "status"),
    [
        (PRINTED, READ, "pass"),
        ("a\nb", "a\r\nb", "pass"),
        ("\x1b[1mok\x1b[0m\r\n", "\x1b[1mok\x1b[0m", "pass"),
        ("ok", "\x1b[1mok\x1b[0m", "fail"),
        (json.dumps(["e\u0301"]), ["é"], "pass"),
    ],
)
def test_expected(quick, printed, expected, status):
    quick.suite(cases=[{"id": "a", "say": printed, "expected": expected}])
    assert quick.run().statuses == {"a": status}


@pytest.mark.parametrize("match", ["id", "label", "keyword", "word"])
def test_a_ranking_finds_a_coloured_or_decomposed_result(quick, match):
    case = {"id": "a", "say": "\x1b[0m\r\n\x1b[1mcaf\x1b[0me\u0301\r\ntea", "best": ["café"]}
    ranking = {"results": "output", "relevant": "best", "k": 1, "match": match}
    quick.suite(ranking=ranking, cases=[case])
    assert quick.run().statuses == {"a": "pass"}


def test_a_path_finds_a_key_however_its_accents_are_written(quick):
    checks = [{"at": "$['caf\u00e9']", "exists": False}, {"at": "$['the\u0301']", "equals": 2}]
    assert quick.printing({"cafe\u0301": 1, "th\u00e9": 2}, checks) == ["fail", "pass"]
