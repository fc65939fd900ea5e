"""The metrics of a classifier and its confusion matrix, held against scikit-learn."""

import json
import random

import pytest

from hardgate.decision.summary import summarise
from hardgate.grading.labels import classify
from hardgate.grading.subjects import Subjects
from hardgate.model.classes import Classified, ClassReport
from hardgate.model.observation import Observation
from hardgate.model.report import Metric, SuiteReport
from hardgate.model.result import CaseReport, Result
from hardgate.model.spec import ClassificationSpec

NAMES = ("spam", "a.b", "退款", "two words", "map", "7")
STRAYS = ("unsure", "I think it is spam.")
NO_ANSWER = "(crashed)"
OVERALL = ("macro_f1", "macro_precision", "macro_recall", "weighted_f1", "accuracy")


def summary_of(truth, said, classes):
    spec = ClassificationSpec(predicted="$.class", classes=classes)

    def result(label, prediction):
        if prediction == NO_ANSWER:
            return Result(status="fail", crashed=True, classified=Classified(label=label))
        seen = Observation(stdout=json.dumps({"class": prediction}))
        classified, check = classify(spec, label, Subjects(seen), str)
        return Result(status=check.status, classified=classified)

    cases = [
        CaseReport(suite="s", id=str(n), result=result(*pair))
        for n, pair in enumerate(zip(truth, said, strict=True))
    ]
    metrics = dict.fromkeys(OVERALL, Metric(value=None))
    return summarise(SuiteReport(name="s", metrics=metrics, classes=ClassReport()), cases)


@pytest.mark.filterwarnings("ignore:::sklearn")
def test_every_figure_is_that_of_scikit_learn():
    from sklearn import metrics as reference

    chance = random.Random(18)
    for _ in range(60):
        names = chance.sample(NAMES, chance.randint(1, len(NAMES)))
        truth = chance.choices(names, range(1, len(names) + 1), k=chance.randint(1, 30))
        skill, guesses = chance.random(), [*names, *STRAYS, NO_ANSWER][: chance.randint(1, 9)]
        said = [t if chance.random() < skill else chance.choice(guesses) for t in truth]
        known = sorted(set(truth))
        listed = known if chance.random() < 0.3 else []
        labels = listed or sorted({*truth, *said} - {NO_ANSWER})

        def scores(average, labels=labels, truth=truth, said=said):
            figures = reference.precision_recall_fscore_support(
                truth, said, labels=labels, average=average, zero_division=0
            )
            return dict(zip(("precision", "recall", "f1"), figures, strict=False))

        wanted = {f"macro_{kind}": value for kind, value in scores("macro").items()}
        wanted["weighted_f1"] = scores("weighted")["f1"]
        wanted["accuracy"] = reference.accuracy_score(truth, said)
        for kind, values in scores(None, known).items():
            wanted |= {f"{kind}.{label}": v for label, v in zip(known, values, strict=True)}
        suite = summary_of(truth, said, listed)
        found = {name: metric.value for name, metric in suite.metrics.items()}
        assert found == pytest.approx(wanted, abs=1e-12), (truth, said)

        across = [*known, NO_ANSWER]
        matrix = reference.confusion_matrix(truth, said, labels=across).tolist()
        for label, counts in zip(known, matrix, strict=False):
            row = suite.classes.confusion[label]
            assert [*(row.classes.get(each, 0) for each in known), row.unanswered] == counts
            assert row.other == truth.count(label) - sum(counts)
