"""The cells of one worksheet of an XLSX file. No sheet is parsed without need.

Calamine allocates a sheet's whole rectangle, and a copy of a shared string for each cell that has
it, before it can be asked anything. So the limits are checked first, on the XML.
"""

import io
import re
from typing import Any
from zipfile import ZipFile, ZipInfo

from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import mostly_numbers
from cpp_solver.io.names import listing, unknown

MAX_SHEET_BYTES = 200_000_000  # unpacked: room for a matrix of 2,000 items
MAX_SHEET_CELLS = 10_000_000
LARGE_SHEET_BYTES = 1_000_000  # such a sheet is taken to hold a table, unseen
RESULT_SHEET, TOTALS_SHEET, RANKING_SHEET = "clusters", "by cluster", "ranking"  # that we write

READ_AT_ONCE = re.compile(r"xl/(workbook|styles|sharedstrings|_rels/workbook)\.xml.*", re.I)
ROW_NUMBER = re.compile(rb"""<(?:\w+:)?row\s(?:[^>]*\s)?r=["'](\d+)""")
# A cell that is not empty, with its reference if it states one.
FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\b(?:[^>]*?\sr=["']([A-Z]+\d+))?+[^>]*+(?<!/)>""")
SHARED_CELL = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""")
SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def read_sheet(
    content: bytes, sheet: str | None = None, decimal: str | None = None, usual: str | None = None
) -> Grid:
    """The named sheet, or else the `usual` one, or else the only visible one with a table."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    def grid_of(name: str) -> Grid:
        _require_limits(name, archive, parts[name], lengths)
        return _grid(book, name, decimal)

    try:
        archive = ZipFile(io.BytesIO(content))
        for part in archive.infolist():
            if READ_AT_ONCE.fullmatch(part.filename) and part.file_size > MAX_SHEET_BYTES:
                raise _too_large(f"the workbook's part {part.filename}")
        parts, lengths = _sheet_parts(archive), _shared_lengths(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = usual if sheet is None and usual in parts else sheet
        if sheet is not None:
            if sheet not in parts:
                raise unknown("sheet", sheet, parts)
            return grid_of(sheet)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        small = {s: grid_of(s) for s in shown if parts[s].file_size < LARGE_SHEET_BYTES}
        filled = [name for name in shown if name not in small or len(small[name])]
        tables = [s for s in filled if s not in small or _is_table(small[s])] or filled or shown
        if RESULT_SHEET in tables:
            tables = [name for name in tables if name not in (TOTALS_SHEET, RANKING_SHEET)]
        if len(tables) > 1 and filled:
            raise InputError(f"the sheets {listing(tables)} all hold data. Choose with --sheet")
        grid = small.get(tables[0]) or grid_of(tables[0])
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in any of several libraries
        raise InputError(f"the file is no readable XLSX workbook: {error}") from None
    return grid.noting(f"sheet {tables[0]!r} of {len(filled)}") if len(filled) > 1 else grid


def _is_table(grid: Grid) -> bool:
    """Notes have a single column of text."""
    return len(grid) > 1 and (grid.width > 1 or mostly_numbers(grid.column(0)))


def _sheet_parts(archive: ZipFile) -> dict[str, ZipInfo]:
    from xml.etree.ElementTree import fromstring

    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {link.get("Id"): link.attrib["Target"].removeprefix("/xl/") for link in links}
    return {
        sheet.attrib["name"]: archive.getinfo(f"xl/{paths[link]}")
        for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and link
    }


def _shared_lengths(archive: ZipFile) -> list[int]:
    """Return the bytes that each of the workbook's shared strings takes."""
    names = [name for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml"]
    return list(map(len, SHARED_STRING.split(archive.read(names[0]))[1:])) if names else []


def _require_limits(name: str, archive: ZipFile, part: ZipInfo, lengths: list[int]) -> None:
    """Refuse a sheet that spans too many cells or holds too much text, at the cell that does it."""
    if part.file_size > MAX_SHEET_BYTES:
        raise _too_large(f"the sheet {name!r}")
    number = height = width = text = 0
    widest = ""
    for row in archive.read(part).split(b"row>"):
        number = int((ROW_NUMBER.findall(row) or [number + 1])[-1])
        if not (references := FILLED_CELL.findall(row)):
            continue
        # A cell may leave out its reference, and then follows the one before it.
        last = max(reversed(references), key=len).decode() or f"A{number}"
        letters = last.rstrip("0123456789")
        column = references.count(b"") + sum(
            (ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1])
        )
        if column > width:
            width, widest = column, last
        height = max(height, int(last[len(letters) :]))
        if height * width > MAX_SHEET_CELLS:
            cells = f"cell {last}" if widest == last else f"cells {widest} and {last}"
            raise InputError(
                f"with its {cells}, the sheet {name!r} is past the limit of {MAX_SHEET_CELLS:,} "
                "cells. Delete what is no part of the table, or save it as CSV"
            )
        text += sum(lengths[int(index)] for index in SHARED_CELL.findall(row))
        if text > MAX_SHEET_BYTES:
            raise _too_large(f"up to its cell {last}, the text of the sheet {name!r}")


def _too_large(what: str) -> InputError:
    return InputError(
        f"{what} is past the limit of {MAX_SHEET_BYTES:,} bytes unpacked. Save the sheet as CSV"
    )


def _grid(book: Any, name: str, decimal: str | None) -> Grid:
    def text(value: Any) -> str:
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", decimal or ".")
        return str(getattr(value, "value", value))  # an error such as #DIV/0! has a value

    page = book.get_sheet_by_name(name, load_merged_cells=True)
    rows = page.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in page.merged_cell_ranges:
        is_caption = left < right and left <= (page.start or (0, 0))[1]
        for row in rows[top : bottom + 1] if not is_caption else ():
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    filled = ((line, row) for line, row in enumerate(rows, 1) if row.count("") < len(row))
    return Grid(decimal=decimal).with_rows((line, [*map(text, row)]) for line, row in filled)
