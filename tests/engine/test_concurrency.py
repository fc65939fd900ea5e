"""How many calls a server gets at once. These servers count calls, and time nothing."""

import threading
from itertools import count

import pytest

from hardgate.clients.throttle import MOST_CALLS, Throttle
from hardgate.engine import runtime
from hardgate.engine.concurrency import usual_jobs
from support.clock import Clock
from support.servers import Server, openai_reply

USUAL = usual_jobs()
HTTP = {"http": {"url": "http://127.0.0.1:1"}}
MODEL = {"name": "small", "base_url": "http://127.0.0.1:1"}
RECORDED = {"recorded": {"file": "out.jsonl"}}
JUDGED = {"judge": MODEL, "checks": [{"rubric": "很礼貌"}]}
CHECKS = [{"contains": "ok"}]


@pytest.fixture
def run_against(quick, monkeypatch):
    """No time passes, so the server always seems to keep up."""
    monkeypatch.setattr("hardgate.clients.waiting.time", Clock())
    monkeypatch.setattr("socketserver.TCPServer.request_queue_size", 2 * MOST_CALLS)

    def run(answer, cases, *flags, kind="http", **keys):
        with Server(answer) as server:
            where = {"url": server.url, "body": "{{ id }}"}
            if kind == "model":
                where = MODEL | {"base_url": server.url, "prompt": "{{ id }}"}
            rows = [{"id": str(n)} for n in range(cases)]
            quick.suite(
                target={kind: where | keys}, checks=CHECKS, cases=rows, never_print=["密钥"]
            )
            return list(quick.run(*flags).statuses.values()), server.requests

    return run


@pytest.mark.parametrize(
    ("keys", "flags", "threads"),
    [
        ({"target": HTTP}, [], MOST_CALLS),
        ({"target": HTTP, **JUDGED}, [], MOST_CALLS),
        ({"target": {"model": MODEL | {"prompt": "x"}}}, [], MOST_CALLS),
        ({"target": RECORDED, **JUDGED}, [], MOST_CALLS),
        ({"target": HTTP}, ["-j", "2"], 2),
        ({"target": HTTP | {"jobs": 1}}, [], 1),
        ({"target": RECORDED}, ["-j", "8"], 1),
        ({"target": RECORDED, "checks": [{"script": ["true"]}]}, ["-j", "8"], 8),
        ({"target": {"command": ["true"]}, **JUDGED}, [], USUAL),
        ({"target": {"worker": ["true"]}}, [], USUAL),
        ({"target": RECORDED, **JUDGED, "judge": {"command": ["true"]}}, [], USUAL),
        ({"target": RECORDED, **JUDGED, "judge": MODEL | {"retries": 0}}, [], USUAL),
        ({"target": {"http": HTTP["http"] | {"retries": 0}}}, [], USUAL),
        ({"target": {"http": HTTP["http"] | {"method": "delete"}}}, [], USUAL),
        ({"target": HTTP, "thresholds": {"latency_p95": 2}}, [], USUAL),
        ({"target": HTTP, "checks": [{"any_of": [{"at": "duration", "max": 2}]}]}, [], USUAL),
        ({"target": HTTP, "checks": [{"script": ["true"]}]}, [], USUAL),
        ({"target": HTTP, "verify": {"command": ["true"]}}, [], USUAL),
        ({"target": HTTP, "services": {"api": {"routes": [{"path": "/"}]}}}, [], USUAL),
    ],
)
def test_only_work_that_waits_on_a_network_gets_more_threads(
    quick, monkeypatch, keys, flags, threads
):
    chosen = []
    monkeypatch.setattr(runtime, "do_all", lambda _, __, n, ___: chosen.append(n))
    quick.write("out.jsonl", '{"id": "a", "output": "ok"}\n')
    quick.suite(**{"cases": [{"id": "a"}], "checks": CHECKS} | keys)
    done = quick.hardgate("run", *flags)
    assert chosen == [threads], done.stderr


@pytest.mark.parametrize(("keys", "threads"), [({}, [MOST_CALLS, USUAL]), ({"jobs": 2}, [2, 2])])
def test_the_baseline_never_gets_more_load_than_usual_or_than_the_change_allows(
    quick, monkeypatch, keys, threads
):
    chosen, do_all = [], runtime.do_all
    monkeypatch.setattr(runtime, "do_all", lambda *given: chosen.append(given[2]) or do_all(*given))
    with Server(lambda _: (200, b"ok")) as server:
        target = {"http": {"url": server.url, "body": "{{ source('prompt') }}"}}
        for prompt, more in (("old", {}), ("new", keys)):
            quick.write("prompt", prompt)
            quick.suite(target=target | more, checks=CHECKS, cases=[{"id": "a"}])
            quick.commit()
        quick.check()
    assert chosen[:2] == threads


@pytest.mark.parametrize("kind", ["http", "model"])
def test_a_server_that_admits_two_calls_at_once_fails_no_case(run_against, kind):
    arrivals, slots = count(), threading.Semaphore(2)
    first_round = threading.Barrier(8, timeout=60)

    def answer(request):
        admitted = slots.acquire(blocking=False)
        if next(arrivals) < 8:
            first_round.wait()
        if not admitted:
            return 429, {}, {"Retry-After": "0"}
        slots.release()
        return 200, openai_reply("ok")

    statuses, requests = run_against(answer, 20, "-j", "8", kind=kind, retries=1)
    assert statuses == ["pass"] * 20
    assert len(requests) >= 26


def crowded_once(outcome):
    """After enough replies for the limit to rise, it waits for one call more than usual."""
    arrivals, crowd = count(), threading.Barrier(USUAL + 1, timeout=60)

    def answer(request):
        if 2 * USUAL <= next(arrivals) <= 3 * USUAL:
            crowd.wait()
            return outcome
        return 200, openai_reply("ok")

    return answer


def test_the_limit_rises_without_a_flag(run_against):
    statuses, _ = run_against(crowded_once((200, b"ok")), 4 * USUAL)
    assert statuses == ["pass"] * 4 * USUAL


@pytest.mark.parametrize("outcome", [(503, b""), (403, b""), (502, "密钥".encode()), None])
def test_a_failure_in_a_crowd_stands_and_the_report_names_the_crowd(quick, run_against, outcome):
    statuses, requests = run_against(crowded_once(outcome), 4 * USUAL)
    assert (statuses.count("fail"), len(requests)) == (USUAL + 1, 4 * USUAL)
    [report] = quick.root.glob(".hardgate/runs/*/report.md")
    assert "raised the number of concurrent calls" in report.read_text("utf-8")


def test_only_a_failure_in_a_crowd_ends_the_rise():
    for crowd, limit in ((4, MOST_CALLS), (5, 4)):
        throttle = Throttle(4)
        throttle.failed(crowd)
        for _ in range(100):
            throttle.answered(1, 4, 60)
        assert (throttle.limit, throttle.failed_in_crowd) == (limit, crowd > 4)


def test_a_tight_timeout_keeps_the_usual_limit():
    throttle = Throttle(4)
    for _ in range(100):
        throttle.answered(0.01, 4, 9)
    assert throttle.limit == 4


def limits(seconds_with, rounds=12):
    """The limit after each round of calls, where a reply's time depends on how many are open."""
    throttle, found = Throttle(4), []
    for _ in range(rounds):
        crowd = int(throttle.limit)
        for _ in range(crowd):
            throttle.answered(seconds_with(crowd), crowd, 60)
        found.append(int(throttle.limit))
    return found


def test_a_server_that_keeps_up_soon_gets_the_most():
    assert limits(lambda _: 10, 4) == [5, 10, 20, MOST_CALLS]


@pytest.mark.parametrize("seconds", [0.01, 1, 3, 4, 5, 14])
def test_a_server_with_one_thread_is_not_queued_into_its_timeout(seconds):
    most = max(limits(lambda crowd: crowd * seconds))
    assert most <= 12
    assert most * seconds < 60


def test_a_429_lowers_the_limit_to_the_calls_that_were_admitted(processes):
    throttle, stopped = Throttle(8), processes.stopped
    with throttle.slot(stopped), throttle.slot(stopped), throttle.slot(stopped):
        throttle.rate_limited(3)
    seen = []
    for _ in range(24):
        seen.append(int(throttle.limit))
        throttle.answered(1, 2, 60)
    assert (seen[:16], seen[-1]) == ([2] * 16, 3)
