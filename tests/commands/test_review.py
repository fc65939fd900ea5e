import pytest

from hardgate.decision.statistics import agreement

TARGET = {"command": ["cat", "{{ id }}.txt"]}


def write_suite(project, outputs, checks, name="s", **more):
    for id, output in outputs.items():
        project.write(f"{id}.txt", output)
    cases = [{"id": id} for id in outputs]
    project.write(f"{name}.eval.yml", {"target": TARGET, "checks": checks, "cases": cases, **more})


def review(project, *arguments, **options):
    return project.hardgate("review", "--json", *arguments, **options)


def test_a_verdict_counts_until_the_output_changes(quick):
    write_suite(quick, {"甲": "请进", "b": "Go away"}, [{"manual": "It is polite.", "gate": "g"}])
    quick.commit()
    assert quick.run().reasons == {"needs_review"}
    left = review(quick, "--case", "甲", "--pass").report["pending"]
    assert [(item["case"], item["output"]) for item in left] == [("b", "Go away")]
    assert review(quick, "--case", "b", "--fail", "--reason", "太凶").report["pending"] == []
    assert len(quick.git("status", "--porcelain", "-uall", ".hardgate").splitlines()) == 2

    outcome = quick.run()
    assert (outcome.cases["甲"]["status"], "hard_gate_failed" in outcome.reasons) == ("pass", True)
    assert outcome.cases["b"]["checks"][0]["message"] == "太凶"

    quick.write("甲.txt", "请进！")
    assert quick.run().cases["甲"]["checks"][0]["status"] == "pending"


def test_a_pending_check_that_is_no_gate_does_not_block(quick):
    write_suite(quick, {"a": "Hello"}, [{"manual": "It is polite."}, {"contains": "Hello"}])
    assert quick.run().code == 0
    assert "s / a: It is polite." in quick.hardgate("review").stdout


def test_answering_in_turn(project):
    outputs = {"a": "\x1b[2Jone\n::error::two", "b": "2", "c": "3", "d": "4"}
    write_suite(project, outputs, [{"manual": "It is polite."}])
    project.run("--out", "out")
    outcome = review(project, "out", "-i", stdin="what\np\n很好\ns\nf\n\n")
    assert [item["case"] for item in outcome.report["pending"]] == ["b", "d"]
    assert "  | \\x1b[2Jone\n  | ::error::two" in outcome.stderr
    cases = project.run().cases
    assert (cases["a"]["checks"][0]["message"], cases["c"]["status"]) == ("很好", "fail")


def test_agreement_of_the_rubric_judge(project):
    outputs = {id: f"{id} GOOD" for id in "abc"} | {id: f"{id} bad" for id in "def"}
    judge = {"command": ["sh", "-c", "grep -q GOOD && echo yes || echo no"]}
    write_suite(project, outputs, [{"rubric": "It is right."}], judge=judge)
    project.run()
    found = review(project, "-i", "--rubrics", stdin="p\n\np\n\nf\nWrong.\nf\n\nf\n\nq\n").report
    assert found["agreement"] == {
        "compared": 5,
        "agreed": 4,
        "false_passes": 1,
        "false_fails": 0,
        "kappa": pytest.approx(8 / 13),
    }
    shown = project.hardgate("review", "--case", "f", "--pass").stdout
    assert "False passes: 1. False fails: 1. Kappa: 0.333." in shown
    assert "false pass  s / c" in shown


@pytest.mark.parametrize(
    ("counts", "kappa"),
    [((20, 5, 10, 15), 0.4), ((0, 3, 3, 0), -1), ((9, 1, 0, 0), 0), ((5, 0, 0, 0), None)],
)
def test_kappa(counts, kappa):
    cells = [(True, True), (True, False), (False, True), (False, False)]
    pairs = [cell for cell, count in zip(cells, counts, strict=True) for _ in range(count)]
    assert agreement(pairs).kappa == kappa


def test_mistakes(quick):
    def code(*arguments):
        return review(quick, *arguments).errors[0]["code"]

    assert (code(), code("--pass")) == ("no_run", "usage")
    for name in "st":
        write_suite(quick, {"a": "Hello"}, [{"manual": "It is polite."}], name=name)
    quick.run()
    assert code("--case", "z", "--pass") == "unknown_case"
    assert code("--case", "a", "--pass") == "ambiguous_case"
    [record] = review(quick, "--case", "a", "--suite", "s", "--pass").report["recorded"]
    quick.write(record, "<<<<<<< HEAD\n")
    assert code() == "damaged_review"
    assert quick.run().cases["a"]["status"] == "error"
