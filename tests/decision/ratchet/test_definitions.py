"""What `check` makes of an edit of the evals behind another tool's log."""

import json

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
    ids=["added", "longer", "reordered and named", "fewer options", "quicker"],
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
