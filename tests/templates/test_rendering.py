from collections import ChainMap
from collections.abc import Mapping
from itertools import product

import pytest

from hardgate.model.errors import InputError, Location
from hardgate.model.values import FixturePath, WrittenFloat, WrittenList
from hardgate.templates.compiler import compile_value

PRICE = WrittenFloat(1.1).spelled("1.10")


def compiled(text):
    return compile_value(text, Location("a.yml", 3))


def render(text, **scope):
    return compiled(text).render(scope)


@pytest.mark.parametrize("tag", ["{{ x }}", "{{ x | lower }}", "{% if x %}a{% endif %}"])
def test_line_ends_stay_as_written(tag):
    for ends in product(["\n", "\r\n", "\r", "\u2028"], repeat=3):
        text = "{0}@{1}-{1}@{2}".format(*ends)
        assert render(text.replace("@", tag), x="a") == text.replace("@", "a")


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("a\r\n{%- if x -%}\n\rb\r{% endif %}\r\n", "ab\r\r\n"),
        ("{{ x\r\n|\nlength }}\r{% raw %}\n{{\r\n{% endraw %}\r", "4\r\n{{\r\n\r"),
        ("{{ x | replace('\r\n', '\r') }}\n", "a\rb\n"),
    ],
)
def test_line_ends_in_and_beside_tags(template, text):
    assert render(template, x="a\r\nb") == text


@pytest.mark.parametrize(
    "value", [PRICE, WrittenList([1]).spelled("[ 1 ]"), {"a": [PRICE]}, FixturePath("a"), None, 7]
)
def test_a_lone_name_gives_the_value_itself(value):
    assert render("{{ x }}", x=value) is value


def test_a_value_keeps_its_spelling_in_text():
    assert render("{{ a }} {{ b }} {{ c }}", a=PRICE, b=None, c=["票"]) == '1.10 null ["票"]'


@pytest.mark.parametrize(
    "name",
    [
        "range",
        "dict",
        "namespace",
        "cycler",
        "问题",
        "问题①",
        "m²",
        "result",
        "loop",
        "class",
        "in",
    ],
)
def test_a_field_may_have_any_name(name):
    for text, value in [("{{ @ }}", "a"), ("<{{ @ }}>", "<a>"), ("{{ @ | upper }}", "A")]:
        template = compiled(text.replace("@", name))
        assert (template.render({name: "a"}), template.names) == (value, {name})
        with pytest.raises(InputError, match=f"a.yml:3: `{name}` is not defined"):
            template.render({})


def test_names_that_look_alike_stay_apart():
    scope = {"a": 1, "ａ": 2, "d": {"ａ": 3}}
    assert render("{{ a }}{{ ａ }}{{ d.ａ }}", **scope) == "123"


def test_calling_a_function_of_jinjas_reads_no_name():
    assert compiled("{{ range(n) }}{{ dict(a=1) }}").names == {"n"}
    assert render("{{ range(range) }}", range=2) == [0, 1]


@pytest.mark.parametrize("text", ["{{ source }}", "From {{ source }}"])
def test_a_function_does_not_stand_in_for_a_missing_field(text):
    with pytest.raises(InputError, match="`source` is not defined"):
        render(text, source=len)


def test_a_missing_key_lists_the_others():
    with pytest.raises(InputError, match="fails: there is no `c` among: a, b"):
        render("{{ x.c }}", x={"a": 1, "b": 2})
    assert render("{{ x.c | default(3) }}", x={}) == 3


def test_a_filter_gives_a_list():
    assert render("{{ x | select | length }}", x=[0, 1]) == 1
    assert render("{{ 'some' if x | select else 'none' }}", x=[0]) == "none"


def test_a_scope_is_any_mapping_and_is_not_copied():
    class Endless(Mapping):
        __iter__ = __len__ = None

        def __getitem__(self, name):
            return name

    template = compiled("{% for c in ab %}{{ c }}{{ x }}{% endfor %}")
    assert template.render(ChainMap({"x": 1}, Endless())) == "a1b1"
