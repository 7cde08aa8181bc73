"""The cells of one worksheet of an XLSX file. No sheet is parsed without need."""

import io
from typing import Any

from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import mostly_numbers
from cpp_solver.io.names import listing, unknown

MAX_SHEET_BYTES = 200_000_000  # unpacked: room for a matrix of 2,000 items
MAX_SHEET_CELLS = 10_000_000
LARGE_SHEET_BYTES = 1_000_000  # such a sheet is taken to hold a table, unseen
RESULT_SHEET, TOTALS_SHEET, RANKING_SHEET = "clusters", "by cluster", "ranking"  # that we write


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def read_sheet(
    content: bytes, sheet: str | None = None, decimal: str | None = None, usual: str | None = None
) -> Grid:
    """The named sheet, or else the `usual` one, or else the only visible one with a table."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        sizes = _sheet_sizes(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = usual if sheet is None and usual in sizes else sheet
        if sheet is not None:
            if sheet not in sizes:
                raise unknown("sheet", sheet, sizes)
            return _grid(book, sheet, sizes[sheet], decimal)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        small = {s: _grid(book, s, 0, decimal) for s in shown if sizes[s] < LARGE_SHEET_BYTES}
        filled = [name for name in shown if name not in small or len(small[name])]
        tables = [s for s in filled if s not in small or _is_table(small[s])] or filled or shown
        if RESULT_SHEET in tables:
            tables = [name for name in tables if name not in (TOTALS_SHEET, RANKING_SHEET)]
        if len(tables) > 1 and filled:
            raise InputError(f"the sheets {listing(tables)} all hold data. Choose with --sheet")
        grid = small.get(tables[0]) or _grid(book, tables[0], sizes[tables[0]], decimal)
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in any of several libraries
        raise InputError(f"the file is no readable XLSX workbook: {error}") from None
    return grid.noting(f"sheet {tables[0]!r} of {len(filled)}") if len(filled) > 1 else grid


def _is_table(grid: Grid) -> bool:
    """Notes have a single column of text."""
    return len(grid) > 1 and (grid.width > 1 or mostly_numbers(grid.column(0)))


def _sheet_sizes(content: bytes) -> dict[str, int]:
    from xml.etree.ElementTree import fromstring
    from zipfile import ZipFile

    with ZipFile(io.BytesIO(content)) as archive:
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): link.attrib["Target"].removeprefix("/xl/") for link in links}
        return {
            sheet.attrib["name"]: archive.getinfo(f"xl/{parts[link]}").file_size
            for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link
        }


def _grid(book: Any, name: str, size: int, decimal: str | None) -> Grid:
    def text(value: Any) -> str:
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", decimal or ".")
        return str(getattr(value, "value", value))  # an error such as #DIV/0! has a value

    page = None if size > MAX_SHEET_BYTES else book.get_sheet_by_name(name, load_merged_cells=True)
    if page is None or (page.total_height + 1) * (page.total_width + 1) > MAX_SHEET_CELLS:
        raise InputError(
            f"the sheet {name!r} is past the limit of {MAX_SHEET_CELLS:,} cells or "
            f"{MAX_SHEET_BYTES:,} bytes unpacked. Save it as CSV"
        )
    rows = page.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in page.merged_cell_ranges:
        is_caption = left < right and left <= (page.start or (0, 0))[1]
        for row in rows[top : bottom + 1] if not is_caption else ():
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    return Grid(decimal=decimal).with_rows(enumerate(([*map(text, r)] for r in rows), 1))
