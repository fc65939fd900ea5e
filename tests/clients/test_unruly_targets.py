"""Targets that hang, flood, leave children behind, or print what is no text."""

import json
from xml.etree import ElementTree

from support.confined import after_shell, capped, end_all, is_alive, outcome_of, started, wait_until

HARMLESS = [{"not_contains": "never printed"}]
SHELL = {"command": ["sh", "-c", "{{ script }}"]}


def scripts(project, target=(), **by_id):
    cases = [{"id": name, "script": script} for name, script in by_id.items()]
    project.suite(target=SHELL | dict(target), checks=HARMLESS, cases=cases)


def test_silence_is_no_pass_after_a_failure_or_a_crash(quick):
    scripts(quick, quiet="true", failed="exit 1", crashed="kill -KILL $$")
    assert quick.run().statuses == {"quiet": "pass", "failed": "fail", "crashed": "fail"}


def test_a_target_never_waits_on_our_own_stdin(quick):
    scripts(quick, cat="cat")
    with started(quick, "run", "--json") as process:
        process.wait(timeout=120)
        assert outcome_of(process).statuses == {"cat": "pass"}


def test_the_whole_group_dies_and_the_run_goes_on(quick):
    scripts(
        quick,
        {"timeout": 1},
        waits="sleep 600 & echo $! >> pids; wait",
        deaf="trap '' TERM INT; echo $$ >> pids; exec sleep 600 >&- 2>&-",
    )
    timed_out = quick.run()
    scripts(quick, holds_the_pipe="sleep 600 & echo $! >> pids; echo done")
    ended = quick.run()
    pids = [int(word) for word in (quick.root / "pids").read_text().split()]
    try:
        wait_until(lambda: not any(map(is_alive, pids)))
    finally:
        end_all(pids)
    assert timed_out.statuses == {"waits": "fail", "deaf": "fail"}
    assert timed_out.cases["waits"]["output"]["error"] == "timed out after 1 s"
    assert ended.statuses == {"holds_the_pipe": "pass"}
    assert ended.cases["holds_the_pipe"]["output"]["stdout"] == "done\n"


def test_a_flood_on_either_stream_fails_in_bounded_memory(quick):
    scripts(quick, out="yes", err="yes >&2")
    for case in capped(quick, "run", "--json").cases.values():
        assert case["status"] == "fail"
        assert "limit of 10,485,760 bytes" in case["output"]["error"]


def test_memory_stays_below_what_the_outputs_add_up_to(quick):
    quick.write("t.py", "def answer(_):\n    return 'x' * 200_000\n")
    cases = [{"id": str(number)} for number in range(550)]
    target = {"python": "t:answer", "input": "{{ id }}", "jobs": 1}
    quick.suite(target=target, checks=HARMLESS, cases=cases)
    assert capped(quick, "run", "--out", "out", megabytes=100).code == 0
    (quick.root / "out/cases.jsonl").unlink()


def test_a_long_argument_points_to_stdin_and_stdin_takes_it(quick):
    cases = [{"id": "a", "say": "x" * 1_100_000, "checks": HARMLESS}]
    quick.suite(cases=cases)
    assert "`stdin`" in quick.run().cases["a"]["output"]["error"]
    for reader in ("wc", "true"):
        quick.suite(target={"command": [reader], "stdin": "{{ say }}"}, cases=cases)
        assert quick.run().code == 0


def test_what_is_no_text_is_still_reported(quick):
    cases = [
        {"id": "byte", "script": r"printf 'a\377\000'", "expected": "b"},
        {"id": "half", "script": r"""printf '%s' '{"a": "\udc00"}'""", "expected": {"a": "b"}},
    ]
    quick.suite(target=SHELL, cases=cases)
    assert quick.run("--out", "out").statuses == {"byte": "fail", "half": "fail"}
    assert quick.hardgate("run").code == 1
    texts = {path.name: path.read_text("utf-8") for path in (quick.root / "out").iterdir()}
    assert json.loads(texts["report.json"])["verdict"] == "block"
    assert len(list(ElementTree.fromstring(texts["junit.xml"]).iter("testcase"))) >= 2


def test_a_candidates_output_is_never_reused(quick):
    quick.write("answer", "yes")
    quick.suite(target={"command": ["cat", "answer"]}, cases=[{"id": "a", "expected": "yes"}])
    quick.write(".gitignore", "answer")
    quick.commit()
    assert quick.run("--out", "out").code == 0
    assert quick.hardgate("publish", "out").code == 0
    quick.write("answer", "no")
    assert quick.run("--out", "out").statuses == quick.check().statuses == {"a": "fail"}


def test_a_changed_import_gives_the_new_result(quick):
    quick.write("t.py", "import inner\ndef answer(_):\n    return inner.WORD\n")
    quick.suite(target={"python": "t:answer", "input": "x"}, cases=[{"id": "a", "expected": "yes"}])
    for word, code in (("yes", 0), ("no", 1)):
        quick.write("inner.py", f"WORD = {word!r}")
        assert quick.run().code == code


def test_each_trial_is_a_real_call(quick):
    script = "echo >> calls; echo $(($(wc -l < calls) % 2))"
    cases = [{"id": "a", "script": script, "expected": "1"}]
    quick.suite(target=SHELL | {"jobs": 1}, trials=4, cases=cases)
    trials = quick.run().cases["a"]["trials"]
    assert [trial["status"] for trial in trials] == ["pass", "fail", "pass", "fail"]


def test_any_id_is_text_in_a_file_name(quick, tmp_path):
    ids = ["../../../up", "/top", "..", "a/b", "a_b", "</script><b>", "a|b`", "=1+1", "-rf"]
    ids += ["::error::", "<!--", "@someone", "票" * 200, "a\nb"]
    quick.suite(
        artifact={"extract": "none", "file": "{{ id }}.txt"},
        checks=HARMLESS,
        cases=[{"id": name, "say": str(number)} for number, name in enumerate(ids)],
    )
    path = quick.root / "a.eval.yml"
    path.write_text("name: ../suite\n" + path.read_text("utf-8"), "utf-8")
    assert list(quick.run("--out", "out").cases) == ids
    (folder,) = (quick.root / "out/artifacts").iterdir()
    assert sorted(int(file.read_text()) for file in folder.iterdir()) == list(range(len(ids)))
    assert set(tmp_path.rglob("*.txt")) == set(folder.iterdir())


def test_braces_that_are_no_template_arrive_as_written_in_any_locale(quick):
    target = {"command": ["sh", "-c", 'x=abc; echo "${#x} $0"', "{{ say | trim }}"]}
    case = {"id": "票", "say": "{# {{x}} 票", "expected": "3 {# {{x}} 票"}
    quick.suite(target=target, cases=[case])
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with started(quick, "run", "--json", env=env) as process:
        assert outcome_of(process).statuses == {"票": "pass"}


def test_a_machine_out_of_file_handles_is_not_the_targets_failure(quick):
    scripts(quick, **{str(number): "sleep 0.5" for number in range(40)})
    outcome = after_shell(quick, "ulimit -n 32", "run", "--json", "-j", 40)
    assert outcome.reasons == {"needs_review"}
    assert "fail" not in outcome.statuses.values()
    assert "lower `-j`" in outcome.stdout


def test_an_output_too_hard_to_search_for_secrets_is_masked_whole(quick, monkeypatch):
    monkeypatch.setattr("hardgate.grading.patterns.PATTERN_SECONDS", 0.2)
    scripts(quick, hard="printf %080d1 0")
    with (quick.root / "a.eval.yml").open("a") as file:
        file.write("never_print: [{matches: '^(0|00)+$'}]\n")
    outcome = quick.run()
    assert outcome.reasons == {"needs_review"}
    assert outcome.cases["hard"]["output"]["stdout"] == "***"
