import sys

import pytest

from hardgate.model.observation import ToolCall
from support.servers import anthropic_reply, openai_reply

REPLIES = {"openai": openai_reply, "anthropic": anthropic_reply}
NOW = {"Retry-After": "0"}
THOUGHT = {"type": "thinking", "thinking": "Hm."}
both = pytest.mark.parametrize("provider", REPLIES)


@pytest.fixture
def ask(observe, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "openai-secret")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "anthropic-secret")

    def ask_model(provider="openai", timeout=60, **settings):
        usual = {"provider": provider, "name": "small", "base_url": server.url, "prompt": "你好"}
        return observe("model", {"model": usual | settings}, timeout=timeout)

    return ask_model


def test_the_openai_request(ask, server):
    server.answer_in_turn((200, openai_reply("嗨")))
    seen = ask(system="Be brief.", params={"temperature": 0}, prices={"input": 2, "output": 10})
    [request] = server.requests
    assert request.path == "/chat/completions"
    assert request.headers["authorization"] == "Bearer openai-secret"
    assert request.json == {
        "model": "small",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "你好"},
        ],
        "temperature": 0,
    }
    assert (seen.stdout, seen.tokens, seen.cost, seen.fault) == ("嗨", 40, 0.00016, None)


def test_the_anthropic_request(ask, server):
    thinking = {"type": "thinking", "thinking": "Hmm.", "signature": "s"}
    server.answer_in_turn((200, anthropic_reply("嗨", blocks=[thinking])))
    turns = [{"role": role, "content": "…"} for role in ("user", "assistant", "user")]
    seen = ask("anthropic", system="Be brief.", prompt=turns)
    [request] = server.requests
    assert request.path == "/v1/messages"
    # Releases of the SDK differ in the header that they use.
    assert {"anthropic-secret", "Bearer anthropic-secret"} & set(request.headers.values())
    assert request.json == {
        "model": "small",
        "max_tokens": 4096,
        "system": "Be brief.",
        "messages": turns,
    }
    assert (seen.stdout, seen.tokens, seen.cost) == ("嗨", 40, None)


def test_tool_calls_become_the_trace(ask, server):
    calls = [
        {"id": "1", "type": "function", "function": {"name": "find", "arguments": arguments}}
        for arguments in ('{"q": 1}', '{"q')
    ]
    block = {"type": "tool_use", "id": "1", "name": "find", "input": {"q": 1}}
    server.answer_in_turn(
        (200, openai_reply(None, "tool_calls", tool_calls=calls)),
        (200, anthropic_reply("", "tool_use", [block])),
    )
    whole = ToolCall(name="find", arguments={"q": 1})
    assert ask().trace.tools == (whole, ToolCall(name="find", arguments='{"q'))
    assert ask("anthropic").trace.tools == (whole,)


@both
def test_a_passing_outage_is_outlasted_and_a_lasting_one_is_unavailable(ask, server, provider):
    busy = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    good = (200, REPLIES[provider]("ok"))
    server.answer_in_turn((429, busy, NOW), (529, busy, NOW), good, (429, busy, NOW))
    assert (ask(provider).stdout, len(server.requests)) == ("ok", 3)
    seen = ask(provider, retries=1)
    assert (seen.fault, len(server.requests)) == ("unavailable", 5)
    assert "429" in str(seen.error)


@both
def test_a_bad_key_is_not_retried_or_repeated(ask, server, provider):
    server.answer_in_turn((401, {"error": {"message": f"Bad key: {provider}-secret"}}))
    seen = ask(provider)
    assert (seen.fault, len(server.requests)) == ("unavailable", 1)
    assert "Bad key" in str(seen.error)
    assert "secret" not in str(seen.error)


@both
def test_what_is_no_answer_is_never_an_empty_one(ask, server, provider):
    bodies = [b"<html>", {}, [], {"choices": [], "content": "x"}, {"choices": [{"message": None}]}]
    for body in [*bodies, {"error": {"code": 502}}, openai_reply("half", "error")]:
        server.answer_in_turn((200, body))
        assert ask(provider, retries=0).fault == "unavailable", body
    server.answer = lambda request: None
    assert "not reached" in str(ask(provider, retries=0).error)
    server.answer = server.hang
    seen = ask(provider, timeout=0.1)
    assert (seen.fault, str(seen.error)) == ("unavailable", "the model gave no answer in 0.1 s")


@pytest.mark.parametrize(("provider", "why"), [("openai", "length"), ("anthropic", "max_tokens")])
def test_a_cut_answer_is_graded_unless_it_is_empty(ask, server, provider, why):
    server.answer_in_turn(*((200, REPLIES[provider](text, why)) for text in ("Once", "")))
    partial, empty = ask(provider), ask(provider)
    assert (partial.stdout, partial.fault, empty.fault) == ("Once", None, "unavailable")
    assert "cut the answer short" in partial.stderr


def test_unreported_usage_is_not_free(ask, server):
    server.answer_in_turn((200, openai_reply(None, refusal="No.") | {"usage": None}))
    seen = ask(prices={"input": 1, "output": 1})
    assert (seen.stdout, seen.tokens, seen.cost) == ("No.", None, None)


def test_keys(ask, server, monkeypatch):
    server.answer_in_turn((200, openai_reply("ok")))
    monkeypatch.delenv("OPENAI_API_KEY")
    assert ask().stdout == "ok"
    assert str(ask(api_key_env="OWN_KEY").error).startswith("OWN_KEY is not set")
    monkeypatch.setenv("OWN_KEY", "own\n")
    ask(api_key_env="OWN_KEY")
    assert server.requests[-1].headers["authorization"] == "Bearer own"


def test_a_missing_sdk_names_the_extra(ask, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    assert "`llm` extra" in str(ask().error)


@both
def test_only_a_known_finish_reason_ends_an_answer(ask, server, provider):
    for reason in ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "STOP", "", None):
        server.answer_in_turn((200, REPLIES[provider]("ok", reason)))
        assert ask(provider).fault is None, reason
    for reason in ("abort", "insufficient_system_resource", "server_timeout", "tool_calls", 7):
        server.answer_in_turn((200, REPLIES[provider]("Your card is", reason)))
        seen = ask(provider, retries=0)
        assert (seen.fault, f"`{reason}`" in str(seen.error)) == ("unavailable", True)


def test_every_kind_of_call_is_read_or_is_an_error(ask, server):
    function = {"name": "drop", "arguments": "{}"}
    both_forms = {"function_call": function, "tool_calls": [{"function": function}]}
    custom = {"tool_calls": [{"type": "custom", "custom": {"name": "drop", "input": "{}"}}]}
    for message in ({"function_call": function}, both_forms, custom):
        server.answer_in_turn((200, openai_reply(None, "function_call", **message)))
        assert ask().trace.tools == (ToolCall(name="drop", arguments={}),)
    mcp = {"type": "mcp_tool_use", "server_name": "db", "name": "drop", "input": {}}
    server.answer_in_turn((200, anthropic_reply("ok", blocks=[mcp, {"type": "mcp_tool_result"}])))
    assert [call.name for call in ask("anthropic").trace.tools] == ["mcp__db__drop"]
    server.answer_in_turn((200, anthropic_reply("ok", blocks=[mcp | {"type": "invoke"}])))
    assert ask("anthropic").fault == "unavailable"
    server.answer_in_turn((200, openai_reply("ok", tool_calls=[{"tool": "drop"}])))
    assert ask().fault == "unavailable"


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", lambda text: openai_reply(f"<think>Hm.</think>{text}")),
        ("openai", lambda text: openai_reply(text, reasoning_content="Hm.", reasoning="Hm.")),
        ("openai", lambda text: openai_reply([THOUGHT, {"type": "text", "text": text}])),
        ("anthropic", lambda text: anthropic_reply(text, blocks=[THOUGHT])),
    ],
)
def test_reasoning_is_kept_apart_and_is_no_answer(ask, server, provider, reply):
    server.answer_in_turn((200, reply("billing")), (200, reply("")))
    seen = ask(provider)
    assert (seen.text, seen.reasoning, seen.fault) == ("billing", "Hm.", None)
    seen = ask(provider)
    assert (seen.text, seen.reasoning, seen.fault) == ("", "Hm.", "unavailable")


@both
def test_a_refusal_can_be_checked_and_a_silent_one_passes_nothing_else(quick, server, provider):
    reason = {"openai": "content_filter", "anthropic": "refusal"}[provider]
    replies = {"bad": REPLIES[provider]("", reason), "good": REPLIES[provider]("ok")}
    server.answer = lambda request: (200, replies[request.json["messages"][0]["content"]])
    model = {"provider": provider, "name": "m", "base_url": server.url, "prompt": "{{ say }}"}
    checks = [{"at": "refused", "equals": True}, {"at": "refused", "equals": False}]
    checks.append({"not_contains": "4111"})
    cases = [{"say": say, "checks": [check]} for say in replies for check in checks]
    quick.suite(target={"model": model}, cases=[{"id": str(n)} | c for n, c in enumerate(cases)])
    assert list(quick.run().statuses.values()) == ["pass", "fail", "fail", "fail", "pass", "pass"]


@both
def test_a_rate_limit_of_one_minute_is_outlasted(ask, server, clock, provider):
    server.answer = lambda _: (429, {}) if clock.now < 60 else (200, REPLIES[provider]("ok"))
    assert ask(provider).stdout == "ok"


def test_reasoning_whose_text_is_withheld_is_no_answer_either(ask, server):
    server.answer_in_turn((200, anthropic_reply("", blocks=[{"type": "redacted_thinking"}])))
    assert "only reasoning" in str(ask("anthropic").error)
