"""The text of a change record, as a command writes it and as a link fills it in."""

import re
from collections.abc import Iterator, Sequence

from hardgate.messages import LANGUAGES, Message
from hardgate.model.changes import Item
from hardgate.model.values import to_json
from hardgate.model.version import FORMAT

CHANGES_FOLDER = ".hardgate/changes"
_PLACEHOLDER = Message("records.placeholder")


def record_path(moment: str, words: str, identity: str) -> str:
    """From the repository's root."""
    name = "-".join(re.findall(r"[a-z0-9]+", words.lower())[:5])[:40]
    day = re.sub(r"[^0-9-]", "", moment[:10])
    return f"{CHANGES_FOLDER}/{'-'.join(filter(None, (day, name, identity)))}.yml"


def record_text(identity: str, items: Sequence[Item], **facts: str | None) -> str:
    """A fact that is None is left out."""
    lines = [f"format: {FORMAT}", f"id: {_quoted(identity)}"]
    lines += [f"{key}: {_quoted(text)}" for key, text in facts.items() if text]
    return "\n".join([*lines, "items:", *_item_lines(items)]) + "\n"


def record_form(identity: str, items: Sequence[Item], moment: str) -> str:
    """A record whose reason is still to be typed. That is a block and comes last, so quotes, colons
    and further lines need no care."""
    head = record_text(identity, items, offered_at=moment)
    return f"# {Message('records.form_heading')}\n{head}reason: |\n  {_PLACEHOLDER}\n"


def typed_reason(text: str) -> str:
    """Without the placeholders that Hardgate prints. Empty where nothing else was written."""
    for language in LANGUAGES:
        text = text.replace(_PLACEHOLDER.render(language), "")
    return text.strip() if re.search(r"""[^\s.…。"'“”]""", text) else ""


def _item_lines(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        size = "" if item.size is None else f", size: {item.size!r}"
        if item.failures is not None:
            size += f", failures: {_quoted(' '.join(item.failures))}"
        suite = f"suite: {_quoted(item.suite)}, " if item.suite else ""
        facts = f"label: {item.label}{size}, digest: {_quoted(item.digest)}"
        yield f"  - {{{suite}what: {_quoted(str(item.what))}, {facts}}}"


def _quoted(text: str) -> str:
    """JSON is YAML, once the characters that YAML forbids or folds are escaped too."""
    unsafe = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
    quoted = re.sub("[\ud800-\udfff]", "\ufffd", to_json(text))
    return unsafe.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)
