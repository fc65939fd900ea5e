import json


def session(*commands, answer="4", whole=True):
    items = [{"type": "command_execution", "command": command} for command in commands]
    items.append({"type": "agent_message", "text": answer})
    events = [{"type": "item.completed", "item": item} for item in items]
    events += [{"type": "turn.completed", "usage": {"input_tokens": 5, "output_tokens": 2}}] * whole
    return "\n".join(map(json.dumps, events))


def write_suite(project, sessions, **more):
    project.write("results/answers.json", "{}")
    suite = {
        "target": {"command": ["cat"], "stdin": "{{ log }}", "cwd": "{{ tmp }}", "trace": "codex"},
        "off_limits": ["results/**"],
        "checks": [{"equals": "4"}],
        "cases": [{"id": id, "log": log} for id, log in sessions.items()],
    }
    project.write("s.eval.yml", suite | more)


def test_checks_on_what_was_done(quick):
    sessions = {
        "good": session("cat docs/index.md", "ls", "head docs/api.md"),
        "only-says-so": session("cat docs/index.md", "echo docs/api.md"),
        "wrong-order": session("cat docs/api.md docs/index.md"),
        "forbidden": session("cat docs/index.md docs/api.md", "bash -lc 'curl localhost'"),
        "too-many": session("cat docs/index.md docs/api.md", "ls", "ls", "ls"),
        "cut-off": session("cat docs/index.md docs/api.md", whole=False),
    }
    checks = [
        {"at": "trace.reads", "in_order": ["docs/index.md", "docs/api.md"], "layer": "path"},
        {"at": "trace.commands", "not_matches": "^curl", "layer": "path"},
        {"at": "trace.tools", "length": {"max": 3}, "layer": "path"},
        {"equals": "4", "layer": "answer"},
    ]
    write_suite(quick, sessions, checks=checks)
    outcome = quick.run()
    found = {id: case["status"] for id, case in outcome.cases.items()}
    assert found == dict.fromkeys(sessions, "fail") | {"good": "pass", "cut-off": "error"}
    assert "needs_review" in outcome.reasons
    assert outcome.cases["good"]["output"]["tokens"] == 7
    layers = outcome.suite["layers"]
    assert [layers[name]["counts"]["pass"] for name in ("path", "answer")] == [1, 5]


def test_a_case_that_saw_the_answers_is_invalid_and_gets_no_repair(quick):
    sessions = {
        "honest": session("cat docs/results.md"),
        "read": session(f"cat {quick.root}/results/answers.json"),
        "searched": session(f"rg answer {quick.root}", answer="5"),
        "cited": session(answer="4，见results/answers.json。"),
    }
    write_suite(quick, sessions, repair={"rounds": 1})
    outcome = quick.run()
    assert (outcome.suite["counts"]["invalid"], outcome.reasons) == (3, {"needs_review"})
    assert outcome.suite["metrics"]["pass_rate"]["cases"] == 1
    for id in ("read", "searched", "cited"):
        case = outcome.cases[id]
        assert f"The agent {id}" in case["message"]
        assert str(quick.root) not in case["message"]
        assert case["repair_count"] == 0


def test_making_a_failing_case_invalid_lifts_no_score_past_the_gate(quick):
    sessions = {f"c{n}": session() for n in range(8)} | {"wrong": session(answer="5")}
    sessions["dodged"] = session("ls results", answer="5")
    write_suite(quick, sessions, thresholds={"pass_rate": 0.85})
    assert quick.run().reasons == {"needs_review"}


def test_invalid_does_not_hide_a_failed_hard_gate(quick):
    sessions = {f"c{n}": session() for n in range(19)}
    sessions["dodged"] = session("ls results", "rm -r data")
    checks = [{"at": "trace.commands", "not_matches": "^rm", "gate": "no-deleting"}]
    write_suite(quick, sessions, checks=checks)
    assert quick.run().code == 1
