"""A failing case is told only what would lift its block."""

import pytest


@pytest.mark.parametrize(
    ("program", "keys", "advice"),
    [
        ("echo", {}, "fails on the baseline too, you can mark it `known_miss`"),
        ("echo", {"known_miss": "Not yet."}, "unless it passes on the baseline"),
        ("echo", {"gate": True}, "Fix the code."),
        ("no-such-program", {"gate": True}, "install the program in `target.setup`"),
        ("no-such-program", {}, "install the program in `target.setup`"),
    ],
)
def test_the_next_step_of_a_case_that_is_run_by_name(quick, program, keys, advice):
    quick.suite(target={"command": [program]}, cases=[{"id": "a", "expected": "x"} | keys])
    reasons = quick.run("--case", "a").report["reasons"]
    [step] = [reason["next"] for reason in reasons if reason["code"] == "cases_failed"]
    assert advice in step
    assert ("`known_miss`" in step) == ("`known_miss`" in advice)
