"""Each kind of target, services and live smoke suites, as users run them."""

import json

import pytest

from support.servers import openai_reply

API = """
    import http.server, os, sys

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(500 if self.path == "/broken" else 200)
            self.end_headers()
            self.wfile.write(b"VERSION" if self.path == "/version" else b"same")

    http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def each(outcome, key):
    return {name: case[key] for name, case in outcome.cases.items()}


def written(project, *folders):
    paths = [path for folder in folders for path in (project.root / folder).rglob("*")]
    return "".join(path.read_text(encoding="utf-8") for path in paths if path.is_file())


def test_a_worker_loses_only_the_cases_that_broke_it(project):
    project.write(
        "worker.sh",
        """
        while read -r line; do
          case $line in
            *crash*) exit 1;;
            *noise*) echo Loading;;
            *leak*) echo token=abc >&2;;
          esac
          echo '{"output": {"ok": true}, "usage": {"total_tokens": 5}}'
        done
        """,
    )
    ids = ["first", "crash", "second", "noise", "third", "leak", "fourth"]
    project.write(
        "a.eval.yml",
        {
            "target": {"worker": ["sh", "worker.sh"], "input": "{{ id }}", "jobs": 1, "startup": 5},
            "never_print": [{"matches": r"token=\w+"}],
            "checks": [{"not_contains": "sorry"}],
            "cases": [{"id": name} for name in ids],
        },
    )
    outcome = project.run()
    assert list(each(outcome, "status").values()) == ["pass", "fail"] * 3 + ["pass"]
    assert "hard_gate_failed" in outcome.reasons
    assert "token=abc" not in outcome.stdout


def test_a_function_is_imported_from_each_sides_tree(project):
    project.write("src/shop/rules.py", "async def fee(order):\n    return order['n'] * 2")
    project.write(
        "evals/a.eval.yml",
        {
            "target": {"python": "shop.rules:fee", "input": {"n": "{{ n }}"}},
            "cases": [{"id": n, "n": n, "expected": n * 2, "gate": "fee"} for n in (2, 3)],
        },
    )
    project.commit()
    project.write("src/shop/rules.py", "async def fee(order):\n    return order['n'] + 2")
    outcome = project.check("--base", "main")
    assert each(outcome, "change") == {"2": "same", "3": "regressed"}
    assert "regression_detected" in outcome.reasons
    assert project.git("status", "--porcelain") == "M src/shop/rules.py"


def test_a_server_under_test_runs_on_each_side_and_an_unchecked_500_fails(project):
    project.write("api.py", API.replace("VERSION", "good"))
    command = ["python", "{{ root }}/api.py", "{{ port }}"]
    project.write(
        "a.eval.yml",
        {
            "services": {"api": {"command": command, "ready": {"tcp": True}}},
            "target": {"http": {"url": "{{ services.api.url }}/{{ path }}"}},
            "checks": [{"not_contains": "bad"}],
            "cases": [
                {"id": "version", "path": "version"},
                {"id": "unchecked", "path": "broken"},
                {"id": "expected", "path": "broken", "checks": [{"at": "status", "equals": 500}]},
            ],
        },
    )
    project.commit()
    project.write("api.py", API.replace("VERSION", "bad"))
    outcome = project.check("--base", "main")
    assert each(outcome, "status") == {"version": "fail", "unchecked": "fail", "expected": "pass"}
    assert each(outcome, "change")["version"] == "regressed"


@pytest.mark.parametrize(
    ("program", "edited", "change"),
    [
        (["{{ root }}/evals/api.py"], "evals/prompt.txt", "regressed"),
        (["{{ root }}/evals/api.py"], "src/wording.py", "regressed"),
        (["-c", "{{ source('api.py') }}"], "evals/prompt.txt", "regressed"),
        (["api.py"], "evals/prompt.txt", "same"),
    ],
    ids=["relative-file", "imported-module", "source", "a-fake-is-shared"],
)
def test_a_server_under_test_reads_its_own_sides_files(quick, program, edited, change):
    answer = '(open("prompt.txt").read() + __import__("wording").END).encode()'
    quick.write("evals/api.py", API.replace('b"VERSION"', answer))
    quick.write("evals/prompt.txt", "good")
    quick.write("src/wording.py", "END = ''")
    env = {"PYTHONPATH": str(quick.root / "src")}
    quick.write(
        "evals/a.eval.yml",
        {
            "services": {"api": {"command": ["python", *program, "{{ port }}"], "env": env}},
            "target": {"http": {"url": "{{ services.api.url }}/version"}},
            "cases": [{"id": "version", "checks": [{"not_contains": "bad"}]}],
        },
    )
    quick.commit()
    quick.write(edited, "END = 'bad'")
    assert each(quick.check("--base", "main"), "change") == {"version": change}


def test_mocks_keep_parallel_cases_apart_and_their_ports_are_no_change(project):
    project.write(
        "client.py",
        """
        import http.client

        def call(order):
            for method in order["methods"]:
                client = http.client.HTTPConnection(order["url"].removeprefix("http://"))
                client.request(method, "/grades")
                answer = client.getresponse().read().decode()
            return {"from": order["url"], "answer": answer}
        """,
    )
    reads = [
        {
            "id": f"read-{n}",
            "routes": {"campus": [{"path": "/grades", "body": "for {{ id }}"}]},
            "expected": {"answer": f"for read-{n}"},
        }
        for n in range(20)
    ]
    order = {"url": "{{ services.campus.url }}", "methods": "{{ methods }}"}
    project.write(
        "a.eval.yml",
        {
            "vars": {"methods": ["GET"]},
            "services": {"campus": {"routes": [{"path": "/grades", "body": "usual"}]}},
            "target": {"python": "client:call", "input": order},
            "checks": [
                {"at": "requests", "length": {"max": 1}},
                {"at": "requests", "each": {"has_fields": {"method": "GET"}}, "gate": "no-write"},
            ],
            "cases": [*reads, {"id": "write", "methods": ["POST"]}],
        },
    )
    project.commit()
    project.commit()
    outcome = project.check("--base", "main", "-j", 4)
    assert [name for name, it in each(outcome, "status").items() if it != "pass"] == ["write"]
    assert set(each(outcome, "change").values()) == {"same"}
    assert "hard_gate_failed" in outcome.reasons


def test_a_service_that_does_not_start_is_bad_input_and_shows_no_secret(project):
    project.write(
        "a.eval.yml",
        {
            "services": {"db": {"command": ["sh", "-c", "echo refused $DB_TOKEN; exit 1"]}},
            "target": {"command": ["true"], "pass_env": ["DB_TOKEN"]},
            "cases": [{"id": "a", "expected": ""}],
        },
    )
    outcome = project.run(env={"DB_TOKEN": "hunter2-hunter2"})
    [error] = outcome.errors
    assert (error["code"], error["file"]) == ("service_failed", "a.eval.yml")
    assert "refused" in error["message"]
    assert "hunter2" not in outcome.stdout + outcome.stderr


def test_a_providers_rate_limit_is_no_regression_and_cost_is_bounded(project, server):
    def answer(request):
        system, user = (message["content"] for message in request.json["messages"])
        if system == "new" and user == "busy":
            return 429, {"error": {"message": "Slow down"}}, {"Retry-After": "0"}
        return 200, openai_reply(f"ok {request.headers['authorization']}")

    server.answer = answer
    model = {
        "provider": "openai",
        "name": "small",
        "base_url": server.url,
        "system": "{{ source('prompt.md') }}",
        "prompt": "{{ id }}",
        "prices": {"input": 1000, "output": 7000},
    }
    project.write("prompt.md", "old")
    project.write(
        "a.eval.yml",
        {
            "target": {"model": model},
            "checks": [{"starts_with": "ok", "gate": "answers"}],
            "thresholds": {"cost": {"max": 0.01}},
            "cases": [{"id": "calm"}, {"id": "busy"}],
        },
    )
    project.commit()
    project.write("prompt.md", "new")
    outcome = project.check("--base", "main", env={"OPENAI_API_KEY": "sk-very-secret"})
    assert each(outcome, "status") == {"calm": "pass", "busy": "error"}
    assert each(outcome, "change")["busy"] != "regressed"
    assert outcome.reasons == {"needs_review", "threshold_breached"}
    assert "sk-very-secret" not in outcome.stdout + written(project, ".hardgate/runs")


def test_a_live_smoke_suite_runs_when_named_and_keeps_no_data(project):
    project.write(
        "portal.py",
        """
        def fetch(account):
            print("signing in as", account)
            if account.endswith("locked"):
                raise PermissionError("王小明 is locked out")
            return {"name": "王小明", "courses": ["王小明 thesis"], "gpa": 3.14159}
        """,
    )
    project.write(
        "live.eval.yml",
        {
            "on_demand": True,
            "store": "status",
            "vars": {"account": None, "suffix": ""},
            "target": {"python": "portal:fetch", "input": "{{ account }}{{ suffix }}"},
            "checks": [{"name": "has a name", "at": "$.name", "type": "string"}],
            "cases": [
                {"id": "fine"},
                {"id": "wrong", "checks": [{"at": "$.name", "equals": "{{ account }}"}]},
                {"id": "shape", "checks": [{"at": "$", "schema": {"type": "array"}}]},
                {"id": "items", "checks": [{"at": "$.courses", "each": {"type": "number"}}]},
                {"id": "low", "checks": [{"at": "$.gpa", "min": 4}]},
                {"id": "locked", "suffix": "-locked"},
            ],
        },
    )
    project.write(
        "usual.eval.yml", {"target": {"command": ["true"]}, "cases": [{"id": "a", "expected": ""}]}
    )
    assert [suite["name"] for suite in project.run().report["suites"]] == ["usual"]

    live = ("live.eval.yml", "--var", "account=s2023000000")
    outcome, shown = project.run(*live), project.hardgate("run", *live)
    assert list(each(outcome, "status").values()) == ["pass"] + ["fail"] * 5
    assert "has a name" in json.dumps(outcome.cases["fine"]["checks"])
    kept = outcome.stdout + outcome.stderr + shown.stdout + shown.stderr
    kept += written(project, ".hardgate")
    assert [data for data in ("王小明", "\\u738b", "s2023000000", "3.14159") if data in kept] == []


def test_a_command_target_waits_for_no_library_of_another_kind(project):
    cases = [{"id": "one", "expected": "hi"}]
    project.write("a.eval.yml", {"target": {"command": ["echo", "hi"]}, "cases": cases})
    outcome = project.run(env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in outcome.stderr.splitlines()}
    assert outcome.code == 0 and "hardgate.targets.kinds" in imported
    slow = {"urllib3", "asyncio", "http.client", "importlib.metadata", "regex", "pathspec"}
    assert not slow & imported
