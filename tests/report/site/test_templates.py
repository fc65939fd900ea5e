"""A template lays out its view and decides nothing."""

from string import Formatter

import jinja2
import pytest
from jinja2 import nodes

from hardgate.messages.catalogue import whole_catalogue
from support.project import REPOSITORY

TEMPLATES = sorted(REPOSITORY.glob("site/templates/*"))
LOGIC = (nodes.Compare, nodes.BinExpr, nodes.Concat, nodes.Filter, nodes.Test, nodes.Getitem)


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.name)
def test_a_template_only_loops_and_asks_whether_a_value_is_there(path):
    tree = jinja2.Environment().parse(path.read_text())
    found = [
        (node.lineno, type(node).__name__)
        for node in tree.find_all((*LOGIC, nodes.Assign))
        if not isinstance(node, nodes.Or | nodes.And) and getattr(node, "name", "") != "tojson"
    ]
    assert found == []


def test_each_label_in_a_template_has_its_entry_and_its_arguments():
    catalogue, checked = whole_catalogue("en"), 0
    for path in TEMPLATES:
        for call in jinja2.Environment().parse(path.read_text()).find_all(nodes.Call):
            if getattr(call.node, "name", "") == "_" and isinstance(call.args[0], nodes.Const):
                text = catalogue[call.args[0].value]
                wanted = {name for _, name, _, _ in Formatter().parse(text) if name}
                assert wanted == {given.key for given in call.kwargs}, text
                checked += 1
    assert checked > 200
