import threading

import pytest

from hardgate.clients.faults import FaultError
from hardgate.clients.waiting import Backoff, TransientError
from hardgate.messages import verbatim

URL = "http://127.0.0.1:1/v1"


def limited_until(clock, seconds, retry_after=None):
    def attempt():
        if clock.now < seconds:
            raise TransientError(verbatim("429"), retry_after, limited=True)
        return clock.now

    return attempt


@pytest.mark.parametrize("retry_after", [None, "1", "20", "61"])
@pytest.mark.parametrize("retries", [1, 3])
def test_a_window_of_one_minute_is_outlasted(clock, processes, retries, retry_after):
    attempt = limited_until(clock, 60, retry_after)
    assert 60 <= Backoff().retrying(attempt, retries, processes.stopped, url=URL) <= 91


def test_a_quota_that_is_used_up_is_waited_for_once(clock, processes):
    backoff = Backoff()
    for _ in range(5):
        with pytest.raises(FaultError):
            backoff.retrying(limited_until(clock, 1e9), 3, processes.stopped, url=URL)
    assert 60 < clock.now <= 91


def test_without_retries_nothing_is_waited_for(clock, processes):
    with pytest.raises(FaultError):
        Backoff().retrying(limited_until(clock, 60), 0, processes.stopped, url=URL)
    assert clock.pauses == []


def test_other_calls_to_that_server_wait_too(clock, processes, monkeypatch):
    sent = []

    def call(url):
        sent.append(Backoff().retrying(clock.monotonic, 3, processes.stopped, url=url))

    def call_meanwhile(seconds):
        monkeypatch.setattr(processes.stopped, "wait", clock.wait)
        call("http://127.0.0.1:2/v1")
        judge.start()

    judge = threading.Thread(target=call, args=["http://127.0.0.1:1/judge"])
    monkeypatch.setattr(processes.stopped, "wait", call_meanwhile)
    Backoff().retrying(limited_until(clock, 30, "30"), 3, processes.stopped, url=URL)
    judge.join()
    assert sent == [0, 30]
