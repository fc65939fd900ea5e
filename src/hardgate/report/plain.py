"""Makes users' text harmless in a terminal or a CI log."""

from hardgate.model.lazy_patterns import lazy_pattern

# Controls, line separators, overrides of the writing direction, and lone surrogates.
_HIDDEN = lazy_pattern(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# Actions obeys `::name::` at the start of a line, and `##[name]` anywhere in one.
_LEADING_COMMAND = lazy_pattern(r"^(\s*):(?=:)")
_INLINE_COMMAND = lazy_pattern(r"##(?=(?:vso)?\[)")


def visible(text: str) -> str:
    """On one line, with every control character spelled out."""
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def plain(text: str) -> str:
    """One line that can neither move the cursor nor command a CI runner."""
    return _LEADING_COMMAND.sub(r"\1:\\", _INLINE_COMMAND.sub(r"##\\", visible(text)))


def tagless(text: str) -> str:
    """For XML and HTML. XML cannot hold control characters, even as references."""
    text = visible(text).replace("&", "&amp;").replace('"', "&quot;")
    return text.replace("<", "&lt;").replace(">", "&gt;")
