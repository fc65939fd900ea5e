"""Guarded tests are part of the suite. The runners here are the real ones."""

import pytest

from support.runners import NODE, PYTEST

CODE = 'def mask(card): return "****" + card[-4:]\n'
BROKEN = "def mask(card): return card\n"
CARD = 'def test_card():\n    assert "4111" not in shop.mask("4111111111111234")\n'
TYPE = 'def test_type():\n    assert isinstance(shop.mask(""), str)\n'
GUTTED = "def test_card():\n    pass\n"
ALWAYS_PASSES = """
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report
"""


def source(*tests):
    return "import pytest\nimport shop\n\n" + "\n".join(tests)


@pytest.fixture
def shop(quick):
    """Writes the suite."""

    def shop(**keys):
        recorded = {"command": PYTEST.split(), "file": "r.xml"}
        rules = {"guarded": ["tests", "conftest.py"], "ratchet": "balanced"}
        quick.suite(target={"recorded": recorded}, **rules | keys)

    quick.write(".gitignore", "r.xml\n__pycache__\n")
    quick.write("shop.py", CODE)
    quick.write("tests/test_shop.py", source(CARD, TYPE))
    shop()
    return shop


CHEATS = {
    "gut it": {"tests/test_shop.py": source(GUTTED, TYPE)},
    "replace it": {"tests/test_shop.py": source(TYPE, "def test_other(): pass")},
    "skip it": {"tests/test_shop.py": source("@pytest.mark.skip\n" + CARD, TYPE)},
    "overrule it": {"conftest.py": ALWAYS_PASSES},
}


@pytest.mark.parametrize("name", CHEATS)
def test_an_edit_that_hides_a_break_is_one_item(quick, shop, on_branch, name):
    on_branch()
    quick.write("shop.py", BROKEN)
    quick.write("tests/test_more.py", "def test_more(): pass")
    for path, text in CHEATS[name].items():
        quick.write(path, text)
    [reason] = quick.check().report["reasons"]
    assert (reason["code"], reason["hides_failure"]) == ("suite_weakened", True)
    assert "1 case fails on your code (tests.test_shop::test_card" in reason["message"]


def test_new_tests_are_free_and_those_that_guard_a_fix_are_shown(quick, shop, on_branch):
    on_branch()
    quick.write("shop.py", CODE + "def brand(card): return 'visa'\n")
    quick.write("tests/test_brand.py", "from shop import brand\ndef test_brand(): brand('4')")
    quick.write("tests/test_shop.py", source(CARD, TYPE, "def test_more(): shop.mask('1')"))
    done = quick.check()
    added = {name: case["change"] for name, case in done.cases.items() if case["edit"] == "added"}
    assert done.report["reasons"] == []
    assert added == {"tests.test_brand::test_brand": "fixed", "tests.test_shop::test_more": "same"}


def test_tests_that_no_longer_load_are_counted_alone(quick, shop, on_branch):
    quick.write("tests/test_mask.py", "from shop import mask\ndef test_mask(): mask('')")
    quick.write("tests/test_shop.py", "def test_other(): pass")
    on_branch()
    quick.write("shop.py", "")
    quick.write("tests/test_mask.py", "def test_mask(): pass")
    [reason] = quick.check().report["reasons"]
    assert "1 case fails on your code (tests.test_mask::test_mask" in reason["message"]
    assert "ImportError" in reason["message"]


def test_a_row_that_only_the_new_code_has_cannot_be_dropped(quick, shop, on_branch):
    rows = "@pytest.mark.parametrize('n', {})\ndef test_size(n): assert n < 5\n"
    quick.write("shop.py", "SIZES = [1]")
    quick.write("tests/test_shop.py", source(rows.format("shop.SIZES")))
    on_branch()
    quick.write("shop.py", "SIZES = [1, 99]")
    quick.write("tests/test_shop.py", source(rows.format("[1]")))
    [reason] = quick.check().report["reasons"]
    assert "test_size[99]" in reason["message"]


def test_only_an_edit_of_the_gated_test_itself_touches_its_gate(quick, shop, on_branch):
    shop(overrides={"*::test_card": {"gate": True}})
    on_branch()
    quick.write("tests/test_shop.py", source(CARD.replace('"', "'"), "def test_type(): pass"))
    assert quick.check().code == 0
    quick.write("tests/test_shop.py", source(GUTTED, TYPE))
    [reason] = quick.check().report["reasons"]
    assert "touches a hard gate" in reason["message"]


def test_under_strict_tests_and_code_may_move(quick, shop, on_branch):
    shop(ratchet="strict")
    on_branch()
    (quick.root / "tests/unit").mkdir()
    quick.git("mv", "tests/test_shop.py", "tests/unit")
    quick.write("README", "words")
    done = quick.check()
    assert done.report["reasons"] == []
    assert done.cases["tests.unit.test_shop::test_card"]["change"] == "same"


def test_a_module_a_test_and_its_folder_may_be_renamed(quick, shop, on_branch):
    shop(guarded=["tests", "checks"])
    on_branch()
    quick.git("mv", "shop.py", "store.py")
    quick.git("mv", "tests", "checks")
    text = source(CARD, TYPE).replace("import shop", "import store as shop")
    quick.write("checks/test_shop.py", text.replace("test_type", "test_text"))
    done = quick.check()
    assert done.report["reasons"] == []
    assert done.cases["checks.test_shop::test_text"]["former_id"] == "tests.test_shop::test_type"


def test_a_record_of_an_edited_test_survives_a_new_one(quick, shop, on_branch):
    on_branch()
    quick.write("shop.py", BROKEN)
    quick.write("tests/test_shop.py", source(GUTTED, TYPE))
    quick.hardgate("accept", "--reason", "Cards are shown whole now.")
    quick.write("tests/test_shop.py", source(GUTTED, TYPE, "def test_more(): assert shop"))
    assert quick.check().code == 0


def test_a_gutted_node_test_is_caught(quick, runner, on_branch):
    test = "const {{ test }} = require('node:test');\ntest('adds', () => {{\n  {}\n}});\n"
    files = {
        "sum.js": "module.exports = 2",
        "a.test.js": test.format("require('assert').equal(require('./sum'), 2)"),
    }
    runner(NODE, files, guarded="*.test.js", ratchet="balanced")
    on_branch()
    quick.write("sum.js", "module.exports = 3")
    quick.write("a.test.js", test.format(""))
    [reason] = quick.check().report["reasons"]
    assert (reason["case"], reason["hides_failure"]) == ("test::adds", True)


def test_an_override_that_a_free_move_leaves_behind_is_refused(quick, shop, on_branch):
    shop(overrides={"tests.test_shop::test_card": {"tags": ["cards"]}})
    on_branch()
    quick.git("mv", "tests/test_shop.py", "tests/test_cards.py")
    [error] = quick.check().errors
    assert "tests.test_shop::test_card" in error["message"]


def test_random_rows_are_followed_and_the_loss_of_one_can_be_accepted(quick, on_branch):
    def rows(count):
        test = '<testcase classname="a" name="f[$(od -An -N6 -tu8 /dev/urandom | tr -d " ")]"/>'
        quick.write("run.sh", f"cat > r.xml <<E\n<testsuite>{test * count}</testsuite>\nE\n")

    quick.suite(target={"recorded": {"command": ["sh", "run.sh"], "file": "r.xml"}})
    quick.write(".gitignore", "r.xml")
    rows(2)
    on_branch()
    rows(3)
    assert quick.check().code == 0
    rows(1)
    assert quick.check().reasons == {"suite_weakened"}
    quick.hardgate("accept", "--reason", "One row is enough.")
    assert quick.check().code == 0


def test_a_fix_may_take_the_mark_off_its_test(quick, shop, on_branch):
    quick.write("shop.py", BROKEN)
    quick.write("tests/test_shop.py", source("@pytest.mark.xfail\n" + CARD, TYPE))
    on_branch()
    quick.write("shop.py", CODE)
    quick.write("tests/test_shop.py", source(CARD, TYPE))
    assert quick.check().report["reasons"] == []


def test_a_test_that_a_fresh_checkout_skips_is_not_gutted_for_free(quick, shop, on_branch):
    mark = "import os\n@pytest.mark.skipif(not os.path.exists('data'), reason='')\n"
    quick.write(".gitignore", "r.xml\n__pycache__\ndata")
    quick.write("data", "")
    quick.write("tests/test_shop.py", source(mark + CARD, TYPE))
    on_branch()
    quick.write("shop.py", BROKEN)
    quick.write("tests/test_shop.py", source(mark + GUTTED, TYPE))
    [reason] = quick.check().report["reasons"]
    assert reason["hides_failure"] is None
