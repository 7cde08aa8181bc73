"""Which sheet is read, and which of its cells."""

from datetime import date
from zipfile import ZipFile

import pytest
from openpyxl import Workbook, load_workbook

from cpp_solver import InputError, read
from cpp_solver.io.formats import workbook
from cpp_solver.io.preparing import prepare
from tests.conftest import strict_json

SHOPS = [["name", "x", "y"], ["a", 0, 0], ["b", 3, 4], ["c", 9, 4]]


@pytest.fixture
def save_book(tmp_path):
    def write(change=lambda book: None, **sheets):
        book = Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        change(book)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def test_the_only_visible_table_is_read(save_book):
    path = save_book(
        lambda book: setattr(book["old"], "sheet_state", "hidden"),
        about=[["About this file"]] * 20,
        old=[*SHOPS, ["d", 1, 7]],
        shops=SHOPS,
    )
    assert read(path, metric="euclidean").names == ["a", "b", "c"]
    assert len(read(path, metric="euclidean", sheet="old").names) == 4
    with pytest.raises(InputError, match="no sheet 'shop'. Did you mean 'shops'"):
        read(path, sheet="shop")


def test_two_tables_need_a_choice(save_book):
    with pytest.raises(InputError, match="sheets may, june .*--sheet"):
        read(save_book(may=SHOPS, june=SHOPS[:3]))


def test_a_huge_sheet_is_never_parsed(save_book, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_SHEET_BYTES", workbook.LARGE_SHEET_BYTES)
    path = tmp_path / "huge.xlsx"
    with ZipFile(save_book(shops=SHOPS, log=SHOPS)) as small, ZipFile(path, "w") as huge:
        for name in small.namelist():  # parsing this sheet would give another error
            huge.writestr(name, b"<x" * 10**6 if "sheet2" in name else small.read(name))
    assert len(read(path, metric="euclidean", sheet="shops").names) == 3
    for sheet, cause in ((None, "--sheet"), ("log", "'log' is past the limit")):
        with pytest.raises(InputError, match=cause):
            read(path, sheet=sheet)


@pytest.fixture
def unparsed(monkeypatch):
    """Calamine would allocate all that the sheet spans."""
    monkeypatch.setattr(workbook, "_grid", lambda *_: pytest.fail("the sheet was parsed"))


@pytest.mark.parametrize(
    ("cells", "named"),
    [(["BZ1048576"], "cell BZ1048576"), (["XFD2", "A9000"], "cells XFD2 and A9000")],
)
def test_a_cell_far_away_is_refused_by_name(save_book, unparsed, cells, named):
    def stray(book):
        for cell in cells:
            book["shops"][cell] = "x"

    with pytest.raises(InputError, match=f"{named}, .* past the limit"):
        read(save_book(stray, shops=SHOPS))


def test_a_cell_far_away_that_has_only_a_style_does_no_harm(save_book):
    def paint(book):
        book["shops"]["BZ1048576"].number_format = "0.00"

    assert len(read(save_book(paint, shops=SHOPS), metric="euclidean").names) == 3


def with_shared_strings(path, strings, rows):
    """Rewrite a workbook's one sheet, so that each row refers to its first shared string."""
    cells = "".join(f'<row><c r="A{row + 1}" t="s"><v>0</v></c></row>' for row in range(rows))
    sheet = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    with ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts |= {"xl/sharedStrings.xml": strings, "xl/worksheets/sheet1.xml": sheet}
    with ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def test_a_long_text_in_many_cells_is_refused_by_name(save_book, unparsed):
    strings = f"<sst><si><t>{'x' * 10**6}</t></si></sst>"
    with pytest.raises(InputError, match=r"up to its cell A\d+, the text .* past the limit"):
        read(with_shared_strings(save_book(shops=SHOPS), strings, 5000))


def test_a_merged_cell_fills_its_rows_but_a_title_stays_one(save_book):
    def merge(book):
        for cells in ("A1:C1", "B3:B4"):
            book["shops"].merge_cells(cells)

    rows = [["Shops"], ["name", "area", "opened"], ["a", "west", date(2024, 1, 1)]]
    rows += [["b", None, date(2024, 1, 2), None, "ask Jo"], ["c", "east", date(2024, 1, 5)]]
    instance = prepare(read(save_book(merge, shops=rows), metric="gower"))
    assert instance.matrix[0].tolist() == [0, 0.125, 1]


def test_an_error_cell_is_named(save_book):
    with pytest.raises(InputError, match=r"'#DIV/0!' \(row 5, column 'x'"):
        prepare(read(save_book(shops=[*SHOPS, ["d", "#DIV/0!", 1]]), metric="gower"))


def test_a_workbook_that_we_wrote_is_read_again(command):
    with open("pupils.csv", "w") as file:
        file.write("name,sex,friend\nAda,F,Eli\nBea,F,Fox\nEli,M,Ada\nFox,M,Bea\n")
    rules = "--wishes friend --spread sex -k 2 --balanced"
    assert command(f"solve pupils.csv {rules} --best 2 -o classes.xlsx").exit_code == 0
    assert load_workbook("classes.xlsx").sheetnames == ["clusters", "by cluster", "ranking"]
    done = command(f"score classes.xlsx cluster {rules} --json")
    assert strict_json(done.stdout)["objective"] == 4
