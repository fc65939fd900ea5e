import pytest

from hardgate.baseline.followed_renames import Renames
from hardgate.suite.loader import load_suite

FILES = {
    "src/shop/cards.py": "src/shop/pay/cards.py",
    "lib/sum.js": "src/add.js",
    "bin/run.sh": "tools/run.sh",
    "evals/my app.py": "app.py",
    "evals/bot.py": "evals/agent.py",
}
RENAMES = Renames(FILES, lambda path: path in ("", "src", "src/shop", "evals"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from shop.cards import mask", "from shop.pay.cards import mask"),
        ("require('../lib/sum.js')", "require('../src/add.js')"),
        ("cards = summary(robot)", "cards = summary(robot)"),
    ],
)
def test_a_source_file_follows_renames(before, after):
    assert RENAMES.in_source(before) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("../bin/run.sh", "../tools/run.sh"),
        ("my app.py", "../app.py"),
        ("cd ../bin && sh run.sh", "cd ../tools && sh run.sh"),
        ("{{ root }}/bin/run.sh", "{{ root }}/tools/run.sh"),
        ("{{ fixture('bot.py') }}", "{{ fixture('bot.py') }}"),
        ("bot:answer", "agent:answer"),
        ("shop.cards", "shop.pay.cards"),
    ],
)
def test_a_target_follows_renames(project, before, after):
    project.write("evals/bot.py", "")
    keys = {"target": {"command": ["sh", before]}, "cases": [{"expected": "ok"}]}
    suite = load_suite(project.write("evals/a.eval.yml", keys), project.root, {})
    assert RENAMES.in_target(suite, suite).target.settings["command"] == ["sh", after]
