import runpy

import pytest

from support.project import REPOSITORY

BENCHMARK = runpy.run_path(str(REPOSITORY / "benchmarks/noise.py"))


def measure(scenario, setup, changes=400):
    scenario, setup = BENCHMARK["SCENARIOS"][scenario], BENCHMARK["SETUPS"][setup]
    return BENCHMARK["measure"](scenario, setup, changes, 1)


@pytest.mark.parametrize("setup", ["Live", "The same with 20 hard gates", "Recorded"])
def test_noise_alone_seldom_blocks(setup):
    blocked, calls = measure("Nothing changed", setup)
    assert blocked <= 0.01
    assert calls < 2


def test_noise_blocks_a_suite_that_is_not_marked_noisy():
    assert measure("Nothing changed", "Not `noisy`", 50).blocked > 0.9


def test_three_broken_cases_nearly_always_block():
    blocked, calls = measure("3 cases fall to 20%", "Live, 5 stored runs")
    assert blocked >= 0.99
    assert calls < 2


def test_history_finds_one_broken_case_that_passed_by_luck():
    assert measure("1 case falls to 20%", "Live").blocked < 0.9
    assert measure("1 case falls to 20%", "Live, 5 stored runs").blocked >= 0.94
