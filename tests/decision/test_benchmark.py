import runpy

from support.project import REPOSITORY

BENCHMARK = runpy.run_path(str(REPOSITORY / "benchmarks/noise.py"))


def measure(scenario, policy, changes):
    policies = {policy: BENCHMARK["POLICIES"][policy]}
    found = BENCHMARK["measure"](BENCHMARK["SCENARIOS"][scenario], changes, 1, policies)
    return found.blocked[policy], found.mean_calls


def test_noise_alone_seldom_blocks():
    blocked, calls = measure("Nothing changed", "`noisy`", 1000)
    assert blocked <= 0.01
    assert calls <= 2
    assert measure("Nothing changed", "Any flip blocks", 50)[0] > 0.9


def test_three_broken_cases_nearly_always_block():
    blocked, calls = measure("3 cases fall to 20%", "`noisy`", 1000)
    assert blocked >= 0.95
    assert calls <= 2
