import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardgate.decision.shrinking import shrink_value

PROSE = "The quick brown fox\n跳过了懒狗，然后 BOOM 地一声\njumps over the lazy dog.\n" * 30
ORDER = {"user": {"name": "张三", "age": 41}, "items": [{"qty": 2}, {"qty": -37, "sku": "b"}]}


def has_negative_quantity(order):
    return any(item.get("qty", 0) < 0 for item in order.get("items", []))


def parses_with_negative_quantity(text):
    try:
        return has_negative_quantity(json.loads(text))
    except (ValueError, AttributeError):
        return False


@pytest.mark.parametrize(
    ("value", "fails", "smallest"),
    [
        (PROSE, lambda text: "BOOM" in text, "BOOM"),
        (PROSE, lambda text: "懒狗" in text and "z" in text, "懒狗z"),
        (list(range(500)), lambda items: 17 in items and 400 in items, [17, 400]),
        (ORDER, has_negative_quantity, {"items": [{"qty": -1}]}),
        (json.dumps(ORDER, indent=2), parses_with_negative_quantity, '{"items":[{"qty":-1}]}'),
        ([1, [2, [[None], 3]]], lambda items: "None" in str(items), [None]),
        (10**9, lambda number: number > 255, 256),
        (300.5, lambda number: number > 255, 256),
        ([True, 0.5], lambda items: len(items) == 2 and items[1] > 0, [True, 0.5]),
        ("[" * 400 + "]" * 400, lambda text: "[]" in text, "[]"),
        ("anything", lambda _: True, ""),
    ],
    ids=range(11),
)
def test_finds_the_smallest_failure_in_few_attempts(value, fails, smallest):
    shrunk = shrink_value(value, fails, 100)
    assert (shrunk.value, shrunk.minimal) == (smallest, True)


def test_attempts_are_bounded_and_never_repeated():
    seen = []

    def fails(text):
        seen.append(text)
        return text.count("o") >= 60

    shrunk = shrink_value(PROSE, fails, 12)
    assert (shrunk.attempts, len(seen), len(set(seen)), shrunk.minimal) == (12, 12, 12, False)
    assert fails(shrunk.value)
    assert len(shrunk.value) < len(PROSE)


@given(st.text("ab \n", max_size=30), st.integers(2, 5))
def test_no_character_of_the_result_can_go(text, modulus):
    def fails(candidate):
        return sum(map(ord, candidate)) % modulus == sum(map(ord, text)) % modulus

    result = shrink_value(text, fails, 10_000).value
    assert fails(result)
    assert not any(fails(result[:i] + result[i + 1 :]) for i in range(len(result)))
