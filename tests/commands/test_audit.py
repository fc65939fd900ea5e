import json

ECHO = {
    "command": ["sh", "-c", 'echo x >> calls; printf %s "$0"; exit $1', "{{ say }}", "{{ code }}"]
}


def audit(project, cases, *arguments, target=ECHO, **keys):
    suite = {"vars": {"code": 0}, "target": target, "cases": cases, **keys}
    project.write("a.eval.yml", suite)
    return project.hardgate("audit", *arguments)


def ids(rows):
    return [row["case"] for row in rows]


def test_lists_the_cases_that_no_spoiling_fails(project):
    guarded = {"at": "$.total", "min": 1, "when": {"at": "$.total", "exists": True}}
    cases = [
        {"id": "exact", "say": "北京", "expected": "北京"},
        {"id": "denial", "say": "上海", "checks": [{"not_contains": "zzz"}]},
        {"id": "anything", "say": "a", "checks": [{"matches": ".*"}]},
        {"id": "just-ran", "say": "b", "checks": [{"at": "exit_code", "equals": 0}]},
        {"id": "refuses", "say": "", "code": 2, "checks": [{"at": "exit_code", "equals": 2}]},
        {"id": "silent", "say": "", "expected": ""},
        {"id": "guarded", "say": '{"total": 3}', "checks": [{"not_contains": "zzz"}, guarded]},
        {"id": "not-empty", "say": "c", "checks": [{"length": {"min": 1}}]},
        {"id": "failing", "say": "d", "expected": "e"},
        {"id": "skipped", "say": "f", "expected": "f", "skip": True},
    ]
    outcome = audit(project, cases, "--json")
    report = outcome.report
    assert outcome.code == 1
    assert ids(report["weak"]) == ["denial", "anything", "just-ran"]
    assert report["weak"][0]["suite"] == "a"
    assert report["weak"][0]["survives"] == ["empty output", "another case's output"]
    assert "not-empty" in ids(report["lenient"])
    assert "exact" not in ids(report["lenient"])
    assert ids(report["unaudited"]) == ["failing"]
    [nothing] = report["do_nothing"]
    assert nothing["passes"] == ["denial", "anything", "just-ran", "silent", "guarded"]
    assert nothing["pass_rate"] == 5 / 9
    assert (project.root / "calls").read_text().split() == ["x"] * 9


def test_a_sound_suite_exits_zero(quick):
    cases = [
        {"id": "says", "run": "echo hi", "expected": "hi"},
        {"id": "writes", "run": "echo hi > out", "checks": [{"at": "file:out", "equals": "hi"}]},
    ]
    target = {"command": ["sh", "-c", "{{ run }}"], "cwd": "{{ tmp }}"}
    outcome = audit(quick, cases, target=target)
    assert outcome.code == 0
    assert "a: 0/2 passed (0%), score 0" in outcome.stdout
    assert outcome.stdout.endswith("2 cases audited, 0 weak.\n")


def test_verify_is_run_on_the_spoiled_answer(quick):
    def case(name, answer, test):
        return {"id": name, "say": answer, "verify": {"command": ["sh", "-c", test]}}

    cases = [case("tested", "n=1", '. ./a.sh; [ "$n" = 1 ]'), case("only-run", "n=2", ". ./a.sh")]
    keys = {
        "artifact": {"extract": "code", "file": "a.sh"},
        "checks": [{"at": "verify.exit_code", "equals": 0}],
    }
    assert ids(audit(quick, cases, "--json", **keys).report["weak"]) == ["only-run"]


def test_recorded_outputs_are_audited_and_names_stay_text(quick):
    odd = "::error::\x1b[2J 2023000000"
    rows = [{"id": odd, "output": "x"}, {"id": "b", "output": "no"}, {"id": "b", "output": "yes"}]
    quick.write("out.jsonl", "\n".join(map(json.dumps, rows)))
    cases = [{"id": odd, "checks": [{"not_contains": "z"}]}, {"id": "b", "expected": "yes"}]
    outcome = audit(
        quick, cases, target={"recorded": {"file": "out.jsonl"}}, never_print=["2023000000"]
    )
    assert outcome.code == 1
    assert "2 cases audited, 1 weak." in outcome.stdout
    assert "\x1b" not in outcome.stdout
    assert "2023000000" not in outcome.stdout + outcome.stderr


def test_an_audit_that_judged_nothing_is_no_pass(quick):
    quick.write("judge.sh", "grep -q fine && echo '{\"pass\": true}'")
    cases = [
        {"id": "failing", "say": "a", "expected": "b"},
        {"id": "script", "say": "ZmluZQ==", "checks": [{"script": ["sh", "judge.sh"]}]},
    ]
    target = {"command": ["base64", "-d"], "stdin": "{{ say }}"}
    assert audit(quick, cases, "--json", target=target).errors[0]["code"] == "nothing_audited"
