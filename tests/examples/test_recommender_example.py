from fractions import Fraction

import pytest

from support.examples import copy_example, failing, mutate

KNOWN_MISSES = {"data-07", "documents-06", "writing-05"}


@pytest.fixture
def recommender(project):
    return copy_example(project, "recommender")


def test_both_suites_pass_and_every_miss_is_a_known_one(recommender):
    outcome = recommender.run()
    assert outcome.reasons == set()
    suites = {suite["name"]: suite for suite in outcome.report["suites"]}
    requests = suites["recommender"]
    assert failing(requests) == KNOWN_MISSES
    assert {case["id"] for case in requests["cases"] if case["known_miss"]} == KNOWN_MISSES
    assert requests["metrics"]["hit@3"]["value"] == 27 / 30

    # Two of the eight requests get an off-topic result first and a right one second.
    metrics = suites["discovery"]["metrics"]
    assert metrics["topic.hit@5"]["value"] == metrics["keyword.hit@5"]["value"] == 1
    assert metrics["topic.hit@1"]["value"] == Fraction(6, 8)
    assert metrics["topic.mrr"]["value"] == Fraction(7, 8)


def test_word_boundaries_that_chinese_lacks_breach_the_threshold(recommender):
    mutate(recommender, "recommender.py", "if keyword.isascii():", "if True:")
    mutate(recommender, "recommender.py", "(?<![a-z])", r"\b")
    outcome = recommender.run("recommender.eval.yml")
    assert outcome.reasons == {"threshold_breached"}
    assert failing(outcome.suite) > KNOWN_MISSES | {"documents-01", "data-04"}


def test_renaming_a_skill_that_cases_want_is_an_input_error(recommender):
    mutate(recommender, "catalog.json", '"chart-maker"', '"chart-studio"')
    errors = recommender.run("recommender.eval.yml").errors
    assert all("chart-maker" in error["message"] for error in errors)
    assert [(error["file"], error["line"]) for error in errors] == [
        ("requests.jsonl", 4),
        ("requests.jsonl", 29),
    ]
