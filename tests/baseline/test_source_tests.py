import pytest

from hardgate.baseline import source_tests

PYTHON = "@mark\ndef test_a():\n    if ready():\n        start()\n    assert f('x')\n"
SCRIPT = "describe('d', () => {\n  it('adds', () => {\n    expect(f(1)).toBe(2);\n  });\n});\n"


def found(source):
    return list(source_tests.tests_in(source, is_python="def " in source))


@pytest.mark.parametrize(
    ("source", "old", "new", "is_edit"),
    [
        (PYTHON, "f('x')", 'f(\n        "x",\n    )  # Why.', False),
        (PYTHON, "@mark", "import os\n\n@mark", False),
        (PYTHON, "    assert", "        assert", True),
        (PYTHON, "@mark", "@skip", True),
        (PYTHON, "'x')\n", "'x')\ndef test_a(): pass\n", True),
        (SCRIPT, "toBe(2);", "toBe(\n      2,\n    )", False),
        (SCRIPT, "toBe(2)", "toBe(3)", True),
        (SCRIPT, "it(", "it.skip(", True),
    ],
)
def test_only_an_edit_of_what_a_test_does_changes_it(source, old, new, is_edit):
    [before], [after] = found(source), found(source.replace(old, new))
    assert before[0] == after[0]
    assert (before != after) == is_edit
