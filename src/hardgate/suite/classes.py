"""Reads the label of each case of a classifier, and holds the suite's names for classes to them."""

from collections.abc import Iterable, Mapping, Sequence

from hardgate.decision.metrics import class_metric
from hardgate.grading.labels import label_text, listed_classes
from hardgate.grading.subjects import validate_subject
from hardgate.messages import Keyword, Message, Name, some
from hardgate.model.classes import label_order
from hardgate.model.errors import refuse, suggestion
from hardgate.model.located import place_of
from hardgate.model.spec import ClassificationSpec
from hardgate.model.suite import Case, Suite
from hardgate.model.values import Json, as_text, plain
from hardgate.suite.cases import CASE_KEYS
from hardgate.suite.settings import SuiteDocument

_KEYS_FOR_LABELS = ("expected", "category", "scenario")
_LONGEST, _MOST_CLASSES = 200, 2000


def vet_classification(document: SuiteDocument) -> None:
    if not (spec := document.spec.classification):
        return
    with document.catching("classification", "predicted"):
        validate_subject(spec.predicted)
    if spec.label in CASE_KEYS and spec.label not in _KEYS_FOR_LABELS:
        message = Message("classes.reserved_field", field=Keyword(spec.label))
        document.add("bad_value", message, "classification", "label")
    if document.spec.skills:
        document.add("bad_value", Message("classes.with_skills"), "classification")


def read_label(
    spec: ClassificationSpec, written: Mapping[str, Json], case: Case, suite: Suite
) -> str | None:
    """Only a skipped case may have none."""
    value, field = written.get(spec.label), Name(spec.label)
    place = place_of(written, spec.label, case.place)
    label = "" if value is None else label_text(value, ignore_case=spec.ignore_case)
    if not label and case.skip:
        return None
    if not label and suite.finds_cases:
        raise refuse(
            "bad_label", Message("classes.needs_cases"), place=suite.place("classification")
        )
    if not label:
        message = Message("classes.no_label", case=Name(case.id), field=field)
        remedy = suggestion(field, written.keys() - {field}, message.remedy)
        raise refuse("bad_label", message, remedy, place)
    if isinstance(plain(value), list | dict) or len(label) > _LONGEST or "\n" in label:
        message = Message("classes.bad_label", case=Name(case.id), field=field, most=_LONGEST)
        raise refuse("bad_label", message, place=place)
    if spec.classes and label not in listed_classes(spec):
        listed = list(map(as_text, spec.classes))
        message = Message("classes.unlisted", case=Name(case.id), label=as_text(value))
        raise refuse(
            "bad_label", message, suggestion(as_text(value), listed, message.remedy), place
        )
    return label


def written_labels(suite: Suite, cases: Iterable[Case]) -> dict[str, str]:
    """Each label, by the text that stands for it in a case."""
    if not (spec := suite.spec.classification):
        return {}

    def written(case: Case) -> str:
        keys = {**case.answers, "category": case.category, "scenario": case.scenario}
        return as_text({**keys, **case.fields, **case.words}.get(spec.label))

    return {written(case): case.label for case in cases if case.label}


def vet_classes(suite: Suite, cases: Sequence[Case], document: SuiteDocument) -> None:
    """A misspelt or vanished class would have nothing to be measured on."""
    if not (cases and (spec := suite.spec.classification)):
        return
    # Messages quote a label as it is written, where the secrets in it can be masked.
    labels = {label: text for text, label in written_labels(suite, cases).items()}
    if len(labels) > _MOST_CLASSES:
        message = Message("classes.too_many", n=len(labels), most=_MOST_CLASSES)
        document.add("limit", message, "classification")
        return
    named: list[tuple[str, str, Sequence[str]]]
    keys: Sequence[str]
    named = [("classes", as_text(each), ("classification", "classes")) for each in spec.classes]
    for metric in dict.fromkeys((*suite.spec.thresholds, *suite.spec.metrics)):
        if (name := class_metric(metric)) and name.part:
            keys = ("thresholds", metric) if metric in suite.spec.thresholds else ("metrics",)
            named.append((metric, name.part, keys))
    for written, label, keys in named:
        if label_text(label, ignore_case=spec.ignore_case) not in labels:
            shown = [labels[each] for each in sorted(labels, key=label_order)]
            message = Message("classes.no_such_class", name=Name(written), label=Name(label))
            known = Message("classes.known", labels=some(map(Name, shown), 10))
            document.add("bad_metric", message, *keys, remedy=suggestion(label, shown, known))
