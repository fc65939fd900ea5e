"""The two catalogues hold the same messages, and the source asks for exactly those."""

import ast
import re
from functools import cache
from string import Formatter

from hardgate.messages.catalogue import whole_catalogue
from support.project import REPOSITORY

ENGLISH, CHINESE = whole_catalogue("en"), whole_catalogue("zh")


@cache
def source():
    return {p: ast.parse(p.read_bytes()) for p in (REPOSITORY / "src/hardgate").rglob("*.py")}


def fields_of(text):
    return [(name, form) for _, name, form, _ in Formatter().parse(text) if name]


def arguments_of(text):
    """Chinese has no plurals, so an argument that only chooses one does not count."""
    return {name for name, form in fields_of(text) if "|" not in form}


def calls():
    """Each `Message(...)` whose id is written out, or chosen among some that are."""
    for path, tree in source().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message":
                first = node.args[0]
                choices = [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]
                for choice in choices:
                    if isinstance(choice, ast.Constant):
                        yield f"{path.name}:{node.lineno}", choice.value, node.keywords


def test_both_languages_have_the_same_ids_and_arguments():
    def shape(catalogue):
        return {key: arguments_of(text) for key, text in catalogue.items()}

    assert shape(ENGLISH) == shape(CHINESE)


def test_the_chinese_is_translated():
    def is_prose(text):
        return re.search(r"[a-z]{2,} [a-z]{2,} [a-z]{2,}", re.sub(r"`[^`]*`|\{[^}]*\}", "", text))

    assert [key for key, text in CHINESE.items() if is_prose(text) and text.isascii()] == []


def test_each_message_in_the_source_has_its_entry_and_its_arguments():
    wrong = []
    for place, key, keywords in calls():
        given = {keyword.arg for keyword in keywords}
        texts = (ENGLISH.get(key, ""), ENGLISH.get(f"{key}.remedy", ""))
        wanted = {name for text in texts for name, _ in fields_of(text)}
        if key not in ENGLISH or (None not in given and wanted - given):
            wrong.append((place, key))
    assert wrong == []


def test_each_error_without_a_remedy_of_its_own_has_the_catalogues():
    wrong = []
    for path, tree in source().items():
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            name = getattr(node.func, "id", getattr(node.func, "attr", ""))
            if name not in ("refuse", "diagnose", "add") or len(node.args) != 2:
                continue
            if "remedy" in (keyword.arg for keyword in node.keywords):
                continue
            first = getattr(node.args[1], "args", [None])[:1]
            key = getattr(first[0], "value", None) if first else None
            if isinstance(key, str) and f"{key}.remedy" not in ENGLISH:
                wrong.append((path.name, key))
    assert wrong == []


def test_no_entry_is_unused():
    """An id may be put together from a prefix, as in `f"status.{status}"`."""
    nodes = (node for tree in source().values() for node in ast.walk(tree))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    for path in (REPOSITORY / "site").rglob("*"):
        if path.suffix in (".html", ".svg", ".js"):
            texts.update(re.findall(r"""["']([a-z_]+\.[\w.]*)["']""", path.read_text("utf-8")))
    prefixes = tuple(text for text in texts if re.fullmatch(r"\w+\.(\w+[._])*", text))
    unused = [
        key
        for key in ENGLISH
        if key.removesuffix(".remedy") not in texts and not key.startswith(prefixes)
    ]
    assert unused == []
