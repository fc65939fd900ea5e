"""One search for all the entries of `never_print` finds what a search for each entry finds."""

import base64
import json
import re
import unicodedata
from urllib.parse import quote

import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hardgate.grading import emissions, implied, leaks, patterns
from hardgate.grading.leaks import SecretFinder
from hardgate.grading.phrases import Phrases, caseless, needed_phrase
from hardgate.grading.subjects import Subjects
from hardgate.model.errors import NOWHERE
from hardgate.model.observation import Observation
from hardgate.model.suite import Secret
from hardgate.model.values import as_text

# Few letters, so that phrases overlap and contain each other.
LETTERS = [*"aAb +密钥é😀\0\ud800", "e\u0301", "\r\n", "ab" * 150]
WORDS = st.lists(st.sampled_from(LETTERS), min_size=1, max_size=5).map("".join)
DISGUISES = [
    str,
    str.upper,
    "\u200b".join,
    lambda text: json.dumps(text)[1:-1],
    lambda text: quote(text, errors="replace"),
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: base64.encodebytes(text.encode("utf-8", "replace")).decode(),
]
SYNTAX = [
    *(
        "a",
        "k",
        "s",
        "i",
        "ss",
        "密",
        "İ",
        "ß",
        " ",
        ".",
        r"\.",
        r"\d",
        r"\x61",
        r"\b",
        "[ak]",
        "[^]]",
    ),
    *("?", "*", "+", "{0}", "{2}", "{,1}", "|", "(a|k)", "(?:as)", "(?!a)", "(?#k)", "{e<=1}"),
]


class NaivePhrases:
    def __init__(self, phrases):
        self.phrases = [phrase for phrase in phrases if phrase]

    def apart(self, text):
        return [
            (p, found.start()) for p in self.phrases for found in re.finditer(re.escape(p), text)
        ]

    def everywhere(self, text):
        return [(p, n) for p in self.phrases for n in range(len(text)) if text.startswith(p, n)]


@given(st.sets(WORDS, max_size=6), st.lists(WORDS, max_size=4).map("".join))
def test_phrases_are_found_wherever_they_stand(phrases, text):
    fast, naive = Phrases(phrases), NaivePhrases(phrases)
    assert sorted(fast.everywhere(text)) == sorted(naive.everywhere(text))
    assert sorted(fast.apart(text)) == sorted(naive.apart(text))


@given(st.lists(WORDS, min_size=1, max_size=5, unique=True), st.data())
def test_each_secret_has_the_places_that_a_search_for_it_alone_finds(words, data):
    pieces = st.tuples(st.sampled_from(DISGUISES), st.sampled_from(words))
    text = "".join(disguise(word) for disguise, word in data.draw(st.lists(pieces, max_size=4)))
    secrets = [*map(Secret, words), *(Secret(f"(?i){re.escape(w)}", True) for w in words[:2])]
    together = SecretFinder(secrets).places(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(leaks, "Phrases", NaivePhrases)
        patch.setattr(leaks, "needed_phrase", lambda _: "")
        apart = [place for secret in secrets for place in SecretFinder([secret]).places(text)]
    assert sorted(together) == sorted(apart)


@settings(max_examples=300)
@given(
    st.sampled_from(["", "(?i)", "(?x)", "(?fi)"]), st.lists(st.sampled_from(SYNTAX), max_size=4)
)
def test_no_text_that_a_pattern_matches_lacks_its_phrase(flags, parts):
    try:
        pattern = regex.compile(flags + "".join(parts))
    except regex.error:
        assume(False)
    letters = ["", *"aAkK\u212asſiIİıß密 .1"]
    for text in (first + second for first in letters for second in letters):
        assert needed_phrase(pattern.pattern) in caseless(text) or not pattern.search(text)


def test_a_reply_is_read_once_and_only_the_patterns_that_may_match_are_tried(monkeypatch):
    tried, spans = [], patterns.spans
    monkeypatch.setattr(patterns, "spans", lambda p, text: tried.append(p) or spans(p, text))
    secrets = tuple(Secret(rf"密钥-{n}-\d+", True) for n in range(200))
    checks = implied.privacy_checks(secrets, NOWHERE)
    subjects = Subjects(Observation(stdout="密钥-7-1 密钥-8-x"))
    assert [n for n, check in enumerate(checks) if emissions.leak(check, subjects)] == [7]
    assert tried == [secrets[7].text, secrets[8].text]


def test_an_entry_is_an_argument_like_any_other():
    first, _ = implied.privacy_checks((Secret("密钥"), Secret("b")), NOWHERE)
    assert [first] == implied.privacy_checks((Secret("密钥"),), NOWHERE)
    assert "密钥" in as_text(first.argument)
