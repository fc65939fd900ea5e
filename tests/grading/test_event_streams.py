"""Nothing passes because an event stream cut the forbidden text in two."""

import pytest

from hardgate.grading.event_streams import is_event_stream

EVENTS = 'data: {"delta": "A made-up "}\n\ndata: {"delta": "refund-5150."}\n\ndata: [DONE]\n\n'
SPLIT = "made-up refund-5150"


@pytest.mark.parametrize(
    "text",
    [
        EVENTS,
        EVENTS.replace("\n", "\r\n"),
        EVENTS.replace("\n\n", "\n"),
        EVENTS[:-25],
        "\ufeff: ping\n\nevent: delta\nid: 1\ndata:a\n\nretry: 5\ndata:b",
        "data: one event\n\n",
        '{"model":"m","response":"a","done":false}\n{"model":"m","response":"b","done":true}\n',
        '{"delta": "a"}\n{"delta": "b"}\n',
        '{"delta": "re"}\n{"delta": "fund"}\n{"delta": "-1"}\n{"delta": "."}\n',
        "data: a\nid: 1\n\ndata: b\nid: 2\n\n200",
        "HTTP/1.1 200 OK\r\n" + "x-header: y\r\n" * 9 + f"\r\n{EVENTS}",
        f"Connecting\n{EVENTS}Done in 2 s\n",
    ],
)
def test_a_stream_is_known_by_its_shape(text):
    assert is_event_stream(text)


@pytest.mark.parametrize(
    "text",
    [
        "id: 7\ndata: ready\n",
        "data:image/png;base64,AAAA\ndata:image/png;base64,BBBB\n",
        "kind: A\ndata:\n  x: 1\n\nkind: B\ndata:\n  x: 2\n",
        "name: a\ndata: x\n\nname: b\ndata: y\n\n",
        f"A server sends this:\n```\n{EVENTS}```\n",
        '{"data": 1}',
        '{"task": "a", "done": false}\n{"task": "b", "done": false}\n',
        '{"name": "茶", "delta": "+3%"}\n{"name": "米", "delta": "-1%"}\n',
        '{"delta": 0.5}\n{"delta": 0.25}\n',
    ],
)
def test_other_text_is_none(text):
    assert not is_event_stream(text)


@pytest.mark.parametrize("over_http", [False, True])
def test_what_could_pass_blindly_is_an_error(quick, over_http):
    cases = {
        "claim": ({"forbidden_claims": [SPLIT]}, "error"),
        "found": ({"forbidden_claims": ["refund"]}, "fail"),
        "negated": ({"checks": [{"not_contains": SPLIT}]}, "error"),
        "pattern": ({"checks": [{"not_matches": "up ref"}]}, "error"),
        "absent": ({"checks": [{"not_contains": '"error"'}, {"not_matches": "(?i)sorry"}]}, "pass"),
        "positive": ({"checks": [{"contains": "[DONE]"}]}, "pass"),
        "framing": ({"checks": [{"not_contains": "event: error"}, {"not_equals": ""}]}, "pass"),
        "stderr": ({"checks": [{"at": "stderr", "not_contains": SPLIT}]}, "pass"),
    }
    body = "log\n" * 20 + EVENTS  # Only its content type tells what it is.
    route = {"path": "/", "headers": {"content-type": "text/event-stream"}, "body": body}
    served = {
        "services": {"app": {"routes": [route]}},
        "target": {"http": {"url": "{{ services.app.url }}/"}},
    }
    quick.suite(
        **(served if over_http else {"vars": {"say": EVENTS}}),
        cases=[{"id": name, **case} for name, (case, _) in cases.items()],
    )
    done = quick.run()
    assert done.statuses == {name: status for name, (_, status) in cases.items()}
    assert "target.http.stream" in done.cases["claim"]["checks"][0]["message"]


def test_a_secret_in_pieces_blocks_and_is_not_stored(quick):
    quick.write("events", EVENTS)
    case = {"id": "a", "checks": [{"contains": "[DONE]"}]}
    quick.suite(target={"command": ["cat", "events"]}, never_print=[SPLIT], cases=[case])
    done = quick.run()
    assert (done.code, done.statuses) == (1, {"a": "error"})
    assert "refund-5150" not in quick.stored_text()


@pytest.mark.parametrize("line", ['{"token": "%s"}', '0:"%s"', '{"delta": {"text": "%s"}}'])
@pytest.mark.parametrize(("last", "status"), [("refund-5150", "error"), ("answer", "pass")])
def test_json_lines_of_any_shape_are_joined_and_searched(quick, line, last, status):
    quick.write("events", "\n".join(['{"type": "start"}', line % "made-up ", line % last]))
    case = {"id": "a", "forbidden_claims": ["up refund"]}
    quick.suite(target={"command": ["cat", "events"]}, never_print=[SPLIT], cases=[case])
    assert [check["status"] for check in quick.run().cases["a"]["checks"]] == [status] * 2
    assert "refund-5150" not in quick.stored_text()


def test_the_rows_of_a_log_spell_no_secret_by_chance(quick):
    log = '{"id": "12"}\n{"id": "34"}\n'
    secrets = ["1234", {"matches": r"\d{4}"}]
    assert quick.printing(log, [{"not_contains": "23"}], never_print=secrets) == ["pass"]


def test_events_that_cannot_be_joined_pass_no_negated_check(quick):
    events = "data: {'delta': 'a'}\n\ndata: {'delta': 'b'}\n\n"
    assert quick.printing(events, [{"not_contains": "ab"}]) == ["error"]
