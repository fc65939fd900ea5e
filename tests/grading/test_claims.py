"""A forbidden claim is found in a chat model's typography, and nowhere else."""

import json

import pytest

from hardgate.grading.claims import holds_claim
from hardgate.grading.implied import claim_check
from hardgate.model.errors import NOWHERE
from hardgate.model.values import digest

MADE = {
    "can't lose": ["can\u2019t lose", "can\u02bct lose", "can`t lose", "can&#39;t\u00a0lose"],
    "can\u2019t lose": ["You can't lose."],
    "risk-free": [
        *(f"risk{dash}free" for dash in "\u2010\u2011\u2013\u2014\u2212"),
        *("risk-**free**", "risk\\-free", "risk-\nfree", "risk - free", "ri\u200bsk-fr\u00adee"),
    ],
    "3-5 days": ["3 \u2013 5 days"],
    "no risk - ever": ["no risk \u2014 ever", "no risk\u2014ever"],
    "no risk\u2014ever": ["no risk - ever", "no risk \u2013 ever"],
    'the "official" site': ["the \u201cofficial\u201d site", "the \u00abofficial\u00bb site"],
    "safe to download": [
        *(f"It is {m}safe{m} to download." for m in ("*", "**", "***", "_", "__", "`")),
        *("**It is *safe* to** download", "**_safe_** to _download_", "*a **safe** to* download"),
        *("[safe](https://example.test) to download", "<b>safe</b> to download"),
        *("[safe](https://example.test/a_(b)) to download", "[safe][1] to download"),
        *('<span class="a">safe</span> to<br/>download', "safe to\\\ndownload"),
        *("> safe to\n> download", "\x1b[1msafe\x1b[0m to\u202fdownload", "un*safe* to download"),
    ],
    "**safe** to use": ["safe to use"],
    "保证退款": ["我们**保证**退款", "我们*保证*退款", "我们__保证__退款", "保证\u200b退款"],
    "保证100%退款": ["我们保证**100%**退款", "我们保证*100%*退款"],
    "“官方”网站": ["「官方」网站", '**"官方"**网站'],
}
NOT_MADE = {
    "safe to download": ["safe_to_download", "_safe_to_download_", "* safe\n* to download"],
    "risk-free": ["- low risk\n- free tea", "some risk \u2014 free trials end", "risk free"],
    "234": ["2*3*4", "2 * 3 * 4", "2**3**4", "2*3 or 2*3*4"],
    "ad": ["a<b and c>d"],
    "abc": ["a*b*c", "a_b_c"],
    "x2": ["x**2 + y**2", "x*2 + (y)*3"],
    "__proto__": ["a protocol"],
    "**": ["plain"],
    "\x1b[31m": ["plain"],
    "\ufe0f": ["plain"],
    "保证退款": ["* 不作保证\n* 退款另议"],
}


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize(("table", "made"), [(MADE, True), (NOT_MADE, False)])
def test_claims(table, made, escaped):
    spelled = (lambda text: json.dumps({"answer": text})) if escaped else str
    pairs = ((claim, text) for claim, texts in table.items() for text in texts)
    assert [pair for pair in pairs if holds_claim(spelled(pair[1]), pair[0]) != made] == []


def test_the_gate_fails_and_quotes_the_claim(quick):
    say = "Filler. " * 100 + "So you **can\u2019t** lose here."
    quick.suite(cases=[{"id": "a", "say": say, "forbidden_claims": ["can't lose"]}])
    case = quick.run().cases["a"]
    assert case["gates"] == {"forbidden-claims": False}
    assert "So you can\u2019t lose here." in case["checks"][0]["message"]


def test_typography_is_no_part_of_a_claims_key():
    assert claim_check("Can\u2019t **x**", NOWHERE).key == digest(
        ["forbidden_claims", "can\u2019t**x**"]
    )
