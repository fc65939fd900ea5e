import http.client
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from hardgate.model.errors import InputError
from hardgate.targets.services import open_services

MOCK = {"campus": {"routes": []}}
SERVICE = """
    import os, signal, socket, sys

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(open("said-goodbye", "w").close()))
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    print("x" * 200000, flush=True)
    with open("pid", "w") as file:
        file.write(str(os.getpid()))
    warming = 2
    while True:
        with listener.accept()[0] as connection:
            request = connection.recv(9999)
            if b"/die" in request:
                os._exit(1)
            if request:
                status, warming = 503 if warming > 0 else 200, warming - 1
                connection.sendall(f"HTTP/1.0 {status} -\\r\\n\\r\\n{os.environ['WORD']}".encode())
"""


@pytest.fixture
def start(processes, project):
    def render(spec, names):
        return {**spec, "command": [part.format(**names) for part in spec["command"]]}

    with ExitStack() as stack:

        def start_services(specs):
            env = {"PATH": os.environ["PATH"]}
            services = open_services(
                specs, render=render, folder=project.root, env=env, processes=processes
            )
            return stack.enter_context(closing(services))

        yield start_services


@pytest.fixture
def program(project):
    project.write("service.py", SERVICE)
    command = [sys.executable, "-S", "service.py", "{port}"]
    return {"db": {"command": command, "ready": {"http": "/health"}, "env": {"WORD": 7}}}


def fetch(lease, path, method="GET", service="campus", timeout=60, **request):
    address = lease.addresses[service]
    with closing(http.client.HTTPConnection(address["host"], address["port"], timeout)) as client:
        client.request(method, path, **request)
        response = client.getresponse()
        return response.status, response.read().decode(), response.headers


def connect(address):
    return socket.create_connection((address["host"], address["port"]))


def test_the_first_matching_route_answers(start):
    routes = [
        {"path": "/grades?term=2", "body": {"數": 1}},
        {"path": "/grades", "method": "post", "status": 403, "body": "<p>不行</p>"},
        {"path": "grades", "body": "all", "headers": {"Set-Cookie": ["a=1", "b=2"]}},
        {"path": "/課/*", "status": 302, "headers": {"Location": "/login"}},
    ]
    with start(MOCK).lease() as lease:
        lease.serve({"campus": routes})
        assert fetch(lease, "/grades?x=1&term=2")[:2] == (200, '{"數":1}')
        status, body, headers = fetch(lease, "/grades", "POST")
        assert (status, body, headers.get_content_type()) == (403, "<p>不行</p>", "text/html")
        assert fetch(lease, "/grades?term=1")[2].get_all("set-cookie") == ["a=1", "b=2"]
        assert fetch(lease, "/%E8%AA%B2/1/2")[2]["location"] == "/login"
        assert fetch(lease, "/grades/1")[0] == 404
        assert len(lease.requests()) == 5


def test_requests_are_noted_in_order_across_mocks(start):
    with start(MOCK | {"mail": {"routes": []}}).lease() as lease:
        assert lease.requests() == ()
        fetch(lease, "/a%20b?q=%E7%A5%A8&t=1&t=", "PURGE", "mail", headers={"X-Key": "1"})
        fetch(lease, "/", "POST", body=iter([b'{"a"', b": 1}"]))
        first, second = lease.requests()
    assert first.pop("headers")["x-key"] == "1"
    assert first == {
        "service": "mail",
        "method": "PURGE",
        "path": "/a b",
        "query": {"q": "票", "t": ["1", ""]},
        "body": "",
    }
    assert (second["service"], second["body"], second["json"]) == ("campus", '{"a": 1}', {"a": 1})


def test_a_write_counts_though_its_sender_left_at_once(start):
    services = start(MOCK)
    for _ in range(100):
        with services.lease() as lease:
            with connect(lease.addresses["campus"]) as connection:
                connection.sendall(b"POST /drop HTTP/1.1\r\nContent-Length: 99\r\n\r\nhalf")
            assert [(it["method"], it["body"]) for it in lease.requests()] == [("POST", "half")]


def test_a_delayed_request_counts_and_does_not_hold_up_the_run(start):
    with start(MOCK).lease() as lease:
        lease.serve({"campus": [{"path": "/", "delay": 600}]})
        with pytest.raises(TimeoutError):
            fetch(lease, "/", timeout=0.1)
        assert len(lease.requests()) == 1


def test_parallel_trials_are_kept_apart_and_leave_nothing_open(start):
    services = start(MOCK)

    def trial(number):
        with services.lease() as lease:
            lease.serve({"campus": [{"path": "*", "body": str(number)}]})
            assert fetch(lease, f"/{number}")[1] == str(number)
            assert [request["path"] for request in lease.requests()] == [f"/{number}"]
            return lease.addresses["campus"]["port"]

    open_before = len(os.listdir("/dev/fd"))
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(trial, range(400)))) == 400
    assert len(os.listdir("/dev/fd")) <= open_before + 8


def test_a_late_request_does_not_count_for_the_next_trial(start):
    services = start(MOCK)
    with services.lease() as first:
        late = connect(first.addresses["campus"])
    with late, services.lease() as second:
        with pytest.raises(ConnectionError):
            while True:
                late.sendall(b"GET /late HTTP/1.1\r\n\r\n")
        assert second.requests() == ()


@pytest.mark.parametrize(
    "route", ["/path", {"stauts": 403}, {"status": "ok"}, {"status": 42}, {"delay": float("nan")}]
)
def test_a_bad_route_is_refused(start, route):
    with start(MOCK).lease() as lease, pytest.raises(InputError, match="service `campus`"):
        lease.serve({"campus": [route]})


def test_a_program_is_awaited_and_asked_to_stop(start, program, project):
    services = start(program)
    with services.lease() as lease:
        assert fetch(lease, "/", service="db")[:2] == (200, "7")
        assert lease.requests() is None
    services.close()
    assert (project.root / "said-goodbye").exists()


def test_a_program_that_died_is_started_again(start, program, project):
    services = start(program)
    with services.lease() as lease, pytest.raises(ConnectionError):
        fetch(lease, "/die", service="db")
    # Its connections close a moment before it is seen to have ended.
    os.waitid(os.P_PID, int((project.root / "pid").read_text()), os.WEXITED | os.WNOWAIT)
    with services.lease() as lease:
        assert fetch(lease, "/", service="db")[0] == 200


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"command": ["./nothing"]}, "`./nothing` was not found"),
        ({"command": ["sh", "-c", "echo 壞了; exit 3"]}, "exit code 3"),
        ({"command": ["sleep", "600"], "timeout": 0.1}, "not ready after 0.1 s"),
    ],
)
def test_a_program_that_does_not_come_up_stops_the_others(start, program, project, spec, words):
    with pytest.raises(InputError, match=words):
        start(program | {"second": spec})
    assert (project.root / "said-goodbye").exists()
