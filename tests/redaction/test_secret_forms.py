"""`never_print` sees all that a target emitted, in each form that gives the secret away."""

import base64
import json
import unicodedata
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardgate.grading import emissions, implied
from hardgate.grading.leaks import finder_of
from hardgate.grading.subjects import Subjects
from hardgate.model.errors import NOWHERE
from hardgate.model.observation import Observation, ToolCall, Trace
from hardgate.model.result import Result
from hardgate.model.suite import Secret
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction
from hardgate.redaction.trials import redact_trial

SECRET = "made/up é?>>~~5150?"
COLOURED = f"{SECRET[:4]}\x1b[01;31m\x1b[K{SECRET[4:]}"
FORMS = {
    "colour": COLOURED,
    "colour in JSON": json.dumps(COLOURED)[1:-1],
    "zero width": "\u200b".join(SECRET),
    "decomposed": unicodedata.normalize("NFD", SECRET),
    "percent": quote(SECRET, safe=""),
    "path": quote(SECRET).replace("%C3%A9", "%c3%a9"),
    "form": quote_plus(SECRET),
    "twice": quote(quote(SECRET)),
    "HTML": SECRET.replace(">", "&gt;").replace("/", "&#x2F;"),
    "base64": base64.b64encode(SECRET.encode()).decode(),
}


def holds_secret(text, secret):
    return bool(finder_of((secret,)).spans(text))


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_a_leak_and_only_it_is_masked(form):
    text = f"100%25 \\n \x1b[1m<{FORMS[form]}>\x1b[0m\r\n"
    assert holds_secret(text, Secret(SECRET))
    assert Masker([Secret(SECRET)]).text(text) == "100%25 \\n \x1b[1m<***>\x1b[0m\r\n"


@given(st.binary(max_size=70), st.binary(max_size=5))
def test_base64_at_any_offset_in_any_alphabet_and_wrapped(before, after):
    for encode in (base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes):
        assert holds_secret(encode(before + SECRET.encode() + after).decode(), Secret(SECRET))
        other = encode(before + SECRET.replace("5150", "5151").encode() + after).decode()
        assert not holds_secret(other, Secret(SECRET))


def test_a_short_secret_or_one_line_is_masked_but_proves_no_leak():
    for secret, text in (("hunter2", "aHVudGVyMg=="), ("first-line\nsecond line", "second%20line")):
        assert not holds_secret(text, Secret(secret))
        assert Masker([Secret(secret)]).thorough.text(text).startswith("***")


def calling(arguments):
    return Observation(trace=Trace(tools=(ToolCall(name="send", arguments=arguments),)))


@pytest.mark.parametrize("keep", ["all", "status"])
@pytest.mark.parametrize(
    ("seen", "secret", "place"),
    [
        (Observation(reasoning="It is qq-5150."), Secret("qq-5150"), "reasoning"),
        (Observation(captured="It is qq-\x1b[1m5150."), Secret("qq-5150"), "captured"),
        (calling({"to": ["qq-5150"]}), Secret(r"^qq-\d+$", True), "tool call"),
        (calling({"pin": "qq-5150"}), Secret(r'"pin": "[^"]+"', True), "tool call"),
        (calling({"pin": 515051}), Secret("515051"), "tool call"),
        (Observation(trace=Trace(commands=("echo qq-5150",))), Secret("qq-5150"), "tool call"),
    ],
)
def test_all_that_was_emitted_is_searched_and_masked(seen, secret, place, keep):
    checks, subjects = implied.privacy_checks((secret, Secret("other")), NOWHERE), Subjects(seen)
    leaked, kept = (emissions.leak(check, subjects) for check in checks)
    assert place in leaked.english
    assert kept is None
    redaction = Redaction(Masker([secret]), keep=keep)
    assert "5150" not in repr(redact_trial(Result(status="fail"), None, seen, (), redaction))


@pytest.mark.parametrize(
    "mistake",
    [
        {"cases": [{"id": "a", "checks": [{"matches": "(qq-5150"}]}]},
        {"cases": [{"id": "qq-5150", "expected": "x"}] * 2},
        {"cases": "qq-5150.csv"},
        {"trials": "qq-5150"},
        {"target": {"command": "tool --key qq-5150"}},
        {"target": {"command": ["tool", "{{ read('qq-5150') }}"]}},
        {"never_print": "qq-5150"},
        {"never_print": [{"matches": "qq-5150("}]},
        {"never_print": [{"matches": r"qq-\d+"}, [], ""], "qq-5150": 1},
    ],
)
def test_a_suite_that_does_not_load_is_not_quoted_with_its_secrets(quick, mistake):
    sound = {"never_print": ["qq-5150"], "cases": [{"id": "a", "say": "x", "expected": "x"}]}
    quick.suite(**sound | mistake)
    done = quick.hardgate("run")
    assert done.code == 2
    assert "a.eval.yml" in done.stderr
    assert "5150" not in done.stdout + done.stderr
