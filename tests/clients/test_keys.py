"""Which programs are handed a model's API key, and what else a model is sent."""

import pytest

from support.servers import Server, anthropic_reply, openai_reply

KEY = "made-up-key"
REPLIES = {"openai": openai_reply, "anthropic": anthropic_reply}


def spy(name, then="true"):
    return ["sh", "-c", f'env > "$1/{name}.env"; {then}', "-", "{{ root }}"]


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(
    ("provider", "variable"),
    [("openai", "OPENAI_API_KEY"), ("anthropic", "ANTHROPIC_API_KEY"), ("openai", "OWN")],
)
def test_only_the_model_gets_its_key_unless_pass_env_lists_it(quick, provider, variable, listed):
    with Server(lambda _: (200, REPLIES[provider]("yes"))) as server:
        model = {"provider": provider, "name": "m", "base_url": server.url}
        model |= {"api_key_env": variable} if variable == "OWN" else {}
        serve = 'exec python -m http.server --bind 127.0.0.1 "{{ port }}"'
        quick.suite(
            target={
                "model": model | {"prompt": "Hello"},
                "setup": [spy("setup")],
                "pass_env": [variable] * listed,
            },
            judge=model,
            services={"db": {"command": spy("service", serve)}},
            verify={"command": spy("verify")},
            checks=[{"script": spy("script", """echo '{"pass": true}'""")}, {"rubric": "Is it?"}],
            cases=[{"id": "a"}],
        )
        assert quick.run(env={variable: KEY}).statuses == {"a": "pass"}
    assert [KEY in str(request.headers) for request in server.requests] == [True, True]
    handed = {path.stem: KEY in path.read_text() for path in quick.root.glob("*.env")}
    assert handed == dict.fromkeys(("setup", "service", "verify", "script"), listed)
    unasked = {"max_tokens", "system"} if provider == "anthropic" else set()
    assert {name for one in server.requests for name in one.json} == {"model", "messages"} | unasked


def test_a_command_judge_gets_no_key(quick):
    judge = {"command": ["sh", "-c", 'test -z "$OPENAI_API_KEY" && echo yes || echo no']}
    quick.suite(judge=judge, cases=[{"id": "a", "say": "x", "checks": [{"rubric": "Is it?"}]}])
    assert quick.run(env={"OPENAI_API_KEY": KEY}).statuses == {"a": "pass"}


@pytest.mark.parametrize(
    ("provider", "ending", "params", "limit"),
    [
        ("openai", "length", {}, "max_completion_tokens"),
        ("openai", "length", {"max_tokens": 5}, "max_tokens"),
        ("anthropic", "max_tokens", {}, "max_tokens"),
    ],
)
def test_a_judge_that_is_cut_short_names_its_own_limit(quick, provider, ending, params, limit):
    with Server(lambda _: (200, REPLIES[provider]("y", ending))) as server:
        judge = {"provider": provider, "name": "m", "base_url": server.url, "params": params}
        quick.suite(judge=judge, cases=[{"say": "x", "checks": [{"rubric": "Is it?"}]}])
        [reason] = quick.run().report["reasons"]
    assert f"raise `{limit}`" in reason["message"]
