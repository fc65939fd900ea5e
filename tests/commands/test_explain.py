"""`hardgate explain`, the page behind it, and the line that points at both."""

import re
from typing import get_args

import pytest

from hardgate.messages import LANGUAGES, using_language
from hardgate.model.report import ReasonCode
from hardgate.report.reason_page import error_texts, reason_texts
from support.project import REPOSITORY

REASONS = list(get_args(ReasonCode))
PAGE = "docs/reference/reason-codes.md"
# The calls that make a diagnostic.
RAISED = re.compile(
    r'(?:\b(?:refuse|diagnose|Diagnostic|mistake)\(|(?:diagnostics|found|mistakes)\.add\()\s*"(\w+)",'
)


@pytest.fixture(scope="module")
def source():
    return "\n".join(file.read_text("utf-8") for file in REPOSITORY.glob("src/hardgate/**/*.py"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_page_has_the_codes_of_the_source(source, language):
    with using_language(language):
        reasons, errors = list(reason_texts()), set(error_texts())
    assert reasons == REASONS
    # A note is worded like an error, and is never raised.
    assert set(RAISED.findall(source)) - errors == {"note"}, f"add it to {PAGE}, in each language"
    assert {code for code in errors if f'"{code}"' not in source} == set()


def test_both_languages_give_the_same_causes_and_keys():
    def outline(language):
        with using_language(language):
            texts = (reason_texts() | error_texts()).items()
        return {code: (t.count("\n- "), set(re.findall("`[^`]+`", t))) for code, t in texts}

    assert outline("zh") == outline("en")


@pytest.mark.parametrize(
    ("language", "said"),
    [("en", "A record can accept only the last cause."), ("zh", "只能放行最后一种情形。")],
)
def test_it_prints_one_section_as_text(quick, language, said):
    done = quick.hardgate("explain", "needs_review", "--language", language, env={"COLUMNS": "80"})
    assert (done.code, said in done.stdout) == (0, True)
    assert "docs/guides/noise.md" in done.stdout
    assert not re.search(r"\*\*|\]\(|##|bad_yaml|--resume", done.stdout)
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_it_lists_the_reasons_and_knows_the_errors(quick):
    assert re.findall(r"(?m)^(\w+)  ", quick.hardgate("explain").stdout) == REASONS
    assert list(quick.hardgate("explain", "--json").report["codes"]) == REASONS
    assert "cannot be parsed" in quick.hardgate("explain", "bad_yaml", "--json").report["text"]


@pytest.mark.parametrize(
    ("word", "remedy"), [("Needs-Reviews", "`needs_review`"), ("zzz", "`hardgate explain`")]
)
def test_an_unknown_code_is_refused(quick, word, remedy):
    done = quick.hardgate("explain", word)
    assert (done.code, done.stdout, remedy in done.stderr) == (2, "", True)


def test_only_a_blocked_run_ends_by_pointing_at_the_page(quick):
    def endings(expected):
        quick.suite(cases=[{"id": "a", "say": "yes", "expected": expected}])
        printed = quick.hardgate("run", "--out", "../run", env={"COLUMNS": "120"}).stdout
        written = (quick.root.parent / "run/report.md").read_text()
        return [text.splitlines()[-1] for text in (printed, written)]

    assert all("`hardgate explain cases_failed`" in each and PAGE in each for each in endings("no"))
    assert not any("explain" in each for each in endings("yes"))
