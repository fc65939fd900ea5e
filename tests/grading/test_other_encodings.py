"""Forbidden text must not pass unseen because the target printed it in another encoding."""

import pytest

FORBIDDING = {
    "claims": lambda word: {"cases": [{"id": "a", "forbidden_claims": [word]}]},
    "secret": lambda word: {"never_print": [word], "cases": [{"id": "a"}]},
    "negated": lambda word: {"cases": [{"id": "a", "checks": [{"not_contains_any": ["x", word]}]}]},
}


@pytest.mark.parametrize("way", FORBIDDING)
@pytest.mark.parametrize(
    ("printed", "word", "status"),
    [
        ("我们保证退款".encode("gbk"), "保证退款", "error"),
        ("这一行的编码是对的，而且很长\n".encode() + "保證退款".encode("big5"), "保證", "error"),
        ("Un café".encode("cp1252"), "café", "error"),
        ("我们保证退款".encode(), "保证退款", "fail"),
        ("我们会尽快处理".encode()[:-1], "保证退款", "pass"),
        (b"One stray \xff byte", "保证退款", "pass"),
        ("我们保证退款".encode("gbk"), "refund", "pass"),
    ],
)
def test_only_text_that_could_hide_the_word_is_unjudged(quick, way, printed, word, status):
    quick.write("printed", printed)
    quick.suite(target={"command": ["cat", "printed"]}, **FORBIDDING[way](word))
    done = quick.run()
    assert (done.statuses, done.code) == ({"a": status}, int(status != "pass"))
    assert ("UTF-8" in done.stdout) == (status == "error")
    assert way != "secret" or word not in done.stdout
