import datetime
import io
import zipfile

import openpyxl
import pytest

from hardgate.model import limits
from hardgate.model.values import as_text


def book_of(*rows, **other_sheets):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for name, content in other_sheets.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    return book


def saved(book, old=b"", new=b""):
    """`old` and `new` edit the first sheet, as other programs would have written it."""
    plain, edited = io.BytesIO(), io.BytesIO()
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(edited, "w", 8) as target:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            part = source.read(name)
            target.writestr(name, part.replace(old, new) if name.endswith("sheet1.xml") else part)
    return edited.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (3, "General", "3"),
        (0.1 + 0.2, "General", "0.3"),
        (1.1, "0.00", "1.10"),
        (1.234, "0.00", "1.234"),
        (10, "000", "010"),
        (True, "General", "TRUE"),
        (datetime.date(2026, 9, 30), "d/m/yy", "2026-09-30"),
        (datetime.datetime(2026, 9, 30, 8, 5), "d/m/yy h:mm", "2026-09-30 08:05"),
        (datetime.time(12, 30), "h:mm", "12:30"),
        ("one_x000D_\ntwo", "@", "one\ntwo"),
    ],
)
def test_a_cell_reads_as_it_was_typed(fields, value, number_format, text):
    book = book_of(["id", "x"], ["a", value])
    book.active["B2"].number_format = number_format
    assert as_text(fields("a.xlsx", saved(book))[0]["x"]) == text


def test_title_gaps_and_merged_cells(rows):
    book = book_of(["用例"], [], [" ID ", "Category", "tags"], [1, "视频", '["x"]'], [2], [], [3])
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("B4:B5")
    assert [(row.place.line, row.fields) for row in rows("a.xlsx", saved(book))] == [
        (4, {"id": "1", "category": "视频", "tags": ["x"]}),
        (5, {"id": "2", "category": "视频"}),
        (7, {"id": "3"}),
    ]


def test_a_false_dimension_loses_no_row(fields):
    content = saved(book_of(["id", "x"], ["a", 1]), b'ref="A1:B2"', b'ref="A1:A1"')
    assert fields("a.xlsx", content) == [{"id": "a", "x": 1}]


def test_a_formula_gives_its_saved_result_or_is_refused(fields, refusal):
    book = book_of(["id", "x"], ["a", "=1+1"])
    assert "B2 has no saved result" in refusal("a.xlsx", saved(book))
    assert fields("a.xlsx", saved(book, b"</f>", b"</f><v>2</v>")) == [{"id": "a", "x": 2}]


def test_two_tables_need_a_choice(fields, refusal):
    table = [["id", "x"], ["a", 1]]
    assert fields("a.xlsx", saved(book_of(["Read me"], Cases=table))) == [{"id": "a", "x": 1}]
    two = saved(book_of(*table, More=[["id", "x"], ["b", 2]]))
    assert "several sheets: Sheet, More" in refusal("a.xlsx", two)
    assert fields("a.xlsx", two, sheet="More") == [{"id": "b", "x": 2}]
    assert "no sheet `Less`" in refusal("a.xlsx", two, sheet="Less")


@pytest.mark.parametrize(
    ("value", "cause"), [("#DIV/0!", "error #DIV/0!"), (110101199003078888, "15 digits")]
)
def test_a_cell_that_lost_its_value_is_refused(refusal, value, cause):
    assert cause in refusal("a.xlsx", saved(book_of(["id", "x"], ["a", value])))


def test_damage_and_size(refusal, monkeypatch):
    book = book_of(["id"], ["a"])
    assert "damaged" in refusal("a.xlsx", saved(book)[:-40])
    assert "damaged" in refusal("a.xlsx", saved(book, b"</sheetData>", b"<"))
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MEGABYTE)
    padded = saved(book, b"<sheetData>", b"<sheetData>" + b" " * limits.MEGABYTE)
    assert "limit of 1 MB" in refusal("a.xlsx", padded)
