"""Gives a report its classes. Labels are masked like ids, so that results and thresholds agree."""

from dataclasses import replace

from hardgate.decision.metrics import class_metric
from hardgate.model.classes import Classified, ClassReport
from hardgate.model.policy import Policy
from hardgate.model.report import SuiteReport
from hardgate.model.result import Result
from hardgate.redaction.redact import Redaction, redact


def masked_label(text: str, redaction: Redaction) -> str:
    return redact(Classified(label=text), redaction).label


def labelled(result: Result, label: str, redaction: Redaction) -> Result:
    """A case that crashed, could not be judged or was skipped still belongs to its class."""
    if result.classified:
        return result
    return replace(result, classified=Classified(label=masked_label(label, redaction)))


def with_classes(report: SuiteReport, redaction: Redaction) -> SuiteReport:
    def masked(metric: str) -> str:
        name = class_metric(metric)
        return f"{name.kind}.{masked_label(name.part, redaction)}" if name and name.part else metric

    def in_policy(policy: Policy) -> Policy:
        thresholds = (replace(each, metric=masked(each.metric)) for each in policy.thresholds)
        return replace(policy, thresholds=tuple(thresholds))

    metrics = {masked(name): metric for name, metric in report.metrics.items()}
    base = report.baseline
    return replace(
        report,
        classes=ClassReport(asked=tuple(metrics)),
        metrics=metrics,
        policy=in_policy(report.policy),
        baseline=base and replace(base, policy=base.policy and in_policy(base.policy)),
    )
