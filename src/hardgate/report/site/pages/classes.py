"""The view of a classifier's figures by class, and of its confusion matrix."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.messages import Message
from hardgate.model.report import Report, SuiteReport
from hardgate.report import confusion
from hardgate.report.limits import limits_of
from hardgate.report.metric_cells import figure
from hardgate.report.site.pages.limit_marks import LimitMarks
from hardgate.report.site.pages.metrics import moved_by
from hardgate.report.site.tables import Cell, Table

_GRID_CLASSES, _ROWS_IN_VIEW, _MOST_PAIRS = 30, 12, 200
_COLUMNS_IN_VIEW, _CHARACTERS_IN_VIEW = 5, 40


class Folded(NamedTuple):
    table: Table
    rest: Table | None

    @property
    def more(self) -> int:
        return len(self.rest.rows) if self.rest else 0


class Classes(NamedTuple):
    figures: Folded
    grid: Sequence[Sequence[confusion.Count]]
    """Empty where there are too many classes for one."""
    mistakes: Folded | None
    notes: Sequence[Message]

    @property
    def columns(self) -> list[Message | str]:
        return [cell.predicted for cell in self.grid[0]]

    @property
    def rows(self) -> list[tuple[str, Sequence[confusion.Count]]]:
        return [(row[0].label, row) for row in self.grid]


def classes_of(report: Report, suite: SuiteReport, *, compared: bool) -> Classes | None:
    """`compared`: it shows how each figure moved."""
    if not (classes := suite.classes) or not classes.confusion:
        return None
    if not compared:
        classes = replace(classes, moved=None)
    labels, marks = list(classes.confusion), LimitMarks(report, suite)
    if len(labels) > _ROWS_IN_VIEW:
        labels = confusion.worst_first(suite, limits_of(report, suite))
    figures = _folded(
        confusion.CLASS_HEADINGS, [_row(suite, label, marks, compared) for label in labels]
    )
    grid, notes = [], [Message("classes.as_list", n=len(labels))]
    if len(labels) <= _GRID_CLASSES:
        grid = confusion.grid(classes)
        notes = [Message("classes.in_brackets")] * confusion.has_moved(classes)
    wrong = [] if grid and _fits(grid[0]) else confusion.mistakes(classes)
    if wrong[_MOST_PAIRS:]:
        notes.append(Message("report.omitted", n=len(wrong) - _MOST_PAIRS))
    pairs = [
        [Cell(c.label), Cell(str(c.predicted)), Cell(str(c.cases), c.change and f"({c.change})")]
        for c in wrong[:_MOST_PAIRS]
    ]
    return Classes(figures, grid, _folded(confusion.PAIR_HEADINGS, pairs) if pairs else None, notes)


def _fits(row: Sequence[confusion.Count]) -> bool:
    """A wider matrix may scroll, and a wrong cell could be out of sight."""
    characters = sum(len(str(cell.predicted)) for cell in row)
    return len(row) <= _COLUMNS_IN_VIEW and characters <= _CHARACTERS_IN_VIEW


def _folded(headings: Sequence[Message | str], rows: Sequence[Sequence[Cell]]) -> Folded:
    rest = rows[_ROWS_IN_VIEW:]
    return Folded(Table(headings, rows[:_ROWS_IN_VIEW]), Table(headings, rest) if rest else None)


def _row(suite: SuiteReport, label: str, marks: LimitMarks, compared: bool) -> list[Cell]:
    found = confusion.metrics_of(suite, label)
    cells = [Cell(label), Cell(str(found["recall"].cases))]
    for kind, metric in found.items():
        change = metric.difference.value if compared and metric.difference else 0
        own = [*marks.of_group("label", label, kind), *marks.of_metric(f"{kind}.{label}")]
        cells.append(Cell(figure(metric), moved_by(change, metric.unit) if change else "", own))
    return cells
