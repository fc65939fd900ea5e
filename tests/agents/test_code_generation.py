import gzip
import hashlib
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.examples import copy_example, failing, mutate

PYTHON = [sys.executable, "-I", "-S"]


def messages(case):
    return " ".join(filter(None, [case["message"], *(c["message"] for c in case["checks"])]))


def shell_suite(cases, **more):
    """The agent echoes the case's `answer`, a shell script."""
    return {
        "name": "s",
        "target": {"command": ["cat"], "stdin": "{{ answer }}"},
        "artifact": {"extract": "code", "file": "{{ id }}.sh"},
        "verify": {"command": ["sh", "{{ artifact.file }}"]},
        "checks": [{"at": "verify.last_line", "equals": "__OK__"}],
        "cases": [{"id": id, "answer": answer} for id, answer in cases.items()],
        **more,
    }


@pytest.mark.parametrize(("body", "passes"), [("canonical_solution", 164), ("''", 0)])
def test_humaneval(project, reference_data, body, passes):
    problems = shutil.copy(reference_data / "humaneval/HumanEval.jsonl.gz", project.root)
    project.write(
        "humaneval.eval.yml",
        {
            "target": {"command": ["cat"], "stdin": "{{ " + body + " }}"},
            "artifact": {"extract": "code", "file": "{{ id }}.py"},
            "verify": {
                "files": {
                    "program.py": "{{ prompt }}{{ artifact.text }}\n{{ test }}\n"
                    "check({{ entry_point }})\nprint('__OK__')\n"
                },
                "command": [*PYTHON, "program.py"],
            },
            "checks": [{"at": "verify.last_line", "equals": "__OK__"}],
            "cases": [{"file": "HumanEval.jsonl.gz", "fields": {"id": "task_id"}}],
        },
    )
    outcome = project.run("--out", "out")
    counts = outcome.suite["counts"]
    assert (counts["pass"], counts["fail"]) == (passes, 164 - passes)
    with gzip.open(problems) as lines:
        wanted = [json.loads(line)["canonical_solution"] if passes else "" for line in lines]
    saved = (project.root / "out/artifacts/humaneval").iterdir()
    assert sorted(path.read_text("utf-8") for path in saved) == sorted(wanted)


def test_the_example_keeps_repairs_out_of_the_first_pass(quick):
    outcome = copy_example(quick, "codegen").run("--out", "out")
    metrics = outcome.suite["metrics"]
    assert (outcome.code, failing(outcome.suite)) == (0, {"parse_duration"})
    assert (metrics["pass_rate"]["value"], metrics["repaired_pass_rate"]["value"]) == (0.75, 1)
    case = outcome.cases["parse_duration"]
    assert (case["first_pass"], case["repair_pass"], case["repair_count"]) == (False, True, 1)
    kept = quick.root / "out/artifacts/codegen"
    assert [path.name for path in kept.glob("repair-*/*")] == ["parse_duration.py"]
    first = (kept / "parse_duration.py").read_bytes()
    assert first != (kept / "repair-1/parse_duration.py").read_bytes()
    assert hashlib.sha256(first).hexdigest() == case["output"]["artifact"]["digest"]


def test_the_example_notices_docs_that_the_agent_is_no_longer_given(quick):
    copy_example(quick, "codegen").commit()
    mutate(quick, "codegen.eval.yml", ', "docs/**"', "")
    outcome = quick.check("--base", "main")
    assert "threshold_breached" in outcome.reasons
    assert outcome.cases["slugify"]["layers"] == {"code": True, "path": False}
    assert outcome.cases["split_bill"]["change"] == "regressed"


def test_only_a_clean_exit_with_the_mark_passes(quick):
    cases = {
        "../good": "好的：\n```sh\necho __OK__\n```",
        "quiet-error": "echo 'error: no such function'",
        "mark-then-exit": "echo __OK__; exit 1",
        "mark-then-more": "echo __OK__; echo panic",
        "empty": "",
    }
    suite = shell_suite(cases)
    slow = {"command": ["sh", "{{ artifact.file }}"], "timeout": 0.2}
    suite["cases"].append({"id": "slow", "answer": "echo __OK__; sleep 60", "verify": slow})
    quick.write("s.eval.yml", suite)
    for _ in range(2):
        outcome = quick.run("--out", "out")
        assert failing(outcome.suite) == {*cases, "slow"} - {"../good"}
        assert outcome.suite["counts"]["fail"] == len(list(quick.root.rglob("*.sh"))) - 1 == 5


def test_each_trial_starts_afresh_with_only_what_it_is_given(quick):
    quick.write("docs/a.md", "")
    quick.write("results/answers.txt", "")
    script = 'echo "$(find . -type f)" > seen; mv seen made.txt; echo Done'
    quick.write(
        "s.eval.yml",
        {
            "target": {"command": ["sh", "-c", script], "cwd": "{{ tmp }}", "copy": ["docs/**"]},
            "artifact": {"extract": "none", "from": "{{ wanted }}"},
            "trials": 2,
            "checks": [{"at": "artifact.text", "equals": "./docs/a.md\n"}],
            "cases": [{"id": "named", "wanted": "made.txt"}, {"id": "misnamed", "wanted": "x.txt"}],
        },
    )
    outcome = quick.run()
    assert outcome.statuses == {"named": "pass", "misnamed": "fail"}
    assert "did not write x.txt" in messages(outcome.cases["misnamed"])


def test_json_inside_prose(quick):
    cases = {"prose": '答案是 {"n": 4}，见 [1]。', "cut": '{"all": [{"n": 4}, {"n"'}
    suite = shell_suite(cases, artifact={"extract": "json"}, checks=[{"at": "$.n", "equals": 4}])
    del suite["verify"]
    quick.write("s.eval.yml", suite)
    assert quick.run().statuses == {"prose": "pass", "cut": "fail"}


def test_a_frozen_file_that_changed_is_never_green(quick):
    frozen = quick.root / "out/artifacts/s/a.sh"
    quick.write("s.eval.yml", shell_suite({"a": f"rm {frozen}; echo x > {frozen}; echo __OK__"}))
    outcome = quick.run("--out", "out")
    assert outcome.code == 1
    assert "a.sh" in json.dumps(outcome.report["reasons"])


def test_the_lock_holds_across_threads_and_processes(project):
    shared = str(project.root / "shared")
    verify = {
        "lock": shared,
        "before": ["mkdir", shared],
        "command": ["sh", "{{ artifact.file }}"],
        "after": ["rmdir", shared],
    }
    cases = {f"c{n}": "sleep 0.05; echo __OK__" for n in range(8)}
    project.write("s.eval.yml", shell_suite(cases, verify=verify))
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda out: project.run("-j", 4, "--out", out), "ab"))
    assert [outcome.suite["counts"]["pass"] for outcome in outcomes] == [8, 8]
    assert not (project.root / "shared").exists()


def test_repair_follows_the_whole_first_round_and_sees_no_expected_value(quick):
    quick.write(
        "agent.sh",
        """
        echo "$2 $1" >> calls; cat >> heard
        if [ "$2" -ge "$3" ]; then echo "echo __OK__"; else echo "echo 'wrong $2' >&2"; fi
        """,
    )
    command = ["sh", "agent.sh", "{{ id }}", "{{ attempt }}", "{{ learns_at }}"]
    suite = shell_suite({}, target={"command": command, "stdin": "{{ feedback }}"})
    suite["repair"] = {"rounds": 2}
    suite["thresholds"] = {"pass_rate": 0.5}
    suite["cases"] = [{"id": f"at{n}", "learns_at": n} for n in (3, 2, 1, 0)]
    quick.write("s.eval.yml", suite)
    outcome = quick.run("-j", 1, "--out", "out")
    assert outcome.reasons == {"threshold_breached"}
    assert {
        id: (case["status"], case["repair_pass"], case["repair_count"])
        for id, case in outcome.cases.items()
    } == {
        "at0": ("pass", None, 0),
        "at1": ("fail", True, 1),
        "at2": ("fail", True, 2),
        "at3": ("fail", False, 2),
    }
    assert outcome.suite["metrics"]["repaired_pass_rate"]["value"] == 0.75
    rounds = [line[0] for line in (quick.root / "calls").read_text().splitlines()]
    assert (rounds[:4], sorted(rounds[4:])) == (list("0000"), list("11122"))
    heard = (quick.root / "heard").read_text()
    assert ("wrong 0" in heard, "wrong 1" in heard, "__OK__" in heard) == (True, True, False)
    assert len(list(quick.root.glob("out/artifacts/s/repair-2/*.sh"))) == 2


def test_two_agents_side_by_side(quick):
    suite = shell_suite({"a": "", "b": ""}, vars={"mark": None})
    suite["target"]["stdin"] = "echo {{ '__OK__' if id == 'a' else mark }}"
    quick.write("s.eval.yml", suite)
    unlabelled = quick.run("--var", "mark=__OK__", "--out", "one")
    labelled = quick.run("--var", "mark=no", "--out", "two", "--label", "second")
    assert (unlabelled.suite["label"], labelled.report["label"]) == (None, "second")
    one, two = (
        {path.name: path.read_text() for path in (quick.root / run / "artifacts/s").iterdir()}
        for run in ("one", "two")
    )
    assert [name for name in one | two if one[name] != two[name]] == ["b.sh"]
    compared = quick.hardgate("compare", "one", "two", "--json")
    assert compared.cases["b"]["change"] == "regressed"
