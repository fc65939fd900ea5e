"""A classifier's figures by class, and its confusion matrix. The site reads these too."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardgate.decision.figures import difference
from hardgate.messages import Keyword, Message, Name, some
from hardgate.model.classes import CLASS_METRICS, ClassReport, Predictions
from hardgate.model.report import Metric, SuiteReport
from hardgate.model.values import clip
from hardgate.report.limits import Limit, is_missed
from hardgate.report.metric_cells import NOT_MEASURED, bound_of, figure
from hardgate.report.sections import Section, Table, Text, columns, table

_GRID_CLASSES, _MOST_PAIRS, _HEADING_CHARACTERS = 12, 15, 40
CLASS_HEADINGS: list[Text] = [Message("classes.label"), Message("classes.cases"), *CLASS_METRICS]
PAIR_HEADINGS = [Message("classes.label"), Message("classes.predicted"), Message("classes.cases")]
_FRACTION = Metric(value=None, unit="fraction")
_OTHER, _UNANSWERED = Message("classes.other"), Message("classes.unanswered")


class Count(NamedTuple):
    """A cell of the matrix."""

    label: str
    predicted: Text
    cases: int
    moved: int

    @property
    def is_right(self) -> bool:
        return self.predicted == self.label

    @property
    def is_worse(self) -> bool:
        return self.moved < 0 if self.is_right else self.moved > 0

    @property
    def change(self) -> str:
        return f"{self.moved:+}" if self.moved else ""


def _row(found: Predictions | None) -> dict[Text, int]:
    if found is None:
        return {}
    row: dict[Text, int] = {_OTHER: found.other, _UNANSWERED: found.unanswered}
    row.update(found.classes.items())
    return row


def counts(classes: ClassReport) -> Iterator[Count]:
    """The cells that have a case, or had one."""
    for label, found in classes.confusion.items():
        now, moved = _row(found), _row((classes.moved or {}).get(label))
        for predicted in now | moved:
            if now.get(predicted) or moved.get(predicted):
                yield Count(label, predicted, now.get(predicted, 0), moved.get(predicted, 0))


def grid(classes: ClassReport) -> list[list[Count]]:
    """A row for each label. The last two columns are there only where they have something."""
    cells = {(cell.label, cell.predicted): cell for cell in counts(classes)}
    more = [each for each in (_OTHER, _UNANSWERED) if any(each == said for _, said in cells)]
    across: list[Text] = [*classes.confusion, *more]
    return [
        [cells.get((label, said), Count(label, said, 0, 0)) for said in across]
        for label in classes.confusion
    ]


def mistakes(classes: ClassReport) -> list[Count]:
    """Those that grew come first, then those that shrank, then the commonest."""
    wrong = (cell for cell in counts(classes) if not cell.is_right)
    return sorted(wrong, key=lambda cell: (not cell.is_worse, -abs(cell.moved), -cell.cases))


def metrics_of(suite: SuiteReport, label: str) -> dict[str, Metric]:
    return {kind: suite.metrics.get(f"{kind}.{label}", NOT_MEASURED) for kind in CLASS_METRICS}


def missed_limits(label: str, limits: Sequence[Limit]) -> list[Limit]:
    own = [f"{kind}.{label}" for kind in CLASS_METRICS]
    return [
        limit
        for limit in limits
        if (limit.threshold.per == "label" and is_missed(limit.groups.get(label, "met")))
        or (limit.threshold.metric in own and is_missed(limit.state))
    ]


def worst_first(suite: SuiteReport, limits: Sequence[Limit]) -> list[str]:
    """The labels that miss a threshold, then those that fell, then the weakest."""

    def rank(label: str) -> tuple[bool, float, float]:
        f1 = metrics_of(suite, label)["f1"]
        fall = min(0, f1.difference.value) if f1.difference else 0
        return not missed_limits(label, limits), fall, f1.value or 0

    return sorted(suite.classes.confusion if suite.classes else (), key=rank)


def chance_notes(limits: Sequence[Limit]) -> Iterator[Message]:
    """A difference in these metrics has no interval that would say so."""
    for threshold, groups in limits:
        names = [group for group, state in groups.items() if state == "chance"]
        if names and threshold.of_classes:
            each = [f"{threshold.metric}.{x}" for x in names if threshold.per == "label"]
            metrics = some(map(Name, each or [threshold.metric]), 3)
            yield Message("classes.chance", metrics=metrics, bound=Keyword(threshold.bound))


def class_section(suite: SuiteReport, limits: Sequence[Limit], most: int) -> Iterator[Section]:
    if not (suite.classes and suite.classes.confusion):
        return
    labels = list(suite.classes.confusion)
    shown = labels if len(labels) <= most else worst_first(suite, limits)[:most]
    rows = [_class_row(suite, label, limits) for label in shown]
    found = table([*CLASS_HEADINGS, *columns("threshold")], rows, omitted=len(labels) - len(shown))
    each = [
        Message("classes.bounded", metric=Name(t.metric), bound=bound_of(t, _FRACTION))
        for t in suite.policy.thresholds
        if t.per == "label"
    ]
    title = Message("classes.by_class_in", suite=Name(suite.name))
    yield Section(title=title, tables=[found._replace(splits=True)], footnotes=each)


def _class_row(suite: SuiteReport, label: str, limits: Sequence[Limit]) -> list[Text]:
    def cell(metric: Metric) -> Text:
        if not (metric.difference and metric.difference.value):
            return figure(metric)
        return f"{figure(metric)} ({difference(metric.difference.value, metric.unit)})"

    found = metrics_of(suite, label)
    mark = Message("report.missed") if missed_limits(label, limits) else ""
    return [label, str(found["recall"].cases), *map(cell, found.values()), mark]


def matrix_section(suite: SuiteReport) -> Iterator[Section]:
    """With many classes, it lists the matrix's wrong cells."""
    if not (classes := suite.classes) or not classes.confusion:
        return
    is_grid = len(classes.confusion) <= _GRID_CLASSES
    if is_grid or mistakes(classes):
        yield Section(
            title=Message("classes.matrix_in", suite=Name(suite.name)),
            lead="" if is_grid else Message("classes.as_list", n=len(classes.confusion)),
            tables=[_grid_table(classes) if is_grid else _pair_table(classes)],
            footnotes=[Message("classes.in_brackets")] * bool(is_grid and has_moved(classes)),
        )


def has_moved(classes: ClassReport) -> bool:
    return any(cell.moved for cell in counts(classes))


def _grid_table(classes: ClassReport) -> Table:
    def text(cell: Count) -> str:
        return f"{cell.cases} ({cell.change})" if cell.moved else str(cell.cases)

    cells = grid(classes)
    across = (cell.predicted for cell in cells[0])
    header = [clip(c, _HEADING_CHARACTERS) if isinstance(c, str) else c for c in across]
    rows = [[row[0].label, *map(text, row)] for row in cells]
    return table([Message("classes.corner"), *header], rows)._replace(splits=True)


def _pair_table(classes: ClassReport) -> Table:
    wrong = mistakes(classes)
    rows = [(c.label, c.predicted, str(c.cases), c.change) for c in wrong[:_MOST_PAIRS]]
    return table([*PAIR_HEADINGS, *columns("change")], rows, left=2, omitted=len(wrong) - len(rows))
