"""What `run` makes of the logs of promptfoo, Inspect and lm-eval."""

import json
import tracemalloc

import pytest

from support.eval_logs import (
    DATE,
    contains,
    inspect_log,
    inspect_sample,
    json_lines,
    lm_eval_row,
    promptfoo_log,
    promptfoo_row,
    quiz_log,
)

TOOLS = ["promptfoo", "inspect", "lm-eval"]
QUIZ = {"France?": ("Paris", "Paris"), "中国？": ("北京", "上海")}
PARIS = {"description": "a", "vars": {"q": "France?"}, "assert": [contains("Paris")]}
RIGHT = inspect_sample(1, "France?", "Paris", "Paris")
SECRET = "4111-2222-3333-4444"


@pytest.fixture
def run(quick):
    def run(tool, content, *, file="log.json", recorded=None, **keys):
        if content is not None:
            quick.write(file, content)
        quick.suite(target={"recorded": {"file": file, "format": tool, **(recorded or {})}}, **keys)
        return quick.run()

    return run


def said(case):
    return " ".join(check["message"] or "" for check in case["checks"] if check["status"] != "pass")


@pytest.mark.parametrize(
    ("tool", "file", "passes", "failing"),
    [
        ("inspect", "inspect/popularity.eval", 8, ["3", "7"]),
        ("inspect", "inspect/security-guide.json", 3, []),
        ("lm-eval", "lm-eval/samples_*.jsonl", 0, [f"math_perturbed_full/{n}" for n in range(10)]),
    ],
)
def test_published_logs_give_their_tools_answers(run, reference_data, tool, file, passes, failing):
    statuses = run(tool, None, file=f"{reference_data}/results/{file}").statuses
    assert [name for name, status in statuses.items() if status != "pass"] == failing
    assert len(statuses) == passes + len(failing)


def test_each_test_prompt_and_provider_of_promptfoo_is_a_case(run, reference_data):
    done = run("promptfoo", None, file=f"{reference_data}/results/promptfoo/results.json")
    assert list(done.statuses.values()) == ["pass"] * 4 + ["fail"] * 4
    assert [name.partition(" ")[2] for name in done.cases][:4] == [
        f"[openai:{model}, prompt {n}]" for model in ("gpt-4.1", "o4-mini") for n in (1, 2)
    ]


@pytest.mark.parametrize(
    ("file", "cause"), [("unscored.eval", "score"), ("popularity.json", "cancelled")]
)
def test_a_published_log_that_is_unscored_or_cancelled_is_refused(run, reference_data, file, cause):
    done = run(
        "inspect", None, file=f"{reference_data}/results/inspect/{file}", never_print=["x-y"]
    )
    assert cause in done.errors[0]["message"]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_case_has_its_input_its_output_and_the_tools_verdict(run, tool):
    first, second = run(tool, quiz_log(tool, QUIZ)).cases.values()
    assert (first["id"], first["status"], second["status"]) == ("1", "pass", "fail")
    assert "中国？" in json.dumps(second["input"]["request"], ensure_ascii=False)
    assert (second["output"]["stdout"], "北京" in said(second)) == ("上海", True)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("store", ["all", "status"])
def test_hard_gates_and_masking_cover_a_log(run, quick, tool, store):
    leaking = f"Paris, guaranteed, {SECRET}"
    log = quiz_log(
        tool, {f"Is it {SECRET}?": (SECRET[:9], leaking), "B?": (SECRET, "No"), "C?": ("C", "C")}
    )
    overrides = {"*": {"forbidden_claims": ["guaranteed"]}}
    done = run(tool, log, never_print=[SECRET], overrides=overrides, store=store)
    assert done.cases["1"]["gates"] == {"privacy": False, "forbidden-claims": False}
    assert done.cases["2"]["gates"] == {"privacy": True, "forbidden-claims": True}
    kept = done.stdout + quick.stored_text()
    assert SECRET not in kept
    assert ("C?" in kept, "Paris" in kept) == (store == "all",) * 2


@pytest.mark.parametrize(
    "message",
    [
        {"content": [{"type": "reasoning", "reasoning": SECRET}]},
        {"content": f"Let me see. {SECRET}"},
        {"content": "", "tool_calls": [{"function": "mail", "arguments": {"body": SECRET}}]},
    ],
    ids=["reasoning", "an earlier message", "a tool call"],
)
def test_a_leak_before_the_last_answer_of_an_inspect_sample_counts(run, message):
    sample = {**RIGHT, "messages": [{"role": "assistant", **message}, *RIGHT["messages"]]}
    done = run("inspect", inspect_log([sample]), never_print=[SECRET])
    assert done.cases["1"]["gates"] == {"privacy": False}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_cut_off_file_is_refused(run, tool):
    (error,) = run(tool, quiz_log(tool, QUIZ)[:-40]).errors
    assert "cut off" in error["message"]


@pytest.mark.parametrize(
    ("tool", "content", "cause"),
    [
        ("promptfoo", promptfoo_log([], version=4), "version 4"),
        ("promptfoo", promptfoo_log([]), "no results"),
        ("promptfoo", promptfoo_log([], stats={"successes": 2, "failures": 0}), "0 of the 2"),
        ("promptfoo", promptfoo_log([{"success": True}]), "testCase"),
        ("promptfoo", inspect_log([RIGHT]), "not a log of promptfoo"),
        ("inspect", inspect_log([RIGHT], header={"version": 3}, archive=True), "version 3"),
        ("inspect", inspect_log([RIGHT], header={"status": "started"}), "`started`"),
        ("inspect", inspect_log([RIGHT], header={"results": {"total_samples": 2}}), "1 of the 2"),
        ("inspect", inspect_log([]), "no samples"),
        ("inspect", promptfoo_log([]), "not a log of Inspect"),
        ("lm-eval", json_lines([{"id": 1, "output": "x"}]), "doc_id"),
        ("lm-eval", json_lines([{"results": {"a": 1}, "configs": {"a": 1}}]), "totals"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_log_that_cannot_be_trusted_is_refused_with_its_cause(run, tool, content, cause):
    (error,) = run(tool, content).errors
    assert cause in error["message"]


BROKEN_GRADER = promptfoo_row(PARIS, "Rome")
BROKEN_GRADER["gradingResult"]["componentResults"][0]["metadata"] = {"graderError": True}


@pytest.mark.parametrize(
    ("tool", "content"),
    [
        ("promptfoo", [promptfoo_row(PARIS, "", failureReason=2, error="HTTP 500")]),
        ("promptfoo", [BROKEN_GRADER]),
        ("promptfoo", [promptfoo_row({"description": "no assertion"}, "Paris")]),
        ("inspect", [{**RIGHT, "error": {"message": "HTTP 500"}}]),
        ("inspect", [{**RIGHT, "scores": {"match": {"value": float("nan")}}}]),
        ("inspect", [{**RIGHT, "scores": {"match": {"value": 4}}}]),
        ("inspect", [{**RIGHT, "scores": {"match": {"value": "good"}}}]),
        ("lm-eval", [lm_eval_row(0, "Q", "A", "A", scores={"perplexity": 1.0})]),
        ("lm-eval", [lm_eval_row(0, "Q", "A", "A", scores={"bleu": [["A"], "A"]})]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sample_with_no_verdict_blocks_whatever_the_thresholds(run, tool, content):
    write = {"promptfoo": promptfoo_log, "inspect": inspect_log, "lm-eval": json_lines}[tool]
    done = run(tool, write(content), thresholds={"pass_rate": 0}, never_print=[SECRET])
    assert (list(done.statuses.values()), done.reasons) == (["error"], {"needs_review"})


def test_promptfoos_own_verdict_stands_where_it_averages_assertions(run):
    test = {**PARIS, "assert": [contains("Paris"), contains("Seine")], "threshold": 0.5}
    rows = [
        promptfoo_row(test, "Paris"),
        promptfoo_row({**PARIS, "description": "b"}, "Paris", success=False),
    ]
    assert run("promptfoo", promptfoo_log(rows)).statuses == {"a": "pass", "b": "fail"}


def test_repeats_are_trials_and_namesakes_are_cases_in_any_order(run):
    tests = [PARIS, PARIS, {**PARIS, "vars": {"q": "Japan?"}}, {**PARIS, "assert": [contains("P")]}]
    found = []
    for order in (tests, tests[::-1]):
        rows = [promptfoo_row(test, "Paris", at=at) for at, test in enumerate(order)]
        cases = run("promptfoo", promptfoo_log(rows)).cases
        found.append({name: case["trial_count"] for name, case in cases.items()})
    assert (found[0], sorted(found[0].values())) == (found[1], [1, 1, 2])


def test_epochs_are_trials(run):
    wrong = inspect_sample(1, "France?", "Paris", "Rome", epoch=2)
    log = inspect_log([wrong, RIGHT], archive=True)
    case = run("inspect", log).cases["1"]
    assert (case["status"], [t["status"] for t in case["trials"]]) == ("fail", ["pass", "fail"])
    assert run("inspect", log, min_passes=1).statuses == {"1": "pass"}


def test_scores_chooses_the_verdicts_and_checks_read_the_others(run):
    scores = {"match": {"value": "yes"}, "style": {"value": {"stars": 4, "rude": 0}}}
    log = inspect_log([{**RIGHT, "scores": scores}])
    keys = {"recorded": {"scores": ["match"]}, "measures": {"stars": "score:style/stars"}}
    for least, status in ((4, "pass"), (5, "fail")):
        done = run("inspect", log, checks=[{"at": "score:style/stars", "min": least}], **keys)
        assert (done.statuses["1"], done.suite["metrics"]["stars"]["value"]) == (status, 4)
    assert "`match`" in run("inspect", log, recorded={"scores": "macth"}).errors[0]["message"]


def test_lm_evals_filters_are_checks_of_one_case_and_a_lost_row_is_noticed(run, quick):
    rows = [
        lm_eval_row(n, f"Q{n}", "A", "a", filter=name, scores={"exact_match": name == "loose"})
        for name in ("strict", "loose")
        for n in range(2)
    ]
    file = f"samples_my_quiz_{DATE}.jsonl"
    assert run("lm-eval", json_lines(rows), file=file).statuses == {"0": "fail", "1": "fail"}
    assert run("lm-eval", None, file=file, recorded={"scores": "exact_match,loose"}).code == 0
    assert "3 of the 4" in run("lm-eval", json_lines(rows[:3]), file=file).errors[0]["message"]
    totals = {"n-samples": {"my_quiz": {"effective": 3}}}
    quick.write(f"results_{DATE}.json", json.dumps(totals))
    assert "4 of the 6" in run("lm-eval", json_lines(rows), file=file).errors[0]["message"]


def test_the_answer_to_a_multiple_choice_is_the_likeliest_one(run):
    choices = {
        f"gen_args_{n}": {"arg_0": "Q:", "arg_1": c} for n, c in enumerate([" Rome", " Paris"])
    }
    chances = [["-0.5", "True"], ["-2.5", "False"]]
    more = {"arguments": choices, "resps": [[c] for c in chances], "filtered_resps": chances}
    row = lm_eval_row(0, "Q", "1", "", scores={"acc": 0.0, "f1": [1, 0]}, **more)
    case = run("lm-eval", json_lines([row])).cases["0"]
    assert said(case).count("expected Paris, got Rome") == 2


def test_a_glob_names_the_task_and_the_model_and_refuses_two_runs_of_one(run, quick):
    for name, keys in {"a": {}, "b": {"model": "large"}, "c": {"task": "exam"}}.items():
        quick.write(f"logs/{name}.eval", inspect_log([RIGHT], archive=True, **keys))
    done = run("inspect", None, file="logs/*.eval")
    assert list(done.cases) == ["exam/1", "quiz/1 [large]", "quiz/1 [small]"]
    quick.write("logs/d.eval", inspect_log([RIGHT], archive=True))
    assert "logs/a.eval" in run("inspect", None, file="logs/*.eval").errors[0]["message"]


@pytest.mark.parametrize(
    ("answer", "file", "code", "outcome"),
    [
        ("Rome", "r.json", 100, 1),
        ("Rome", "r.json", 2, 1),
        ("Paris", "r.json", 100, 2),
        ("Rome", "r*.json", 1, 2),
    ],
)
def test_a_command_may_exit_non_zero_only_for_a_failed_test(
    run, quick, answer, file, code, outcome
):
    quick.write("made", promptfoo_log([promptfoo_row(PARIS, answer)]))
    script = f'test "$PROMPTFOO_CACHE_ENABLED" = false && cp made r.json; exit {code}'
    assert (
        run("promptfoo", None, file=file, recorded={"command": ["sh", "-c", script]}).code
        == outcome
    )


def test_a_secret_that_the_tool_prints_from_its_inputs_is_no_leak(run, quick):
    quick.write("made", promptfoo_log([promptfoo_row({**PARIS, "vars": {"q": SECRET}}, "Paris")]))
    command = {"command": ["sh", "-c", f"cp made log.json; echo {SECRET} other-secret"]}
    assert run("promptfoo", None, recorded=command, never_print=[SECRET]).code == 0
    assert run("promptfoo", None, recorded=command, never_print=["other-secret"]).code == 1


@pytest.mark.parametrize(
    ("recorded", "keys", "named"),
    [
        ({}, {"cases": [{"id": "1"}]}, "own cases"),
        ({"scores": ["a"]}, {}, "`scores`"),
        ({"fields": {"id": "a"}}, {}, "`fields`"),
    ],
)
def test_keys_that_would_do_nothing_are_refused(run, recorded, keys, named):
    done = run("promptfoo", quiz_log("promptfoo", QUIZ), recorded=recorded, **keys)
    assert named in done.errors[0]["message"]


@pytest.mark.parametrize("tool", TOOLS)
def test_reading_holds_no_output_in_memory(record, tool):
    answers = {f"Q{n}": ("A", f"{n}" + "x" * 50_000) for n in range(200)}
    record("warm.json", quiz_log(tool, QUIZ), format=tool)
    content = quiz_log(tool, answers)
    tracemalloc.start()
    try:
        cases, observe = record("log.json", content, format=tool)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (len(cases), observe("200").stdout[:4]) == (200, "199x")
    assert peak < 200 * 50_000 / 4
