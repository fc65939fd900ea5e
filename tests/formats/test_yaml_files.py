import math

import pytest

from hardgate.formats.yaml_files import dump_yaml, parse_yaml
from hardgate.model.errors import InputError, Location
from hardgate.model.located import place_of
from hardgate.model.values import as_text


def mistakes(text):
    with pytest.raises(InputError) as caught:
        parse_yaml(text, "f")
    return [str(mistake) for mistake in caught.value.mistakes]


@pytest.mark.parametrize(
    "text", ["no", "on", "010", "12:30", "2026-09-30", "1_000", "12e4567", "=", "9" * 5000]
)
def test_what_only_looks_typed_stays_text(text):
    assert parse_yaml(f"a: {text}", "f") == {"a": text}


@pytest.mark.parametrize(
    ("text", "value"), [("1.10", 1.1), ("+886", 886), ("1e3", 1000), ("0x1F", 31), (".5", 0.5)]
)
def test_a_number_keeps_its_spelling(text, value):
    read = parse_yaml(f"a: {text}", "f")
    assert (read["a"], as_text(read["a"])) == (value, text)
    assert dump_yaml(read) == f"a: {text}\n"


def test_words_tags_and_keys():
    read = parse_yaml("1: ~\ntrue: TRUE\n1.10: !!str 5\nnull: '7'\nx: -.inf", "f")
    assert read == {"1": None, "true": True, "1.10": "5", "null": "7", "x": -math.inf}


def test_keys_and_items_know_their_lines():
    read = parse_yaml("# about\na: 1\nb:\n  - x\n\n  - y\n", "f")
    assert place_of(read, "b", Location()) == Location("f", 3)
    assert place_of(read["b"], 1, Location()) == Location("f", 6)


def test_own_keys_win_over_merged_ones_and_the_first_merge_over_the_next():
    read = parse_yaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}", "f")
    assert read["c"] == {"x": 3, "y": 1, "z": 2}


def test_every_repeated_key_is_given_with_both_places():
    first, second = mistakes('1: a\nb:\n  c: 1\n  c: 2\n"1": d\n')
    assert first.startswith("f:4: The key `c` is repeated: it is also at f:3")
    assert second.startswith("f:5: The key `1` is repeated: it is also at f:1")


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
REFUSALS = {
    "template": ("a: {{ x }}", "Put quotes"),
    "template and text": ("a: {{ x }} more", "Put quotes"),
    "template in a list": ("a: [b, --c={{ x }}]", "Put quotes"),
    "tab": ("a:\n\tb: 1", "tab"),
    "backslash": ('a: "\\d+"', "single quotes"),
    "wide colon": ("a：1\nb: 2", "ASCII colon"),
    "wide space": ("a:\xa01\nb: 2", "ASCII colon"),
    "fence": ("```yaml\na: 1\n```", "fence"),
    "control": ("a: 1\nb: \x1b", "f:2: YAML does not allow"),
    "two documents": ("a: 1\n---\nb: 2", "second YAML document"),
    "python tag": ("a: !!python/name:os.getcwd x", "not supported"),
    "glob": ("a: *py", "quotes"),
    "cycle": ("&a [*a]", "refers to itself"),
    "merged text": ("<<: 1", "merges mappings"),
    "bomb": (BOMB, "limit of 1,000,000 values"),
    "long text bomb": (f"a: &a {'x' * 10**6}\nb: [{'*a, ' * 200}]", "limit of 1,000,000 values"),
    "tower of aliases": (TOWER, "limit of 100"),
    "flow nesting": ("[" * 200_000, "limit of 100"),
    "block nesting": ("- " * 200_000, "limit of 100"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_its_cause(name):
    text, cause = REFUSALS[name]
    assert cause in mistakes(text)[0]
