"""Writes small JUnit reports."""

from xml.sax.saxutils import quoteattr

FAILURE = '<failure message="assert 1 == 2"/>'


def _element(tag, children, attributes):
    written = "".join(f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag}{written}>{''.join(children)}</{tag}>"


def case(name, marks="", classname="c", **attributes):
    return _element("testcase", marks, {"classname": classname, "name": name, **attributes})


def suite(name, *children, **attributes):
    return _element("testsuite", children, {"name": name, **attributes})


def suites(*children, **attributes):
    return _element("testsuites", children, attributes)
