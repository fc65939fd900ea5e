"""Users' fields and vars may have any name, as the runner's state is kept apart from them."""

import pytest

from hardgate.templates.context import BUILT_IN

NAMES = sorted((BUILT_IN | {"artifact", "fixture_paths", "name"}) - {"args"})
BUSY = {
    "off_limits": ["answers/**"],
    "artifact": {"extract": "none"},
    "verify": {"command": ["true"]},
    "trials": 2,
}
"""Keys for which the runner needs its own root, folder, trial number and artifact."""


@pytest.mark.parametrize("kind", ["field", "var"])
def test_a_name_of_the_runners_is_the_users_own(quick, kind):
    values = {name: number for number, name in enumerate(NAMES)}
    case = {"id": "a", "files": {"f": "x"}, "expected": " ".join(map(str, values.values()))}
    quick.suite(
        target={"command": ["echo", *(f"{{{{ {name} }}}}" for name in NAMES)]},
        vars=values if kind == "var" else {},
        cases=[case | values if kind == "field" else case],
        checks=[{"at": "file:f", "equals": "x"}],
        **BUSY,
    )
    assert quick.run().statuses == {"a": "pass"}


@pytest.mark.parametrize(
    ("command", "value", "own", "printed"),
    [
        (["printf", "[%s]"], "--fast now", {}, "[--fast now]"),
        (["printf", "[%s]"], ["-a", "-b"], {}, "[-a][-b]"),
        (["printf", "[%s]"], "--fast", {"args": ["--slow"]}, "[--slow]"),
        (["printf", "[%s]", "{{ args }}"], "--fast", {}, "[--fast]"),
    ],
)
def test_a_var_named_args_is_passed_whole_and_once(quick, command, value, own, printed):
    quick.suite(
        target={"command": command},
        vars={"args": value},
        cases=[{"id": "a", "expected": printed, **own}],
    )
    assert quick.run().statuses == {"a": "pass"}


def test_a_var_named_args_is_appended_although_another_key_reads_it(quick):
    target = {"command": ["echo"], "env": {"ARGS": "{{ args | tojson(indent=1) }}"}}
    quick.suite(target=target, vars={"args": ["a", "b"]}, cases=[{"id": "a", "expected": "a b"}])
    assert quick.run().statuses == {"a": "pass"}
