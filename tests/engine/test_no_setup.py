"""`--no-setup` spares the working tree, and never the baseline."""

import pytest


@pytest.fixture
def built(quick):
    """A build that is ready, and a `setup` that leaves a mark."""
    quick.write(".gitignore", "built\nmark\n")
    quick.write("source", "old")
    target = {"setup": [["cp", "source", "built"], ["touch", "mark"]], "command": ["cat", "built"]}
    cases = [
        {"id": "a", "stdin": "some text", "expected": "old"},
        {"id": "b", "checks": [{"length": 3}]},
    ]
    quick.suite(target=target, cases=cases)
    quick.commit()
    quick.write("source", "new")
    quick.write("built", "new")
    return quick


@pytest.mark.parametrize(
    "command",
    ["run", "check", "audit", "accept --reason Why", "shrink --case a --field stdin"],
)
def test_every_command_that_runs_targets_can_skip_setup(built, command):
    assert built.hardgate(*command.split(), "--no-setup").code in (0, 1)
    assert not (built.root / "mark").exists()
    built.hardgate(*command.split())
    assert (built.root / "mark").exists()


def test_the_baseline_is_still_set_up_and_the_report_says_what_was_skipped(built):
    done = built.check("--no-setup")
    assert (done.reasons, done.cases["a"]["change"]) == ({"cases_failed"}, "regressed")
    assert "`setup` was skipped" in done.report["notes"][0]
    assert built.check().report["notes"] == []
