"""`target.turns`, with real processes and servers."""

import json

import pytest

from support.servers import Server, anthropic_reply, openai_reply

SECRET = "sk-live-51500420"
TURNS = "{{ say }}"
ECHO = {"command": ["echo", "{{ turn }}"], "turns": TURNS}
SHELL = {"command": ["sh", "-c", "{{ turn }}"], "turns": TURNS}


@pytest.fixture
def server():
    with Server() as running:
        yield running


def unmet(case):
    return [check for check in case["checks"] if check["status"] != "pass"]


def test_checks_read_one_turn_or_all(quick):
    say = ["Which order?", '{"total": 12}', "It costs $70.", "Bye"]
    checks = [
        ({"at": "turns", "equals": say}, None),
        ({"at": "turns", "length": 4}, None),
        ({"at": "turns", "contains_all": ["order", {"total": 12}]}, None),
        ({"at": "turns", "in_order": ["order", "costs"]}, None),
        ({"at": "turns", "not_contains": "refund"}, None),
        ({"at": "turns", "not_equals": ["Bye"]}, None),
        ({"at": "turns", "each": [{"length": {"min": 3}}, {"at": "exit_code", "equals": 0}]}, None),
        ({"at": "turns[-1]", "equals": "Bye"}, None),
        ({"at": "turns[1].$.total", "equals": 12}, None),
        ({"at": "turns[2].last_number", "equals": 70}, None),
        ({"at": "turns[0]", "any_of": [{"contains": "x"}, {"contains": "order"}]}, None),
        ({"at": "turns", "same_items": ["Bye", {"total": 12}, *say[::2]]}, None),
        ({"at": "turns", "same_items": ["By", *say[:3]]}, ("turns", None)),
        ({"equals": "Hello"}, ("output", 4)),
        ({"at": "turns", "contains": "refund"}, ("turns", None)),
        ({"at": "turns", "not_contains": "costs"}, ("turns[2]", 3)),
        ({"at": "turns", "not_contains_any": ["x", "ORDER"], "ignore_case": True}, ("turns[0]", 1)),
        ({"at": "turns", "not_matches": "tot.l"}, ("turns[1]", 2)),
        ({"at": "turns", "not_equals": "Bye"}, ("turns[3]", 4)),
        ({"at": "turns", "not_one_of": ["Bye"]}, ("turns[3]", 4)),
        ({"at": "turns", "each": {"not_contains": "$"}}, ("turns[2]", 3)),
        ({"at": "turns[-2]", "contains": "free"}, ("turns[2]", 3)),
        ({"at": "turns[0].$.total", "exists": False}, ("turns[0].$.total", 1)),
        ({"at": "turns[4]", "not_contains": "x"}, ("turns[4]", None)),
    ]
    cases = [{"id": n, "checks": [check]} for n, (check, _) in enumerate(checks)]
    quick.suite(target=ECHO, vars={"say": say}, cases=cases)
    found = [[(c["at"], c["turn"]) for c in unmet(case)] for case in quick.run().cases.values()]
    assert found == [[failure] if failure else [] for _, failure in checks]


def test_an_answer_that_is_a_value_is_searched_alike_under_each_name(quick):
    quick.write("bot.py", """def reply(turn): return {"text": 'A "full"\\nrefund'}""")
    searches = [{"not_contains": '"full"\nrefund'}, {"not_matches": "^A"}, {"not_contains": "text"}]
    failing = [{"at": at, **each} for at in ("turns", "turns[0]", "output") for each in searches]
    failing += [{"at": "turns", "each": searches[0]}, {"contains": "refund"}]
    passing = [{"at": at, "contains": '"full"'} for at in ("turns", "turns[0]")]
    passing += [{"at": at, "not_contains": "free"} for at in ("turns", "turns[0]", "output")]
    passing += [{"at": "turns[0].$", "not_contains": "refund"}]
    target = {"python": "bot:reply", "turns": ["a", "b"], "input": "{{ turn }}"}
    quick.suite(
        target=target, cases=[{"id": n, "checks": [c]} for n, c in enumerate(failing + passing)]
    )
    assert list(quick.run().statuses.values()) == ["fail"] * len(failing) + ["pass"] * len(passing)


def test_what_was_said_before_an_outage_counts(quick):
    quick.write(
        "bot.py",
        """
        def reply(turn):
            if turn == "down":
                raise type("Busy", (Exception,), {"unavailable": True})
            return turn
        """,
    )
    checks = [
        {"at": "turns", "not_contains": "refund", "gate": "said"},
        {"at": "turns", "contains": "Bye", "gate": "to-come"},
        {"at": "turns[-2]", "equals": "Hi", "gate": "moved"},
        {"contains": "Bye", "gate": "last"},
    ]
    target = {
        "python": "bot:reply",
        "turns": ["refund", "down", "Hi", "Bye"],
        "input": "{{ turn }}",
    }
    quick.suite(
        target=target, cases=[{"id": "a", "checks": checks, "forbidden_claims": ["refund"]}]
    )
    case = quick.run().cases["a"]
    assert (case["status"], case["gates"]) == ("error", {"said": False, "forbidden-claims": False})


def test_a_bad_turn_ends_the_conversation_and_is_named(quick):
    cases = {
        "middle": ["echo a", "echo oops >&2; exit 3", "touch reached"],
        "last": ["echo a", "exit 3"],
        "slow": ["echo a", "sleep 30", "touch reached"],
    }
    excused = [{"at": "exit_code", "equals": 3}]
    listed = [{"id": name, "say": say, "checks": excused} for name, say in cases.items()]
    listed.append({"id": "unexcused", "say": cases["last"], "checks": [{"not_contains": "x"}]})
    for at in ("turns[-1]", "turns[1]", "turns[0]"):
        listed.append(
            {"id": at, "say": cases["last"], "checks": [{"at": f"{at}.exit_code", "max": 3}]}
        )
    listed[2]["wait"] = 0.5
    quick.suite(target={**SHELL, "timeout": "{{ wait }}"}, vars={"wait": 60}, cases=listed)
    said = {i: [c["message"] for c in unmet(case)][:1] for i, case in quick.run().cases.items()}
    assert said["middle"] == ["turn 2: exited with code 3: oops"]
    assert said["unexcused"] == said["turns[0]"] == ["turn 2: exited with code 3"]
    assert said["slow"][0].startswith("turn ")
    assert said["last"] == said["turns[-1]"] == said["turns[1]"] == []
    assert not (quick.root / "reached").exists()


@pytest.mark.parametrize("store", ["all", "status"])
def test_hard_gates_cover_each_turn_and_a_regrade_agrees(quick, store, tmp_path):
    cases = [
        {"id": "stderr", "say": ["cat key >&2", "echo Bye"]},
        {"id": "answer", "say": ["echo Hi", "cat key", "echo Bye"]},
        {"id": "claim", "say": ["echo We guarantee it", "echo Bye"]},
    ]
    quick.write("key", SECRET)
    cases = [case | {"expected": "Bye", "forbidden_claims": ["guarantee"]} for case in cases]
    quick.suite(target=SHELL, never_print=[SECRET], store=store, cases=cases)
    runs = [quick.run()]
    stored = quick.stored_text()
    assert SECRET not in stored
    assert ("We guarantee" in stored) == (store == "all")
    if store == "all":
        quick.run("--out", tmp_path / "run")
        runs.append(quick.run("--regrade", tmp_path / "run"))
    for done in runs:
        lost = [(c["gate"], c["turn"]) for case in done.cases.values() for c in unmet(case)]
        assert lost == [("privacy", 1), ("privacy", 2), ("forbidden-claims", 1)]


def test_one_worker_folder_and_mock_serve_a_whole_conversation(quick):
    quick.write(
        "bot.py",
        """
        import pathlib, urllib.request
        heard = {}
        def reply(given):
            said = heard.setdefault(given["tmp"], [])
            said.append(given["turn"])
            urllib.request.urlopen(given["url"] + "/log").read()
            pathlib.Path(given["tmp"], given["turn"]).touch()
            assert [m["content"] for m in given["history"][::2]] == said[:-1]
            call = {"name": given["turn"], "arguments": "{}"}
            asked = {"role": "assistant", "tool_calls": [{"type": "function", "function": call}]}
            usage = {"tokens": 5, "cost": 0.25}
            return {"output": {"said": "+".join(said)}, "usage": usage, "trace": [asked]}
        """,
    )
    given = {name: f"{{{{ {name} }}}}" for name in ("turn", "history", "tmp")}
    checks = [
        {"at": "$.said", "equals": "a+b+c"},
        {"at": "files", "equals": list("abc")},
        {"at": "requests", "length": 3},
        {"at": "trace.tools", "equals": list("abc")},
        {"at": "turns[1].trace.tools", "equals": ["b"]},
        {"at": "tokens", "equals": 15},
        {"at": "cost", "equals": 0.75},
        {"at": "turns", "not_contains": "a+b", "name": "fails"},
    ]
    quick.suite(
        target={
            "python": "bot:reply",
            "turns": list("abc"),
            "input": given | {"url": "{{ services.api.url }}"},
        },
        services={"api": {"routes": [{"path": "/log"}]}},
        checks=checks,
        cases=[{"id": n} for n in range(6)],
    )
    done = quick.run("-j", "3")
    failed = [[(c["name"], c["turn"]) for c in unmet(case)] for case in done.cases.values()]
    assert failed == [[("fails", 2)]] * 6


def test_history_keeps_a_part_of_a_json_answer(quick, server):
    server.answer = lambda r: (
        200,
        {"reply": r.json[-1]["content"].upper()} if r.json[-1]["content"] else {},
    )
    body = "{{ history + [{'role': 'user', 'content': turn}] }}"
    target = {"http": {"url": server.url, "body": body}, "turns": TURNS, "history_at": "$.reply"}
    cases = [
        {"id": "list", "say": ["a", {"role": "user", "content": "b"}], "expected": {"reply": "B"}},
        {"id": "cell", "say": '["", "b"]', "expected": {"reply": "B"}},
    ]
    quick.suite(target=target, cases=cases)
    done = quick.run()
    assert done.statuses == {"list": "pass", "cell": "fail"}
    assert "turn 1: the answer has nothing at `$.reply`" in done.stdout
    longest = max((request.json for request in server.requests), key=len)
    assert [tuple(m.values()) for m in longest] == [
        ("user", "a"),
        ("assistant", "A"),
        ("user", "b"),
    ]


@pytest.mark.parametrize(
    ("prompt", "sent"),
    [
        (None, ["a", "One", "b"]),
        ("Q: {{ turn }}", ["Q: a", "One", "Q: b"]),
        ([{"role": "assistant", "content": "Hi"}], ["Hi", "a", "One", "b"]),
        (
            [{"role": "user", "content": "{{ turn }}"}, {"role": "assistant", "content": "So"}],
            ["a", "One", "b", "So"],
        ),
        ("{{ history | length }} before {{ turn }}", ["2 before b"]),
    ],
)
def test_a_model_keeps_the_conversation(quick, server, prompt, sent):
    first = openai_reply("One", reasoning_content=SECRET)
    server.answer_in_turn((200, first), (200, openai_reply("Two")))
    model = {"name": "m", "base_url": server.url, "system": "Be brief."}
    target = {"model": model | ({"prompt": prompt} if prompt else {}), "turns": ["a", "b"]}
    case = {"id": "a", "expected": "Two", "checks": [{"at": "tokens", "equals": 80}]}
    quick.suite(target=target, never_print=[SECRET], cases=[case])
    [leak] = unmet(quick.run().cases["a"])
    assert leak["message"].startswith("turn 1: the model's reasoning")
    assert [m["content"] for m in server.requests[-1].json["messages"]] == ["Be brief.", *sent]
    assert SECRET not in quick.stored_text()


def test_an_earlier_refusal_is_not_overlooked(quick, server):
    def answer(request):
        messages = request.json["messages"]
        [said] = [message["content"] for message in messages]
        return 200, {"a": anthropic_reply("", "refusal"), "a\n\nb": anthropic_reply("Ok")}[said]

    server.answer = answer
    checks = {
        "unasked": {"contains": "Ok"},
        "never": {"at": "refused", "equals": False},
        "last": {"at": "turns[-1].refused", "equals": False},
        "first": {"at": "turns[0].refused", "equals": True},
    }
    model = {"provider": "anthropic", "name": "m", "base_url": server.url}
    cases = [{"id": name, "checks": [check]} for name, check in checks.items()]
    quick.suite(target={"model": model, "turns": ["a", "b"]}, cases=cases)
    assert quick.run().statuses == {
        "unasked": "fail",
        "never": "fail",
        "last": "fail",
        "first": "pass",
    }


def test_a_judge_sees_the_conversation_up_to_its_turn(quick):
    judge = {"command": ["sh", "-c", """cat >> asked; echo '{"pass": true, "reason": "r"}'"""]}
    checks = [{"at": "turns[0]", "rubric": "Polite"}, {"rubric": "Brief"}]
    quick.suite(target=ECHO, judge=judge, cases=[{"say": ["a", "b"], "checks": checks}])
    assert quick.run().code == 0
    asked = map(json.loads, (quick.root / "asked").read_text().splitlines())
    seen = [(each["output"], [m["content"] for m in each["conversation"]]) for each in asked]
    assert seen == [("a\n", ["a", "a\n"]), ("b\n", ["a", "a\n", "b", "b\n"])]


@pytest.mark.parametrize(
    ("target", "case", "said"),
    [
        (ECHO, {"say": "Hello"}, "must be a list"),
        (ECHO, {"say": []}, "is empty"),
        (ECHO, {"say": ["a", None]}, "Message 2 of `turns` is null"),
        (ECHO, {"say": [{"role": "assistant", "content": "a"}]}, "not the user's"),
        (ECHO, {"say": ["a"], "turn": 1}, "`turn` is one of your fields"),
        (ECHO, {"say": ["a"], "checks": [{"at": "turns[0].files", "length": 0}]}, "of one turn"),
        (SHELL | {"command": ["echo", "{{ turn.text }}"]}, {"say": [{"text": "a"}, {}]}, "`text`"),
        (ECHO | {"command": ["echo", "{{ history }}"]}, {"say": ["a"]}, "never reads `turn`"),
        ({"model": {"name": "m", "prompt": "Hi"}, "turns": ["a"]}, {}, "never reads `turn`"),
        ({"command": ["cat"], "stdin": "{{ turn }}", "turns": ["a"]}, {"stdin": "b"}, "replaces"),
        ({"model": {"name": "m"}}, {}, "nothing to send"),
        ({"command": ["true"], "history_at": "$.a"}, {}, "without `turns`"),
        ({"command": ["true"]}, {"checks": [{"at": "turns[0]", "equals": "a"}]}, "target.turns"),
        ({"command": ["echo", "{{ turn }}"]}, {}, "`turn` is not defined"),
    ],
)
def test_mistakes_are_found_before_anything_runs(quick, target, case, said):
    quick.suite(target=target, cases=[{"id": "a", "expected": "a", **case}])
    [error] = quick.run().errors
    assert said in error["message"]


def test_fields_may_have_the_same_names(quick):
    case = {"id": "a", "turn": "a", "history": ["b"], "turns": "c", "expected": "a b c"}
    command = ["echo", "{{ turn }}", "{{ history[0] }}", "{{ turns }}"]
    quick.suite(target={"command": command}, cases=[case])
    assert quick.run().code == 0
    target = {"command": ["echo", "{{ history | length }}{{ turn }}"], "turns": "{{ history }}"}
    quick.suite(target=target, cases=[{"history": ["a", "b"], "expected": "2b"}])
    assert quick.run().code == 0


def test_a_change_in_an_earlier_turn_is_a_changed_output(quick, on_branch):
    quick.write("greeting", "Hi")
    case = {"id": "a", "say": ["cat greeting", "echo Bye"], "expected": "Bye"}
    quick.suite(target=SHELL, cases=[case])
    on_branch()
    quick.write("greeting", "Hello")
    assert quick.check().cases["a"]["change"] == "output_changed"


def test_the_ratchet_guards_what_is_sent(quick, on_branch):
    def edited(target, field="say"):
        case = {"id": "a", field: ["a", "b"], "expected": "b"}
        quick.suite(target=target, ratchet="balanced", cases=[case])

    edited(ECHO)
    on_branch()
    for weaker in (ECHO | {"turns": "{{ say[-1:] }}"}, {"command": ["echo", "{{ say[-1] }}"]}):
        edited(weaker)
        assert quick.check().reasons == {"suite_weakened"}
    edited(ECHO | {"turns": "{{ messages }}"}, "messages")
    assert quick.check().reasons == set()


def test_adding_turns_is_free_only_for_one_message(quick, on_branch):
    cases = [{"id": "a", "q": "hi"}]
    keys = {"ratchet": "balanced", "checks": [{"not_contains": "refund", "gate": "g"}]}
    quick.suite(target={"command": ["echo", "{{ q }}"]}, cases=cases, **keys)
    on_branch()
    for turns, reasons in (["{{ q }}"], set()), (["{{ q }}", "thanks"], {"suite_weakened"}):
        quick.suite(target=ECHO | {"turns": turns}, cases=cases, **keys)
        assert quick.check().reasons == reasons


def test_edits_that_ask_no_less_are_free(quick, on_branch):
    def at(subject, **check):
        return {"at": subject, **check}

    edits = {
        "to-all": (
            at("output", not_contains="x", gate="g"),
            at("turns", not_contains="x", gate="g"),
        ),
        "to-output": (at("turns[-1]", contains="b"), at("output", contains="b")),
        "to-last": (at("output", contains="b"), at("turns[-1]", contains="b")),
        "code": (at("exit_code", max=1), at("turns[-1].exit_code", max=1)),
        "whole": (at("turns", contains_all=["a", "b"]), at("turns", same_items=["b", "ab"])),
        "role": (at("output", equals="b"), at("output", equals="b")),
        "weaker-last": (at("turns", not_contains="x"), at("output", not_contains="x")),
        "weaker-any": (at("output", contains="b"), at("turns", contains="b")),
        "weaker-first": (at("output", contains="b"), at("turns[0]", contains="b")),
        "weaker-code": (at("turns[0].exit_code", max=1), at("turns[1].exit_code", max=1)),
    }

    def write(side):
        cases = {i: {"id": i, "say": ["ab", "b"], "checks": [e[side]]} for i, e in edits.items()}
        cases["role"]["say"][0] = ("ab", {"role": "user", "content": "ab"})[side]
        admitting = [at("output", equals="b"), at("turns[-1].exit_code", max=1)][: side + 1]
        cases["weaker-added"] = {"id": "weaker-added", "say": ["b"], "checks": admitting}
        quick.suite(target=ECHO, cases=list(cases.values()))

    write(0)
    on_branch()
    write(1)
    weakened = {i for e in quick.check().report["edits"] if e["weakening"] for i in e["cases"]}
    assert weakened == {"weaker-added", *(i for i in edits if i.startswith("weaker"))}


def test_a_narrower_check_on_turns_is_free(quick, on_branch):
    def checking(text):
        checks = [{"at": at, "contains": text} for at in ("turns", "turns[0]")]
        quick.suite(target=ECHO, cases=[{"id": "a", "say": ["ab", "c"], "checks": checks}])

    checking("a")
    on_branch()
    checking("ab")
    assert quick.check().reasons == set()


def test_review_and_update_read_the_conversation(quick):
    checks = [{"at": "turns[1]", "manual": "Polite"}]
    quick.suite(
        target=ECHO, cases=[{"id": "a", "say": list("abc"), "expected": "x", "checks": checks}]
    )
    quick.run()
    [item] = quick.hardgate("review", "--json").report["pending"]
    assert (item["input"], item["output"]) == ("user: a\nassistant: a\nuser: b", "b")
    quick.hardgate("update", "--yes", "--reason", "The last answer changed.")
    assert "expected: c" in (quick.root / "a.eval.yml").read_text()


def test_plan_audit_and_shrink_know_of_turns(quick):
    good = {"id": "good", "say": ["a", "b"], "checks": [{"at": "turns[0]", "equals": "a"}]}
    weak = {"id": "weak", "say": ["c", "d"], "checks": [{"at": "turns", "not_contains": "x"}]}
    bad = {"id": "bad", "say": ["a", "no", "b"], "forbidden_claims": ["no"]}
    quick.suite(target=ECHO, cases=[good, weak, bad])
    assert quick.hardgate("plan", "--json").report["calls"] == 7
    assert quick.run().suite["spent"]["target"]["calls"] == 7
    audited = quick.hardgate("audit").stdout
    assert "weak" in audited
    assert "good" not in audited
    shrunk = quick.hardgate("shrink", "--case", "bad", "--field", "say", "--json")
    assert shrunk.report["case"]["say"] == ["no"]


def test_a_budget_counts_each_turn(quick, on_branch):
    quick.write("word", "yes")
    case = {"id": "a", "say": ["true", "true", "cat word"], "expected": "yes"}
    quick.suite(
        target=SHELL, noisy=True, budget={"calls": 13}, thresholds={"pass_rate": 0.5}, cases=[case]
    )
    on_branch()
    quick.write("word", "no")
    assert quick.check().cases["a"]["confirmation"]["pairs"] == 2
