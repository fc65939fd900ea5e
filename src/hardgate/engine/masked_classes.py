"""Gives a report its classes. Labels are masked like ids, so that results and thresholds agree."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from hardgate.decision.metrics import class_metric
from hardgate.model.changes import Edit
from hardgate.model.classes import Classified, ClassReport
from hardgate.model.policy import Policy
from hardgate.model.report import SuiteReport
from hardgate.model.result import Result
from hardgate.model.suite import Secret, Suite
from hardgate.redaction.masking import Masker
from hardgate.redaction.redact import Redaction, redact
from hardgate.suite.classes import written_labels


def masked_label(text: str, redaction: Redaction) -> str:
    return redact(Classified(label=text), redaction).label


def labelled(result: Result, label: str, redaction: Redaction) -> Result:
    """A case that crashed, could not be judged or was skipped still belongs to its class."""
    if result.classified:
        return result
    return replace(result, classified=Classified(label=masked_label(label, redaction)))


def secret_labels(suites: Iterable[Suite], masker: Masker) -> Iterator[Secret]:
    """A label may no longer match a secret once it is in lower case, or is a plain number."""
    for suite in suites if masker.secrets else ():
        for written, label in written_labels(suite, suite.cases).items():
            if written != label and masker.text(written) != written:
                yield Secret(label)


def _masked_metric(metric: str, redaction: Redaction) -> str:
    name = class_metric(metric)
    if not (name and name.part):
        return metric
    return f"{name.kind}.{masked_label(name.part, redaction)}"


def with_masked_metrics(
    edits: Iterable[Edit], suites: Iterable[Suite | None], redaction: Redaction
) -> tuple[Edit, ...]:
    """`suites` are the two versions that the edits lie between."""
    named = {t.metric for s in suites if s for t in s.policy.thresholds if t.of_classes}
    masked = {metric: _masked_metric(metric, redaction) for metric in named}
    return tuple(replace(e, metric=masked[e.metric]) if e.metric in masked else e for e in edits)


def with_classes(report: SuiteReport, suite: Suite, redaction: Redaction) -> SuiteReport:
    """The baseline's thresholds may name classes though the suite has none any more."""

    def in_policy(policy: Policy) -> Policy:
        thresholds = (
            replace(t, metric=_masked_metric(t.metric, redaction)) if t.of_classes else t
            for t in policy.thresholds
        )
        return replace(policy, thresholds=tuple(thresholds))

    if (base := report.baseline) and base.policy:
        report = replace(report, baseline=replace(base, policy=in_policy(base.policy)))
    if not suite.spec.classification:
        return report
    metrics = {_masked_metric(name, redaction): metric for name, metric in report.metrics.items()}
    classes = ClassReport(asked=tuple(metrics))
    return replace(report, classes=classes, metrics=metrics, policy=in_policy(report.policy))
