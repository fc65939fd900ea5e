"""The keys under which authors write the parts of their evals."""

from collections.abc import Iterable, Mapping

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json

PROMPT = ("prompt", "query", "question", "task", "input", "user_prompt", "user_input", "request")
ID = ("id", "eval_id", "case_id")
NAME = ("name", "eval_name", "title", "slug")
FILES = ("files", "input_files", "attachments")
STATEMENTS = (
    *("assertions", "expectations", "expected_behavior", "expected_behaviors"),
    *("expected_behaviour", "criteria", "success_criteria", "pass_criteria", "checks", "rubric"),
)
OUTCOME = ("expected_output", "expected_outcome", "expected_result", "ground_truth", "expected")
"""A description of success, which counts only where there are no statements."""
SHOULD_TRIGGER = ("should_trigger", "should_activate", "should_fire", "expected_trigger")
LISTS = ("evals", "cases", "test_cases", "queries", "trigger_evals")
POSITIVE = ("should_trigger", "positive", "positives")
NEGATIVE = ("should_not_trigger", "shouldnt_trigger", "negative", "negatives")

_WORD_BREAK = lazy_pattern(r"(?<=[a-z])(?=[A-Z])|[- ]")


def snake_case(key: str) -> str:
    return _WORD_BREAK.sub("_", key.strip()).lower()


def keys_among(written: Mapping[str, Json], spellings: Iterable[str]) -> list[str]:
    """Those of its keys that hold something, in the order of `spellings`."""
    filled = [(snake_case(k), k) for k, v in written.items() if v not in (None, "", [], {})]
    return [key for spelling in spellings for word, key in filled if word == spelling]


def value_among(written: Mapping[str, Json], spellings: Iterable[str]) -> Json:
    return next((written[key] for key in keys_among(written, spellings)), None)
