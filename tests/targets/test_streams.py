"""`http.stream`, against a server that writes its bytes as each test tells it."""

import gzip
import json
import threading
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardgate.clients.sse import EventParser

SECRET = "sk-live-51500420"
DONE = "data: [DONE]\n\n"
STEP = 'data: {"type": "step"}\n\n'
CHAT = "$.choices[0].delta.content"
STANDARD = (
    "\ufeffdata: 你\r\ndata:好\r\ndata\r\n\r\n: a comment\n\nevent: lonely\n\n"
    "id: 1\rretry: 5\revent: note\rdata:  two spaces\r\rother: x\ndata: a: b\n\n"
).encode()


def events(*documents):
    data = (each if isinstance(each, str) else json.dumps(each) for each in documents)
    return "".join(f"data: {each}\n\n" for each in data)


def deltas(*pieces, key="delta"):
    return events(*({key: piece} for piece in pieces))


def choice(content=None, finish=None, index=0):
    return {"choices": [{"index": index, "delta": {"content": content}, "finish_reason": finish}]}


def call(index, arguments, name=None):
    piece = {"index": index, "function": {"name": name, "arguments": arguments}}
    return {"choices": [{"delta": {"tool_calls": [piece]}}]}


def typed(*pairs):
    return events(*({"type": kind, "delta": piece} for kind, piece in pairs))


def finished(what, status, error=None):
    return events({"event": f"{what}_finished", "data": {"status": status, "error": error}})


def cohere(reason):
    return events({"text": "a"}, {"type": "message-end", "delta": {"finish_reason": reason}})


def qwen(*reasons):
    choices = ({"message": {"content": "a"}, "finish_reason": reason} for reason in reasons)
    return "".join("event: result\n" + events({"output": {"choices": [c]}}) for c in choices)


def streaming(*parts, headers=None):
    """A part is text, bytes or a function to call. The stream ends as the connection closes."""

    def answer(request):
        handler = request.handler
        handler.send_response(200)
        for name, value in ({"Content-Type": "text/event-stream"} | (headers or {})).items():
            handler.send_header(name, value)
        handler.end_headers()
        for part in parts:
            if callable(part):
                part()
            else:
                handler.wfile.write(part.encode() if isinstance(part, str) else part)

    return answer


@pytest.fixture
def read(observe, server):
    def read_stream(*parts, headers=None, call=None, **settings):
        server.answer = streaming(*parts, headers=headers)
        settings = {"url": server.url, "stream": "$.delta", **settings}
        return observe("http", {"http": settings}, **call or {})

    return read_stream


@given(st.sets(st.integers(0, len(STANDARD))))
def test_the_events_are_the_standards_wherever_the_reads_fall(cuts):
    parser, bounds = EventParser(), sorted({0, len(STANDARD), *cuts})
    chunks = (STANDARD[start:end] for start, end in pairwise(bounds))
    found = [event[:2] for chunk in chunks for event in parser.feed(chunk, 0)]
    assert found == [("", "你\n好\n"), ("lonely", ""), ("note", " two spaces"), ("", "a: b")]
    assert parser.unfinished() is None


@pytest.mark.parametrize(
    ("body", "settings", "answer"),
    [
        (deltas("a", None, "b", 7) + events("ping", {"usage": 1}), {}, "ab7"),
        ('data: {"delta":\ndata: "a"}\n\n: bye', {}, "a"),
        (deltas("\ud83d", "\ude00") + "data: [DONE]", {}, "😀"),
        (deltas("a") + DONE + deltas("late"), {}, "a"),
        (deltas(""), {}, ""),
        (deltas("a") + typed(("message_replace", "b")) + events("[STREAM_END]"), {}, "b"),
        (
            deltas("a")
            + finished("node", "failed", "busy")
            + finished("workflow", "partial-succeeded"),
            {},
            "a",
        ),
        (events({"data": {"status": "failed"}}) + deltas("a"), {}, "a"),
        (cohere("COMPLETE"), {"stream": "$.text"}, "a"),
        (qwen("null", "stop"), {"stream": "$..content"}, "aa"),
        (events({"delta": "a", "error": {"code": 0, "message": ""}}), {}, "a"),
        (typed(("STATE_DELTA", [{"op": "add"}]), ("TEXT_MESSAGE_CONTENT", "a")), {}, "a"),
        ("event: metadata\n" + events({"run_id": "x"}, '"a"'), {"stream": "$"}, "a"),
        (deltas("a") + STEP + deltas("b") + STEP, {"stream_end": "step"}, "ab"),
        (deltas("a") + "event: status\ndata: Searching\n\n" + events("[END]"), {}, "a"),
        (deltas("a") + events({"type": "page", "status": 404}, {"finish_reason": "done"}), {}, "a"),
        (events(choice("a", "null"), choice("b", "length")), {"stream": CHAT}, "ab"),
        (
            typed(
                ("response.reasoning_summary_text.delta", "hm"),
                ("response.function_call_arguments.delta", "{}"),
                ("response.output_text.delta", "a"),
            ),
            {},
            "a",
        ),
        (
            events({"p": [{"text": "hm", "thought": True}, {"text": "a"}]}),
            {"stream": "$..text"},
            "a",
        ),
        (events({"type": "tool_result", "error": "none found"}) + deltas("a"), {}, "a"),
        (deltas("a") + events({"choices": [{"content": "Yes"}]}), {}, "a"),
        (events(choice("a"), choice("b", "stop")), {"stream": CHAT}, "ab"),
        (events(choice("a")) + DONE, {"stream": CHAT}, "a"),
        (events({"type": "message_start"}, {"delta": "a"}, {"type": "message_stop"}), {}, "a"),
        (events({"p": ["a", "b"], "error": None}), {"stream": "$.p[*]"}, "ab"),
        (events("It", " is ", "1.50", "true", {"id": 1}) + DONE, {"stream": "$"}, "It is 1.50true"),
        (events('"a\\n"', '"b"'), {"stream": "$"}, "a\nb"),
        (deltas("a") + events({"event": "over"}), {"stream_end": "over"}, "a"),
        (events("a") + "event: end\ndata: bye\n\n", {"stream": "$", "stream_end": "end"}, "a"),
    ],
)
def test_the_pieces_are_joined(read, body, settings, answer):
    seen = read(body, **settings)
    assert (seen.text, seen.error) == (answer, None)


@pytest.mark.parametrize(
    ("body", "settings", "cause"),
    [
        (deltas("a") + 'data: {"del', {}, "half_event"),
        (deltas("a") + 'data: {"delta": "b"}\n', {}, "half_event"),
        (deltas("a"), {"headers": {"Content-Length": "999"}}, "broke_off"),
        (f"16\r\n{deltas('a')}\r\n", {"headers": {"Transfer-Encoding": "chunked"}}, "broke_off"),
        (events(choice("a")), {"stream": CHAT}, "no_end"),
        (events({"type": "message_start"}, {"delta": "a"}), {}, "no_end"),
        (events({"type": "response.created"}, {"delta": "a"}), {}, "no_end"),
        (events({"candidates": [{"content": {"text": "a"}}]}), {"stream": "$..text"}, "no_end"),
        (deltas("a"), {"stream_end": "[DONE]"}, "no_end"),
        (deltas("a") + "event: error\ndata: busy\n\n" + DONE, {}, "error_event"),
        (deltas("a") + "event: error\n\n", {}, "error_event"),
        (deltas("a") + finished("workflow", "failed", "busy") + STEP, {}, "error_event"),
        (deltas("a") + finished("job", "stopped"), {"stream_end": "job_finished"}, "error_event"),
        (deltas("a") + events({"data": {"error": "busy"}}) + DONE, {}, "error_event"),
        (deltas("a") + events({"error": {"code": 0, "message": "busy"}}), {}, "error_event"),
        (cohere("ERROR"), {"stream": "$.text"}, "error_event"),
        (qwen("null"), {"stream": "$..content"}, "no_end"),
        (qwen("null"), {"stream": "$..content", "stream_end": "result"}, "no_end"),
        (qwen("null", "abort"), {"stream": "$..content"}, "unfinished"),
        (
            events({"output": {"text": "a", "finish_reason": "null"}}),
            {"stream": "$..text"},
            "no_end",
        ),
        (typed(("text", "a"), ("rich_text", {"text": "b"})), {}, "no_text"),
        (deltas("a") + events({"error": {"message": "busy"}}) + DONE, {}, "error_event"),
        (deltas("a") + events({"object": "error", "message": "died"}) + DONE, {}, "error_event"),
        (deltas("a") + events({"code": 500, "msg": "繁忙"}) + DONE, {}, "error_event"),
        (deltas("a") + events({"type": "finish", "finishReason": "error"}), {}, "error_event"),
        (events(choice("a", "error")) + DONE, {"stream": CHAT}, "unfinished"),
        (events(choice("a", "abort")) + DONE, {"stream": CHAT}, "unfinished"),
        (
            events({"text": "a", "delta": {"stop_reason": "new"}}),
            {"stream": "$.text"},
            "unfinished",
        ),
        (events({"delta": "a", "candidates": [{"finishReason": "OTHER"}]}), {}, "unfinished"),
        (deltas("a") + events("Internal Server Error") + DONE, {}, "stray_text"),
        (events(choice("", "length")), {"stream": CHAT}, "never_began"),
        (events(choice("", "tool_calls")), {"stream": CHAT}, "never_began"),
        (events({"type": "reasoning", "delta": "a"}), {}, "only_asides"),
        (events(call(0, "{}")) + DONE, {"stream": CHAT}, "only_asides"),
        (events(call(0, "{}", "find"), choice("a", "stop")), {}, "no_match"),
        (
            events(*(choice("a", index=n) for n in (0, 1, 0))) + DONE,
            {"stream": CHAT},
            "mixed_choices",
        ),
        (deltas("a") + STEP + deltas("b"), {"stream_end": "step"}, "no_end"),
        (
            events(choice("a") | {"type": "piece"}),
            {"stream": CHAT, "stream_end": "piece"},
            "no_end",
        ),
        (deltas("a", key="text") + DONE, {}, "no_match"),
        ("", {}, "no_match"),
        (deltas({"text": "a"}), {}, "no_text"),
        (deltas("a", "b") + events("ping"), {"stream": "$"}, "no_text"),
        (deltas("a") + events('{"delta": "b') + DONE, {}, "bad_json"),
        ('{"delta": "a"}', {"headers": {"Content-Type": "application/json"}}, "no_stream"),
    ],
)
def test_what_may_be_no_whole_answer_is_an_error(read, body, settings, cause):
    seen = read(body, **settings)
    assert (seen.fault, seen.error.id.partition(".")[2]) == ("unavailable", cause)


@pytest.mark.parametrize(
    ("body", "calls"),
    [
        (
            events(call(0, '{"n"', "find"), call(1, "", "pay"), call(0, ": 1}")) + DONE,
            [("find", {"n": 1}), ("pay", {})],
        ),
        (
            events(
                {"type": "content_block_start", "content_block": {"type": "tool_use", "name": "f"}},
                *({"type": "content_block_delta", "delta": {"partial_json": p}} for p in "[]"),
            ),
            [("f", [])],
        ),
        (
            events(
                {
                    "type": "response.output_item.done",
                    "item": {"type": "function_call", "name": "f"},
                }
            ),
            [("f", None)],
        ),
        (
            events({"candidates": [{"content": {"parts": [{"functionCall": {"name": "f"}}]}}]})
            + DONE,
            [("f", None)],
        ),
        (events(choice("")) + DONE, []),
        (events(choice("a", "tool_calls")), None),
        (events(choice("a"), {"type": "tool_call", "tool": "pay"}) + DONE, None),
    ],
)
def test_tool_calls_are_the_trace_where_all_can_be_read(read, body, calls):
    seen = read(body, stream=CHAT)
    found = seen.trace and [(each.name, each.arguments) for each in seen.trace.tools]
    assert (found, seen.error) == (calls, None)


def test_compression_and_a_wrong_content_type(read):
    headers = {"Content-Encoding": "gzip", "Content-Type": "text/plain; charset=latin-1"}
    body = gzip.compress('data: {"delta": "你好"}\n\n'.encode())
    assert read(body, headers=headers).text == "你好"


def test_a_failed_request_keeps_its_body(observe, server):
    server.answer_in_turn((400, b"no"))
    seen = observe("http", {"http": {"url": server.url, "stream": "$.delta"}})
    assert (seen.status, seen.text, seen.fault, seen.first_token) == (400, "no", None, None)


def test_the_first_token_is_the_first_text_and_the_last_event_ends_the_wait(read, server):
    def pause():
        threading.Event().wait(0.05)

    last = "data: [DONE]\r\r"
    seen = read(": hi\n\n", deltas(""), pause, deltas("a"), pause, last, server.closing.wait)
    assert (seen.text, seen.fault) == ("a", None)
    assert 0.05 <= seen.first_token <= seen.duration


def test_limits(read, server):
    stalled = read(deltas("a"), server.closing.wait, call={"timeout": 0.3})
    assert (stalled.fault, stalled.duration) == ("timeout", 0.3)
    held = {"stream_end": "step", "call": {"timeout": 0.3}}
    assert read(deltas("a") + STEP, server.closing.wait, **held).fault is None
    going_on = deltas("a") + STEP + events({"type": "search"})
    assert read(going_on, server.closing.wait, **held).fault == "timeout"
    assert read(deltas(*"abcdef") + DONE, call={"max_output": 30}).fault == "overflow"


@pytest.fixture
def suite(quick, server):
    def write(cases, http=None, **keys):
        request = {"url": server.url + "/{{ id }}", "stream": "$.delta", **(http or {})}
        quick.suite(target={"http": {k: v for k, v in request.items() if v}}, cases=cases, **keys)

    return write


def test_secrets_and_claims_are_found_across_events_and_never_stored(quick, server, suite):
    head, tail = SECRET[:10], SECRET[10:]
    bodies = {
        "clean": deltas("All ", "fine") + events(*({"id": str(n)} for n in range(20))),
        "claim": deltas("We guaran", "tee it"),
        "answer": deltas(head, tail),
        "reasoning": deltas(head, tail, key="thought") + deltas("Fine"),
        "withdrawn": deltas(head, tail) + typed(("message_replace", "Fine")),
        "comment": f": {SECRET}\n" + deltas("Fine"),
        "comments": f": {head}\n: {tail}\n" + deltas("Fine"),
        "calls": events(call(0, head, "f"), call(1, " ", "g"), call(0, tail)) + deltas("Fine"),
        "typed": typed(("reasoning", head), ("text", "Fine"), ("tool", " "), ("reasoning", tail)),
        "claim-then-broken": deltas("We guaran", "tee it") + "data: {",
        "after": deltas("Fine") + DONE + deltas(head, tail),
        "keyed": events({"pin": "51500420"}) + deltas("Fine"),
        "then-broken": deltas(head, tail) + "data: {",
        "half": deltas(SECRET[:-1]) + "data: {",
    }
    server.answer = lambda request: streaming(bodies[request.path[1:]])(request)
    secrets = [SECRET, {"matches": r'"pin": "\d+"'}, {"matches": r"\d{20}"}]
    suite([{"id": name, "forbidden_claims": ["guarantee"]} for name in bodies], never_print=secrets)
    done = quick.run()
    lost = {i: [g for g, held in c["gates"].items() if not held] for i, c in done.cases.items()}
    kept = {"clean": [], "half": [], "claim": ["forbidden-claims"]}
    kept["claim-then-broken"] = kept["claim"]
    assert lost == {name: kept.get(name, ["privacy"]) for name in bodies}
    assert (done.statuses["clean"], done.statuses["half"]) == ("pass", "error")
    stored = quick.stored_text() + done.stdout
    assert head not in stored
    assert tail not in stored


def test_a_regrade_finds_a_new_secret_in_another_field(quick, server, suite, tmp_path):
    server.answer = streaming(deltas("sk-li", SECRET[5:], key="thought") + deltas("Fine"))
    cases = [{"id": "a", "expected": "Fine", "checks": [{"at": "first_token", "max": 60}]}]
    suite(cases)
    assert quick.run("--out", tmp_path / "run").code == 0
    suite(cases, never_print=[SECRET])
    assert quick.run("--regrade", tmp_path / "run").cases["a"]["gates"] == {"privacy": False}


def test_the_ratchet_guards_the_path_and_the_end(quick, server, suite, on_branch):
    server.answer = streaming(events({"delta": "a", "safe": "a"}) + DONE)
    cases = [{"id": "a", "checks": [{"contains": "a"}]}]
    suite(cases, {"stream_end": "[DONE]"})
    on_branch()
    for edit in ({"stream": "$.safe", "stream_end": "[DONE]"}, {}):
        suite(cases, edit)
        assert [reason["code"] for reason in quick.check().report["reasons"]] == ["suite_weakened"]
    suite(cases, {"stream": "$['delta']", "stream_end": "[DONE]"})
    assert quick.check().reasons == set()


@pytest.mark.parametrize(("path", "reasons"), [("$.delta", set()), ("$", {"suite_weakened"})])
def test_a_first_end_is_free_unless_it_takes_text_away(
    quick, server, suite, on_branch, path, reasons
):
    pieces = events("a") if path == "$" else deltas("a")
    server.answer = streaming(pieces + "event: last\ndata: b\n\n")
    cases = [{"id": "a", "checks": [{"contains": "a"}]}]
    suite(cases, {"stream": path})
    on_branch()
    suite(cases, {"stream": path, "stream_end": "last"})
    assert quick.check().reasons == reasons


@pytest.mark.parametrize("http", [{"stream": "delta"}, {"stream": None, "stream_end": "x"}])
def test_mistakes_are_found_before_any_request(quick, server, suite, http):
    suite([{"id": "a", "expected": "a"}], http)
    assert len(quick.run().errors) == 1
    assert not server.requests
