import pytest

from hardgate.suite.loader import load_suite

SPENT = ["latency_p50", "latency_p95", "latency_p99", "cost", "cost_per_case", "tokens"]
CASES = [{"id": "a", "say": "x", "expected": "x"}]


@pytest.mark.parametrize(
    ("metric", "bound"),
    [(name, "max") for name in (*SPENT, "tokens_per_case", "seconds")]
    + [(name, "min") for name in ("pass_rate", "score", "cost_saved")],
)
def test_a_bare_number_is_a_ceiling_only_on_what_is_spent(quick, metric, bound):
    measures = {"cost_saved": "$.n", "seconds": "duration"}
    path = quick.suite(cases=CASES, thresholds={metric: 1}, measures=measures)
    (threshold,) = load_suite(path, quick.root, {}).policy.thresholds
    assert (threshold.bound, threshold.limit) == (bound, 1)


@pytest.mark.parametrize(
    ("edited", "reasons"),
    [({"max": 600}, set()), (500, set()), (700, {"suite_weakened"})],
)
def test_the_ratchet_reads_a_bare_latency_as_a_ceiling(quick, edited, reasons):
    quick.suite(cases=CASES, thresholds={"latency_p95": 600})
    base = quick.commit()
    quick.suite(cases=CASES, thresholds={"latency_p95": edited})
    assert quick.check("--base", base).reasons == reasons
