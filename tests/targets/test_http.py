import gzip
import socket
import threading
import time
from email.utils import formatdate

import pytest

from hardgate.clients.waiting import retry_after_seconds
from hardgate.model.errors import StoppedError

NOW = {"Retry-After": "0"}


@pytest.fixture
def send(observe, server):
    def send_request(call=None, **settings):
        return observe("http", {"http": {"url": server.url, **settings}}, **call or {})

    return send_request


def test_a_json_body_is_posted(send, server):
    server.answer_in_turn((200, {"ok": True}))
    seen = send(url=f"{server.url}/查?q=a b", body={"q": "票"}, headers={"X-Name": "陳", "X-N": 1})
    [request] = server.requests
    assert (request.method, request.path) == ("POST", "/%E6%9F%A5?q=a%20b")
    assert (request.json, request.headers["content-type"]) == ({"q": "票"}, "application/json")
    assert request.headers["x-name"].encode("latin-1").decode() == "陳"
    assert (seen.status, seen.stdout, seen.fault) == (200, '{"ok": true}', None)


def test_a_text_body_goes_as_it_is(send, server):
    server.answer_in_turn((200, b""))
    send(method="put", body="a=票", headers={"content-type": "text/x"})
    [request] = server.requests
    assert (request.method, request.body) == ("PUT", "a=票".encode())
    assert request.headers.get_all("content-type") == ["text/x"]


@pytest.mark.parametrize("status", [302, 403, 500, 503])
def test_the_servers_own_status_is_observed_once(send, server, status):
    server.answer_in_turn((status, b"no", {"Location": "/next"} | NOW))
    seen = send()
    assert (seen.status, seen.stdout, seen.fault, len(server.requests)) == (status, "no", None, 1)


def test_rate_limits(send, server):
    server.answer_in_turn((429, b"", NOW), (429, b"", NOW), (200, b"ok"), (429, b"", NOW))
    assert (send().stdout, len(server.requests)) == ("ok", 3)
    seen = send()
    assert (seen.fault, str(seen.error)) == (
        "unavailable",
        "the server answered 429 (tried 4 times)",
    )
    assert send(retries=0).status == 429


def test_retry_after_is_waited_for(send, server, clock):
    pauses = clock.pauses
    server.answer_in_turn((429, b"", {"Retry-After": "7"}), (429, b""), (200, b""))
    assert send().status == 200
    assert pauses[0] == 7
    assert 0.75 <= pauses[1] <= 1
    server.answer_in_turn((429, b"", {"Retry-After": "3600"}))
    assert "a wait of 3600 s" in str(send().error)
    assert len(pauses) == 2


def test_forms_of_retry_after():
    assert 3000 < retry_after_seconds(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert retry_after_seconds(formatdate(0, usegmt=True)) == 0
    assert {retry_after_seconds(text) for text in ("soon", "-1", "nan", "", None)} == {None}


def test_retries_cease_in_an_outage_and_resume_after_it(send, server):
    server.answer_in_turn((429, b"", NOW))
    assert {send().fault for _ in range(15)} == {"unavailable"}
    assert len(server.requests) == 10 * 4 + 5
    server.answer_in_turn((200, b""), (429, b"", NOW), (200, b""))
    assert [send().status, send().status] == [200, 200]


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ("成績".encode("big5"), {"Content-Type": "text/html; charset=Big5"}),
        ("成績".encode("utf-8-sig"), {"Content-Type": "text/plain; charset=unheard-of"}),
        (gzip.compress("成績".encode()), {"Content-Encoding": "gzip"}),
    ],
    ids=["big5", "bom", "gzip"],
)
def test_bodies_are_decoded(send, server, body, headers):
    server.answer_in_turn((200, body, headers))
    assert send().stdout == "成績"


def test_a_long_body_fails_however_it_is_packed(send, server):
    zipped = (200, gzip.compress(b"y" * 5_000_000), {"Content-Encoding": "gzip"})
    server.answer_in_turn((200, b"y" * 1000), (200, b"y" * 1001), zipped)
    seen = [send({"max_output": 1000}) for _ in range(3)]
    assert [it.fault for it in seen] == [None, "overflow", "overflow"]
    assert {len(it.stdout) for it in seen} == {1000}


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_the_timeout_covers_a_response_that_trickles(send, server, start):
    def trickle(request):
        request.handler.wfile.write(start)
        while not server.closing.wait(0.02):
            request.handler.wfile.write(b"y")

    server.answer = trickle
    assert send({"timeout": 0.2}).fault == "timeout"


@pytest.mark.parametrize("answer", [None, (200, b"half", {"Content-Length": 100})])
def test_a_dropped_connection_fails_and_is_not_repeated(send, server, answer):
    server.answer_in_turn(answer)
    assert (send(body="pay").fault, len(server.requests)) == ("crash", 1)


def test_a_server_that_is_not_there_is_unavailable(send):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        seen = send(url=f"http://127.0.0.1:{not_listening.getsockname()[1]}", retries=0)
    assert seen.fault == "unavailable"
    assert str(seen.error) == "could not connect: Connection refused (tried once)"


@pytest.mark.parametrize(
    "settings", [{"url": "/path"}, {"headers": {"A": "b\r\nC: d"}}, {"method": "GET /"}]
)
def test_a_malformed_request_is_not_sent(send, server, settings):
    assert (send(**settings).fault, server.requests) == ("not_started", [])


def test_a_header_from_the_environment(send, server):
    server.answer_in_turn((200, b""))
    headers = {"Authorization": {"env": "TOKEN", "prefix": "Bearer "}}
    assert "`pass_env`" in str(send(headers=headers).error)
    send({"env": {"TOKEN": "abc\n"}}, headers=headers)
    assert [request.headers["authorization"] for request in server.requests] == ["Bearer abc"]


@pytest.mark.parametrize("waiting_for", ["response", "retry"])
def test_an_interruption_ends_the_wait(send, server, processes, waiting_for):
    server.answer = server.hang
    if waiting_for == "retry":
        server.answer_in_turn((429, b"", {"Retry-After": "60"}))
    threading.Timer(0.1, processes.stop).start()
    with pytest.raises(StoppedError):
        send()


def test_a_rate_limit_of_one_minute_is_outlasted(send, server, clock):
    server.answer = lambda _: (429 if clock.now < 60 else 200, b"")
    assert send().status == 200
