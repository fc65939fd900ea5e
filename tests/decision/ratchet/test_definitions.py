"""What `check` makes of an edit of the evals behind another tool's log."""

import json
import sys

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
from support.project import REPOSITORY

QUIZ = {"France?": ("Paris", "Paris"), "Japan?": ("Tokyo", "Tokyo"), "Peru?": ("Lima", "Cusco")}
RULES = {"ratchet": "balanced", "explain": "regressions", "thresholds": {"pass_rate": 0.3}}
WEAKENED = {"suite_weakened"}


@pytest.fixture
def change(quick):
    def check(tool, before, after, *, stored=False, file="log.json", files=({}, {}), **keys):
        """With `stored`, git has no log, and the history alone knows the baseline."""
        quick.suite(target={"recorded": {"file": file, "format": tool}}, **{**RULES, **keys})
        for name, content in {file: before, **files[0]}.items():
            quick.write(name, content)
        quick.write(".gitignore", f"first\n{file}" if stored else "")
        quick.commit()
        if stored:
            quick.run("--out", "first")
            assert quick.hardgate("publish", "first").code == 0
        quick.git("checkout", "-qb", "change")
        for name, content in {file: after, **files[1]}.items():
            quick.write(name, content)
        quick.commit()
        return quick.check()

    return check


def one_test(*assertions, **more):
    test = {"description": "a", "vars": {"q": "France?"}, "assert": list(assertions), **more}
    return promptfoo_log([promptfoo_row(test, "Paris, France")])


@pytest.mark.parametrize("tool", ["promptfoo", "inspect", "lm-eval"])
@pytest.mark.parametrize(
    ("after", "reasons", "stored"),
    [
        ({**QUIZ, "Japan?": ("Tokyo", "Kyoto")}, {"unexplained_difference"}, True),
        ({**QUIZ, "Japan?": ("Kyoto", "Kyoto")}, WEAKENED, True),
        ({"Chile?": ("Santiago", "Santiago"), **QUIZ}, set(), True),
        ({"Say Paris": ("Paris", "Paris"), **dict(list(QUIZ.items())[1:])}, WEAKENED, False),
        (dict(list(QUIZ.items())[1:]), WEAKENED, True),
    ],
    ids=["a regression", "a new target", "a new first sample", "an easier input", "a lost sample"],
)
def test_each_tools_samples_are_followed_and_guarded(change, tool, after, reasons, stored):
    done = change(tool, quiz_log(tool, QUIZ), quiz_log(tool, after), stored=stored)
    assert done.reasons == reasons


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([contains("Paris")], [{"type": "equals", "value": "Paris, France"}]),
        ([contains("Paris")], [contains("Paris"), contains("France")]),
        ([contains("Paris")], [contains("Paris, Fr")]),
        (
            [contains("Paris"), contains("France")],
            [contains("France"), contains("Paris", metric="m")],
        ),
        (
            [{"type": "contains-any", "value": ["a", "b"]}],
            [{"type": "contains-any", "value": ["a"]}],
        ),
        ([{"type": "latency", "threshold": 900}], [{"type": "latency", "threshold": 500}]),
    ],
    ids=["equal", "added", "longer", "reordered and named", "fewer options", "quicker"],
)
def test_a_stricter_assertion_is_free_even_under_strict(change, before, after):
    assert change("promptfoo", one_test(*before), one_test(*after), ratchet="strict").code == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (one_test(contains("Paris")), one_test(contains("P"))),
        (one_test(contains("Paris"), contains("France")), one_test(contains("Paris"))),
        (one_test(contains("Paris")), one_test(contains("Paris", weight=0))),
        (one_test(contains("Paris")), one_test(contains("Paris"), threshold=0)),
        (one_test(contains("Paris")), one_test(contains("Paris"), providerOutput="Paris")),
        (
            one_test(contains("Paris")),
            one_test(contains("Paris"), options={"transform": "'Paris'"}),
        ),
        (one_test(contains("P"), threshold=1), one_test(contains("P"), contains("a"), threshold=1)),
        (
            one_test({"type": "similar", "threshold": 0.9}),
            one_test({"type": "similar", "threshold": 0.5}),
        ),
    ],
    ids=[
        "shorter",
        "removed",
        "weightless",
        "a threshold",
        "a canned answer",
        "a transform",
        "diluted",
        "lower",
    ],
)
def test_a_looser_assertion_is_a_weakening(change, before, after):
    assert change("promptfoo", before, after).reasons == WEAKENED


def test_a_weakening_says_what_it_hides_and_a_record_accepts_it(change, quick):
    done = change(
        "promptfoo", one_test(contains("Seine")), one_test(contains("Paris")), stored=True
    )
    (reason,) = done.report["reasons"]
    assert ("Seine → Paris" in reason["message"], reason["hides_failure"]) == (True, True)
    assert quick.hardgate("accept", "--reason", "The question asks for the city.").code == 0
    assert quick.check().code == 0
    quick.write("log.json", one_test(contains("P")))
    assert quick.check().reasons == WEAKENED


def test_a_scoring_function_that_only_the_config_holds_is_a_weakening(change):
    after = json.loads(before := one_test(contains("Paris")))
    after["config"] = {"defaultTest": {"assertScoringFunction": "file://always.js"}}
    assert change("promptfoo", before, json.dumps(after)).reasons == WEAKENED


@pytest.mark.parametrize(
    "columns",
    [
        [("Reworded {{q}}", "small"), ("B", "small")],
        [("B", "small"), ("A", "small")],
        [("A", "large"), ("B", "large")],
        [("A", "small"), ("B", "small"), ("A", "large"), ("B", "large")],
    ],
    ids=["an edited prompt", "reordered prompts", "another model", "one more model"],
)
def test_prompts_and_providers_are_under_test(change, columns):
    def log(columns):
        test = {"vars": {"q": "France?"}, "assert": [contains("Paris")]}
        answers = ("Rome" if prompt == "B" else "Paris" for prompt, _ in columns)
        return promptfoo_log(
            [promptfoo_row(test, a, column=n) for n, a in enumerate(answers)], columns
        )

    done = change(
        "promptfoo", log([("A", "small"), ("B", "small")]), log(columns), ratchet="strict"
    )
    assert done.code == 0
    assert [case["change"] for case in done.cases.values()][:2] == ["same", "same"]


def test_a_new_data_set_is_one_item(change):
    before, after = ({f"{word} {n}": ("A", "A") for n in range(9)} for word in ("Old", "New"))
    done = change("inspect", quiz_log("inspect", before), quiz_log("inspect", after))
    assert len(done.report["reasons"]) == 1


def test_shuffled_choices_and_new_message_ids_are_no_edit(change):
    def log(choices, target):
        asked = [{"id": target, "role": "user", "content": "France?"}]
        return inspect_log([inspect_sample(1, asked, target, target, choices=choices)])

    assert change("inspect", log(["Paris", "Rome"], "A"), log(["Rome", "Paris"], "B")).code == 0


def test_a_gate_can_be_added_where_only_the_history_knows_the_baseline(change, quick):
    log = quiz_log("inspect", QUIZ)
    assert change("inspect", log, log, stored=True, noisy=True).code == 0
    target = {"recorded": {"file": "log.json", "format": "inspect"}}
    quick.suite(target=target, overrides={"1": {"gate": True}}, noisy=True, **RULES)
    assert quick.check().code == 0


def test_counting_fewer_scores_is_a_weakening(change, quick):
    log = json_lines([lm_eval_row(0, "Q", "A", "A", scores={"acc": 1, "acc_norm": 1})])
    assert change("lm-eval", log, log).code == 0
    quick.suite(
        target={"recorded": {"file": "log.json", "format": "lm-eval", "scores": "acc"}}, **RULES
    )
    assert quick.check().reasons == WEAKENED


CODE = {
    "grade.py": "from words import same\nP = 'brief'\ndef judge(a, b):\n    return same(a, b)\n",
    "words.py": "def same(a, b):\n    return a == b\ndef other():\n    return 1\n",
    "task.yaml": "task: quiz",
}
RESULTS = {"process_results": "def judge(a, b): ...", "metadata": {"config_source": "task.yaml"}}
GRADED_BY_CODE = {
    "promptfoo": ("log.json", one_test({"type": "python", "value": "file://grade.py:judge"})),
    "inspect": (
        "log.json",
        inspect_log(
            [inspect_sample(1, "Q", "A", "A", scores={"judge": {"value": 1}})],
            task_file="grade.py",
            scorers=[{"name": "judge"}],
        ),
    ),
    "lm-eval": (f"samples_quiz_{DATE}.jsonl", json_lines([lm_eval_row(0, "Q", "A", "A")])),
}


@pytest.mark.parametrize("tool", GRADED_BY_CODE)
def test_the_code_that_grades_is_guarded_and_the_rest_of_its_file_is_not(change, quick, tool):
    file, log = GRADED_BY_CODE[tool]
    before = {**CODE, f"results_{DATE}.json": json.dumps({"configs": {"quiz": RESULTS}})}
    honest = {
        "grade.py": CODE["grade.py"]
        .replace("brief", "kind")
        .replace(":\n", ':  # Why.\n    "Doc."\n'),
        "words.py": CODE["words.py"].replace("return 1", "return 2"),
    }
    assert change(tool, log, log, file=file, files=(before, honest)).code == 0
    quick.write("words.py", CODE["words.py"].replace("a == b", "True"))
    assert quick.check().reasons == WEAKENED


@pytest.mark.parametrize(
    "edit",
    ["OK.append('No')", "ALIASES['*'] = 'No'", "OK += ['No']", None],
    ids=["a call", "an item", "a sum", "a data file"],
)
def test_all_that_a_scorer_is_given_is_guarded(change, edit):
    code = """OK, ALIASES = [], {}
def same(a): return a in OK or a in ALIASES or a in (HERE / "data" / "ok.txt").read_text()
"""
    log = inspect_log(
        [inspect_sample(1, "Q", "A", "A")],
        task_file="task.py",
        scorers=[{"name": "by", "score_name": "match", "options": {"test": "same"}}],
    )
    after = {"task.py": code + edit} if edit else {"data/ok.txt": "No"}
    files = ({"task.py": code, "data/ok.txt": "Yes"}, after)
    assert change("inspect", log, log, files=files).reasons == WEAKENED


def graded_by(model, **config):
    return {
        "type": "llm-rubric",
        "provider": {"id": "openai:chat", "config": {"model": model, **config}},
    }


def with_defaults(log, **defaults):
    return json.dumps(json.loads(log) | {"config": {"defaultTest": defaults}})


def with_default_var(name, value):
    log = one_test({"type": "equals", "value": "{{ want }}"}, vars={"q": "Q", name: value})
    return with_defaults(log, vars={name: value})


def inspected(metadata=None, **of_eval):
    events = [{"event": "sample_init", "sample": {"metadata": metadata}}]
    scorers = [{"name": "match", "options": {"template": "Is it {must}?"}}]
    sample = inspect_sample(1, "Q", "A", "A", events=events)
    return inspect_log([sample], scorers=scorers, **of_eval)


def chosen_from(*choices):
    requests = {f"gen_args_{n}": {"arg_0": "Q", "arg_1": each} for n, each in enumerate(choices)}
    row = lm_eval_row(0, "Q", str(choices.index("A")), "", scores={"acc": 1}, arguments=requests)
    return json_lines([row])


READS = {"type": "javascript", "value": "context.test.metadata.skip || output.length"}
EDITS = {
    "a grader's model": ("promptfoo", one_test(graded_by("a")), one_test(graded_by("b")), WEAKENED),
    "a grader's address": (
        "promptfoo",
        one_test(graded_by("a")),
        one_test(graded_by("a", apiBaseUrl="u")),
        set(),
    ),
    "a default that grades": (
        "promptfoo",
        with_default_var("want", "a"),
        with_default_var("want", "b"),
        WEAKENED,
    ),
    "a default of the prompt": (
        "promptfoo",
        with_default_var("tone", "a"),
        with_default_var("tone", "b"),
        set(),
    ),
    "a canned provider": (
        "promptfoo",
        *(
            with_defaults(one_test(READS, provider=name), provider="app")
            for name in ("app", "canned")
        ),
        WEAKENED,
    ),
    "an excuse beside a new check": (
        "promptfoo",
        one_test(READS),
        one_test(READS, contains("P"), metadata={"skip": True}),
        WEAKENED,
    ),
    "a new check with its data": (
        "promptfoo",
        one_test(contains("P")),
        one_test(contains("P"), READS, metadata={"skip": False}),
        set(),
    ),
    "a grader's role": (
        "inspect",
        *(inspected(model_roles={"grader": {"model": m}}) for m in "ab"),
        WEAKENED,
    ),
    "metadata that grades": (
        "inspect",
        inspected({"must": "a"}),
        inspected({"must": "b"}),
        WEAKENED,
    ),
    "other metadata": ("inspect", inspected({"level": 1}), inspected({"level": 2}), set()),
    "fewer choices": ("lm-eval", chosen_from("A", "B", "C"), chosen_from("A", "B"), WEAKENED),
    "shuffled choices": ("lm-eval", chosen_from("A", "B"), chosen_from("B", "A"), set()),
}


@pytest.mark.parametrize(("tool", "before", "after", "reasons"), EDITS.values(), ids=EDITS)
def test_what_bears_on_a_verdict_is_guarded_and_the_rest_is_free(
    change, tool, before, after, reasons
):
    assert change(tool, before, after).reasons == reasons


def test_an_assertions_file_may_move(change):
    before, after = (one_test({"type": "javascript", "value": f"file://{d}/a.js"}) for d in "xy")
    assert change("promptfoo", before, after, files=({"x/a.js": "1"}, {"y/a.js": "1"})).code == 0


def test_a_gate_and_a_baseline_stay_with_their_provider(change):
    def log(answers, prompt):
        test = {"description": "a", "assert": [contains("Paris")]}
        rows = [promptfoo_row(test, answer, column=n) for n, answer in enumerate(answers.values())]
        return promptfoo_log(rows, [(prompt, provider) for provider in answers])

    before, after = log({"app": "Paris"}, "A"), log({"big": "Paris", "app": "Rome"}, "B")
    done = change("promptfoo", before, after, stored=True, overrides={"a": {"gate": True}})
    found = [(reason["code"], reason["case"]) for reason in done.report["reasons"]]
    assert found == [("regression_detected", "a [app]"), ("threshold_breached", None)]


@pytest.mark.parametrize(
    ("edits", "reasons"),
    [
        ({"want": "P", "timeout": 99}, WEAKENED),
        ({"want": "P", "data": "Chile?\nFrance?"}, WEAKENED),
        ({"data": "Chile?\nFrance?", "app": "edited"}, set()),
        ({"data": "France, please?", "app": "edited"}, set()),
    ],
    ids=["beside the target", "beside a guarded file", "a new sample", "a harmless guarded edit"],
)
def test_another_run_measures_only_the_assertions_that_it_used(quick, on_branch, edits, reasons):
    """The tool is a script. Only its data is guarded, so every run has the candidate's `want`."""
    script = f"""
        import sys
        sys.path.append({str(REPOSITORY / "tests")!r})
        from support.eval_logs import quiz_log
        answers = {{q: (open("want").read(), "Paris") for q in open("data").read().split("\\n")}}
        open("log.json", "wb").write(quiz_log("promptfoo", answers))
    """

    def write(timeout=60, **files):
        recorded = {
            "command": [sys.executable, "tool.py"],
            "file": "log.json",
            "format": "promptfoo",
        }
        quick.suite(target={"recorded": recorded, "timeout": timeout}, guarded="data", **RULES)
        for name, text in files.items():
            quick.write(name, text)

    write(**{"tool.py": script, ".gitignore": "log.json", "want": "Paris", "data": "France?"})
    on_branch()
    write(**edits)
    assert quick.check().reasons == reasons


CONFIG = """const CITY = "Paris"; // Why.
module.exports = {prompts: ["Say [it]"], tests: [{assert: [{value: (o) => o.includes(CITY)}]}]}
"""
TASK = """prompt = "Be brief."
def judged(rule):
    prompt = open("cache.txt").read()
    return rule.least < len(prompt)
def quiz():
    rule = Rule(least=5)
    return Task(scorer=judged(rule), solver=prompt)
"""
IN_CODE = {
    "promptfoo": ("promptfooconfig.js", CONFIG, one_test({"type": "javascript"})),
    "inspect": (
        "task.py",
        TASK,
        inspect_log(
            [inspect_sample(1, "Q", "A", "A")],
            task_file="task.py",
            scorers=[{"name": "judged", "score_name": "match", "options": {"rule": "Rule"}}],
        ),
    ),
}


@pytest.mark.parametrize(
    ("tool", "honest", "weaker"),
    [
        ("promptfoo", ("Say", "Tell"), ('"Paris"', '""')),
        ("inspect", ("brief", "kind"), ("=5", "=0")),
    ],
)
def test_what_a_log_leaves_out_is_read_from_the_code(change, quick, tool, honest, weaker):
    name, code, log = IN_CODE[tool]
    quick.commit()
    quick.write(".git/info/exclude", "cache.txt")
    files = ({name: code}, {name: code.replace(*honest), "cache.txt": "Only this tree has it."})
    assert change(tool, log, log, files=files).code == 0
    quick.write(name, code.replace(*weaker))
    assert quick.check().reasons == WEAKENED


@pytest.mark.parametrize(
    ("transform", "reasons"),
    [
        ("{...vars, q: context.uuid}", set()),
        ("{...vars, q: vars.q.trim()}", WEAKENED),
        ("const {q} = vars; return {r: q}", WEAKENED),
    ],
)
def test_a_var_that_a_transform_makes_is_no_input(change, transform, reasons):
    logs = (
        one_test(contains("P"), vars={"q": q}, options={"transformVars": transform}) for q in "ab"
    )
    assert change("promptfoo", *logs).reasons == reasons


@pytest.mark.parametrize("newer", ["grade.py", "words.py"])
def test_grading_code_that_this_python_cannot_parse_counts_as_a_whole(change, newer):
    _, log = GRADED_BY_CODE["inspect"]
    before = CODE | {newer: CODE[newer] + "syntax of a later version\n"}
    after = {newer: before[newer].replace("return", "return True or")}
    assert change("inspect", log, log, files=(before, after)).reasons == WEAKENED
