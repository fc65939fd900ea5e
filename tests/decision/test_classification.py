"""A classifier's suite, from its file to the verdict."""

import pytest

from support.classifier import LABELS, write_classifier
from support.examples import copy_example

EACH = {"f1": {"min": 0.5, "per": "label"}}
SH = {"command": ["sh", "say.sh", "{{ say }}"]}


def values(outcome, *names):
    return [outcome.suite["metrics"][name]["value"] for name in names]


def said(outcome):
    return " ".join(each["message"] for each in outcome.report["reasons"])


def test_the_example_blocks_the_loss_of_its_rare_class(quick, on_branch):
    copy_example(quick, "classifier")
    on_branch()
    router = quick.root / "router.py"
    router.write_text(router.read_text("utf-8").replace('"stolen", ', ""), "utf-8")
    outcome = quick.check()
    assert outcome.reasons == {"threshold_breached"}
    assert "recall.fraud" in said(outcome)
    assert outcome.suite["classes"]["moved"] == {
        "fraud": {"classes": {"billing": 1, "fraud": -1}, "other": 0, "unanswered": 0}
    }


def test_a_label_is_the_same_in_a_cell_in_json_and_in_a_printed_line(quick):
    rows = [
        ("1", "1.0\n", "pass"),
        ("1.10", "1.1", "fail"),
        ("1.10", "1.10", "pass"),
        ("01", "1", "fail"),
        ("TRUE", "True\r\n", "pass"),
        ("0", "false", "fail"),
        ("退款", '"\\u9000\\u6b3e"', "pass"),
        ("spam", "Spam", "fail"),
        ("spam", "not spam", "fail"),
    ]
    quick.write("c.csv", "id,label\n" + "".join(f"c{n},{r[0]}\n" for n, r in enumerate(rows)))
    overrides = {f"c{n}": {"say": row[1]} for n, row in enumerate(rows)}
    quick.suite(cases="c.csv", overrides=overrides, classification={})
    outcome = quick.run()
    assert list(outcome.statuses.values()) == [status for *_, status in rows]
    assert values(outcome, "recall.1.10", "recall.true", "f1.退款") == [0.5, 1, 1]
    quick.suite(cases="c.csv", overrides=overrides, classification={"ignore_case": True})
    assert values(quick.run(), "recall.spam") == [0.5]


@pytest.mark.parametrize("field", ["expected", "category", "intent"])
def test_the_label_may_be_in_any_field_and_the_target_cannot_read_it(quick, field):
    keys = {
        "classification": {"label": field, "predicted": "$.to"},
        "cases": [{"id": "a", "say": '{"to": "x"}', field: "x"}],
    }
    quick.suite(**keys)
    assert quick.run().code == 0
    quick.suite(target={"command": ["echo", f"{{{{ {field} }}}}"]}, **keys)
    assert field in quick.run().errors[0]["message"]


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"labels": {"a": "x", "b": ""}}, "no label"),
        ({"labels": {"a": ["x", "y"]}}, "not a single label"),
        ({"thresholds": {"recall.frad": 1}}, "no case has that label"),
        ({"metrics": ["f1.gone"]}, "no case has that label"),
        ({"thresholds": {"f1": 0.5}}, "which class"),
        ({"thresholds": {"macro_f1": {"min": 0.5, "per": "label"}}}, "per label"),
        ({"thresholds": {"macro_f1": 80}}, "80"),
        ({"measures": {"accuracy": "$.x"}}, "accuracy"),
        ({"classification": {"label": "truth", "classes": ["ham", "spam"]}}, "does not list"),
        ({"classification": {"label": "truth", "predicted": "outptu"}}, "outptu"),
        ({"classification": {"label": "id"}}, "a reserved key"),
        ({"classification": None, "thresholds": {"macro_f1": 0.5}}, "needs a `classification`"),
    ],
)
def test_a_mistake_is_refused_with_its_line(quick, keys, told):
    write_classifier(quick, **keys)
    error = quick.run().errors[0]
    assert told in error["message"]
    assert error["line"] > 1


def test_a_rare_class_is_not_averaged_away(quick):
    write_classifier(quick, wrong={"f0": "ham"}, thresholds={"weighted_f1": 0.8})
    assert quick.run().code == 0
    write_classifier(quick, wrong={"f0": "ham"}, thresholds={"weighted_f1": 0.8, **EACH})
    outcome = quick.run()
    assert [(r["code"], r["group"]) for r in outcome.report["reasons"]] == [
        ("threshold_breached", "fraud")
    ]
    assert values(outcome, "precision.fraud") == [0]
    assert outcome.suite["metrics"]["f1.fraud"]["met"] is False


@pytest.mark.parametrize("thresholds", [EACH, {"recall.fraud": 0.5}])
def test_a_class_must_be_judged_unless_a_filter_leaves_it_out(quick, thresholds):
    marks = {"f0": {"skip": True}, "h0": {"tags": ["smoke"]}}
    write_classifier(quick, cases=marks, thresholds=thresholds)
    assert "fraud has no graded case" in said(quick.run())
    assert quick.run("--tag", "smoke").code == 0


def test_crashes_missing_predictions_and_known_misses_count_against_recall(quick):
    quick.write("say.sh", 'echo "$1"; case "$1" in *crash*) exit 3;; esac')
    answers = ['{"c": "x"}', '{"c": "x", "crash": 1}', "{}", '{"c": null}', "prose", '{"c": "?"}']
    cases = [{"id": n, "say": say, "label": "x"} for n, say in enumerate(answers)]
    cases[-1]["known_miss"] = "Hard."
    quick.suite(target=SH, cases=cases, classification={"predicted": "$.c"})
    outcome = quick.run()
    assert values(outcome, "recall.x", "precision.x") == [1 / 6, 1]
    assert outcome.suite["classes"]["confusion"] == {
        "x": {"classes": {"x": 1}, "other": 1, "unanswered": 4}
    }


def test_a_case_with_several_trials_has_one_prediction(quick):
    labels, trials = {"a": "x", "b": "y"}, {"a": ["x", "y", "x"], "b": ["y"] * 3}
    write_classifier(quick, labels, trials, trials=3)
    assert values(quick.run(), "recall.x", "precision.y") == [0, 0.5]
    write_classifier(quick, labels, trials, trials=3, min_passes=2)
    assert values(quick.run(), "macro_f1") == [1]


def test_a_measure_may_have_one_of_the_names_and_is_still_no_floor(quick):
    cases = [{"id": "a", "say": '{"n": 70}', "expected": {"n": 1}}]
    names = dict.fromkeys(("accuracy", "macro_f1", "f1", "recall.x"), "$.n")
    quick.suite(cases=cases, measures=names, thresholds=dict.fromkeys(names, 60))
    outcome = quick.run()
    assert outcome.reasons == {"cases_failed"}
    assert values(outcome, *names) == [70] * 4


@pytest.mark.parametrize(
    "thresholds",
    [{"precision.spam": {"max_drop": 0.1}}, {"precision": {"max_drop": 0.1, "per": "label"}}],
)
def test_a_wrong_answer_that_moves_to_a_class_lowers_its_precision(quick, on_branch, thresholds):
    write_classifier(quick, wrong={"h0": "?"}, thresholds=thresholds)
    on_branch()
    write_classifier(quick, wrong={"h0": "??"}, thresholds=thresholds)
    assert quick.check().code == 0
    write_classifier(quick, wrong={"h0": "spam"}, thresholds=thresholds)
    [reason] = quick.check().report["reasons"]
    assert all(part in reason["message"] for part in ("precision.spam", "1.000", "0.667"))


def test_an_unknown_baseline_is_judged_both_ways(quick, on_branch):
    cases = [{"id": n, "say": say, "label": say} for n, say in enumerate("xxxyy")]
    cases[-1]["say"] = "z"
    bounds = {"recall": {"max_drop": 0.1, "per": "label"}}
    quick.suite(target=SH, cases=cases, classification={}, thresholds=bounds)
    quick.write("say.sh", '[ "$1" = z ] && exit 3; echo "$1"')
    on_branch()
    quick.write("say.sh", 'echo "$1"')
    assert quick.check().reasons == {"not_comparable"}
    quick.write("say.sh", 'echo "$1" | tr z y')
    assert quick.check().code == 0


def test_noise_excuses_one_flip_but_not_the_collapse_of_a_small_class(quick, on_branch):
    labels = {**{f"h{n}": "ham" for n in range(60)}, **{f"s{n}": "spam" for n in range(9)}}
    keys = {"noisy": True, "thresholds": {"macro_f1": {"max_drop": 0.01}}}
    write_classifier(quick, labels, {f"h{n}": "spam" for n in range(9)}, **keys)
    on_branch()
    write_classifier(quick, labels, {"s0": "ham", **{f"h{n}": "spam" for n in range(9)}}, **keys)
    assert quick.check().code == 0
    write_classifier(quick, labels, {f"s{n}": "ham" for n in range(9)}, **keys)
    assert quick.check().reasons == {"threshold_breached"}


def test_shards_join_and_runs_compare(quick, on_branch):
    write_classifier(quick, thresholds=EACH)
    assert quick.run("--out", "../before").code == 0
    write_classifier(quick, wrong={"f0": "spam", "h0": "fraud"}, thresholds=EACH)
    on_branch()
    whole = quick.run("--out", "../after")
    for n in (1, 2):
        assert quick.run("--shard", f"{n}/2", "--out", f"../{n}").code == 0
    joined = quick.hardgate("join", "--json", "../1", "../2")
    assert joined.reasons == {"threshold_breached"}
    for key in ("metrics", "classes"):
        assert joined.suite[key] == whole.suite[key]
    compared = quick.hardgate("compare", "--json", "../before", "../after")
    assert compared.suite["classes"]["moved"]["ham"]["classes"] == {"fraud": 1, "ham": -1}


def test_a_new_class_is_free_though_an_old_case_is_taken_for_it(quick, on_branch):
    keys = {"thresholds": {"macro_f1": {"min": 0.85, "max_drop": 0.05}, **EACH}}
    write_classifier(quick, **keys)
    on_branch()
    write_classifier(quick, {**LABELS, "n0": "news", "n1": "news"}, {"h0": "news"}, **keys)
    assert quick.check().code == 0


WITH = {"label": "truth", "predicted": "$.class"}
WITHOUT_FRAUD = {id_: label for id_, label in LABELS.items() if label != "fraud"}


@pytest.mark.parametrize(
    ("edit", "kind", "hides"),
    [
        ({"labels": {**LABELS, "f0": "ham"}}, "label", True),
        ({"labels": {**LABELS, "h0": "spam"}}, "label", True),
        ({"labels": WITHOUT_FRAUD}, "case", True),
        ({"classification": {**WITH, "predicted": "$..class"}}, "classification", False),
        ({"classification": {**WITH, "ignore_case": True}}, "classification", False),
        (
            {"classification": {**WITH, "classes": ["ham", "spam", "fraud"]}},
            "classification",
            False,
        ),
        ({"thresholds": {"f1": {"min": 0, "per": "label"}}}, "thresholds", True),
    ],
)
def test_the_ratchet_rules_on_what_could_lift_a_class(quick, on_branch, edit, kind, hides):
    write_classifier(quick, thresholds=EACH)
    on_branch()
    write_classifier(quick, **{"thresholds": EACH, "wrong": {"f0": "ham"}, **edit})
    outcome = quick.check()
    assert "suite_weakened" in outcome.reasons
    weaker = [(e["kind"], e["hides_failure"]) for e in outcome.report["edits"] if e["weakening"]]
    assert weaker == [(kind, hides)]


def test_turning_expected_answers_into_labels_is_free_and_back_is_not(quick, on_branch):
    cases = [{"say": each, "expected": each} for each in "xy"]
    quick.suite(cases=cases)
    on_branch()
    quick.suite(cases=cases, classification={"label": "expected"})
    assert quick.check().code == 0
    quick.git("checkout", "-q", "main")
    on_branch()
    quick.suite(cases=cases)
    assert quick.check().reasons == {"suite_weakened"}


def test_renaming_the_field_of_the_labels_is_free(quick, on_branch):
    quick.suite(cases=[{"say": x, "truth": x} for x in "xy"], classification={"label": "truth"})
    on_branch()
    quick.suite(cases=[{"say": x, "gold": x} for x in "xy"], classification={"label": "gold"})
    assert quick.check().code == 0


def test_update_never_rewrites_a_label_and_audit_finds_the_cases_sound(quick):
    cases = [{"id": "a", "say": "x", "expected": "x"}, {"id": "b", "say": "x", "expected": "y"}]
    path = quick.suite(cases=cases[:1], classification={"label": "expected"})
    assert quick.hardgate("audit").code == 0
    quick.suite(cases=cases, classification={"label": "expected"})
    written = path.read_bytes()
    told = quick.hardgate("update", "--reason", "It changed.").stdout
    assert "y → x" in told
    assert "labels are never rewritten" in " ".join(told.split())
    assert path.read_bytes() == written


def test_listed_classes_keep_their_spelling(quick):
    quick.write(
        "a.eval.yml",
        """
        target: {command: [echo, "{{ say }}"]}
        classification: {classes: [1.10, 01, True]}
        cases: [{say: 1.10, label: 1.10}, {say: 01, label: 01}, {say: maybe, label: TRUE}]
        """,
    )
    assert values(quick.run(), "f1.1.10", "f1.01", "f1.true", "macro_f1") == [1, 1, 0, 2 / 3]


def test_the_cases_that_move_in_need_not_have_every_class(quick, on_branch):
    def write(name, labels):
        cases = [{"id": x, "say": x, "label": x} for x in labels]
        keys = {"classification": {}, "thresholds": {"recall.x": 1}}
        quick.write(f"{name}.eval.yml", {"target": SH, "cases": cases, **keys})

    quick.write("say.sh", 'echo "$1" | tr z q')
    write("a", "x")
    write("b", "xz")
    on_branch()
    quick.write("say.sh", 'echo "$1"')
    write("a", "xz")
    write("b", "x")
    assert quick.check().code == 0


@pytest.mark.parametrize("moves_to", ["fraud", "sorry {}"])
def test_noise_does_not_excuse_wrong_answers_that_move(quick, on_branch, moves_to):
    labels = {**LABELS, **{f"x{n}": "ham" if n < 20 else "spam" for n in range(40)}}
    keys = {"noisy": True, "thresholds": {"macro_f1": {"max_drop": 0.01}}}
    before = {f"x{n}": "spam" for n in range(10)}
    write_classifier(quick, labels, before, **keys)
    on_branch()
    write_classifier(quick, labels, {**before, "x0": moves_to}, **keys)
    outcome = quick.hardgate("check")
    assert (outcome.code, "could be chance" in outcome.stdout) == (0, True)
    write_classifier(quick, labels, {id_: moves_to.format(id_) for id_ in before}, **keys)
    assert quick.check().reasons == {"threshold_breached"}


def test_a_threshold_on_classes_excuses_only_wrong_predictions(quick, on_branch):
    keys = {"checks": [{"at": "$.class", "not_contains": "!"}], "thresholds": {"accuracy": 0.5}}
    write_classifier(quick, wrong={"h0": "spam"}, **keys)
    assert quick.run().code == 0
    on_branch()
    write_classifier(quick, wrong={"h0": "spam!"}, **keys)
    [reason] = quick.check().report["reasons"]
    assert (reason["code"], reason["item"]) == ("cases_failed", None)
    keys["thresholds"]["pass_rate"] = 0.5
    write_classifier(quick, wrong={"h0": "spam!"}, **keys)
    assert quick.check().reasons == {"suite_weakened"}


def test_a_class_counts_in_a_category_where_it_is_only_predicted(quick):
    bounds = {f"{kind}.fraud": {"min": 0.9, "per": "category"} for kind in ("precision", "recall")}
    keys = {"cases": {"h0": {"category": "zh"}}, "thresholds": bounds}
    write_classifier(quick, **keys)
    assert quick.run().code == 0
    write_classifier(quick, wrong={"h0": "fraud"}, **keys)
    outcome = quick.run()
    assert [reason["group"] for reason in outcome.report["reasons"]] == ["zh"]
    assert outcome.suite["categories"]["zh"]["metrics"]["precision.fraud"]["met"] is False


def test_a_threshold_on_each_class_may_replace_one_on_a_class(quick, on_branch):
    write_classifier(quick, thresholds={"recall.spam": 0.8})
    on_branch()
    write_classifier(quick, thresholds={"recall": {"min": 0.7, "per": "label"}})
    assert quick.check().reasons == {"suite_weakened"}
    each = {"recall": {"min": 0.8, "per": "label"}}
    write_classifier(quick, thresholds=each)
    assert quick.check().code == 0
    padded = {**LABELS, **{f"n{n}": "spam" for n in range(9)}}
    write_classifier(quick, padded, {"s0": "ham"}, thresholds=each)
    assert quick.check().reasons == {"threshold_breached"}


def test_dropping_ignore_case_is_named_where_it_hides_a_drop(quick, on_branch):
    keys = {"thresholds": {"accuracy": {"max_drop": 0}}}
    folding = {**WITH, "ignore_case": True}
    write_classifier(quick, wrong={"h0": "HAM"}, classification=folding, **keys)
    on_branch()
    write_classifier(quick, **keys)
    assert quick.check().code == 0
    write_classifier(quick, wrong={"f0": "ham"}, **keys)
    assert "classification.ignore_case" in said(quick.check())


def test_a_threshold_may_spell_a_label_as_the_data_does(quick):
    labels = {"a": "True", "b": "10.0", "c": "Spam", "d": "0", "e": "2"}
    wrong = {"b": "1.000000000000000000e+01", "d": "-0.0", "e": "2.00"}
    thresholds = {f"recall.{label}": 1 for label in labels.values()}
    folding = {**WITH, "ignore_case": True}
    write_classifier(quick, labels, wrong, classification=folding, thresholds=thresholds)
    outcome = quick.run()
    assert outcome.code == 0
    assert list(outcome.suite["classes"]["confusion"]) == ["0", "2", "10", "spam", "true"]


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_secret_label_is_masked_in_any_case_and_in_edits(quick, on_branch, is_removed):
    def write(limit, **keys):
        keys.setdefault("classification", {**WITH, "ignore_case": True})
        keys.setdefault("thresholds", {"recall.ZEBRA9": {"max_drop": limit}})
        write_classifier(quick, {"a": "ZEBRA9"}, {"a": "x"}, never_print=["ZEBRA9"], **keys)

    write(0)
    on_branch()
    bare = {"classification": None, "thresholds": None, "checks": [{"contains": "x"}]}
    write(0.5, **(bare if is_removed else {}))
    outcome = quick.check()
    assert "suite_weakened" in outcome.reasons
    assert "zebra" not in (outcome.stdout + quick.stored_text()).lower()


def test_a_micro_average_is_called_accuracy(quick):
    write_classifier(quick, thresholds={"micro_f1": 0.5})
    assert "Use `accuracy`" in quick.hardgate("run").stderr
