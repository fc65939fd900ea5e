"""A signal also ends the processes that are no trial: setup, services, workers and scripts."""

import signal

import pytest

from support.confined import end_all, is_alive, outcome_of, started, wait_until

WAITING = ["sh", "-c", "sleep 600 & echo $$ $! > new; mv new pids; wait"]
ECHO = {"command": ["echo", "ok"]}
SUITES = {
    "setup": {"target": ECHO | {"setup": [WAITING]}},
    "service": {"target": ECHO, "services": {"db": {"command": WAITING, "ready": {"tcp": True}}}},
    "worker": {"target": {"worker": WAITING, "input": "x"}},
    "recording": {"target": {"recorded": {"file": "o.jsonl", "command": WAITING}}},
    "script": {"target": ECHO, "checks": [{"script": WAITING}]},
}


@pytest.mark.parametrize("part", SUITES)
def test_nothing_is_left_and_nothing_passes(quick, part):
    quick.suite(cases=[{"id": "a", "expected": "ok"}], **SUITES[part])
    with started(quick, "run", "--json") as process:
        wait_until((quick.root / "pids").exists)
        pids = [int(word) for word in (quick.root / "pids").read_text().split()]
        try:
            process.send_signal(signal.SIGTERM)
            outcome = outcome_of(process)
            wait_until(lambda: not any(map(is_alive, pids)))
        finally:
            end_all(pids)
    before_any_case = part in ("setup", "recording")
    wanted = (130, "error") if before_any_case else (128 + signal.SIGTERM, "block")
    assert (outcome.code, outcome.report["verdict"]) == wanted
