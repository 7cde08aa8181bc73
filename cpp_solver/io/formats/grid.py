"""The cells of delimited text or of a worksheet, as rows of text."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Self

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.numbers import parse_rows
from cpp_solver.io.formats.packed import packed
from cpp_solver.io.names import unknown

DELIMITERS = "\t;|, "  # the earlier, the less likely to be part of a name or a number
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
SAMPLE_LINES = 25
SAMPLE_CHARACTERS = 500


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows of stripped cells. No row is empty, and none ends in an empty cell."""

    rows: Sequence[Sequence[str]]
    lines: list[int]  # where each row stands in the file
    delimiter: str | None = None  # none in a worksheet
    decimal: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return max(map(len, self.rows), default=0)

    def column(self, index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in self.rows]

    def line(self, row: int) -> str:
        return f"{'line' if self.delimiter else 'row'} {self.lines[row]}"

    def part(self, start: int, stop: int | None = None) -> Self:
        return replace(self, rows=self.rows[start:stop], lines=self.lines[start:stop])

    def select_rows(self, kept: Sequence[int]) -> Self:
        return replace(self, rows=[self.rows[i] for i in kept], lines=[self.lines[i] for i in kept])

    def select_columns(self, kept: Sequence[int]) -> Self:
        rows = ([row[i] if i < len(row) else "" for i in kept] for row in self.rows)
        return replace(self, rows=[packed(_without_empty_end(row)) for row in rows])

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def numbers(self, cells: Sequence[str], place: Callable[[int], str]) -> Floats:
        return self.number_rows(lambda _: cells, (1, len(cells)), lambda _, index: place(index))[0]

    def number_rows(
        self,
        cells_of: Callable[[int], Sequence[str]],
        shape: tuple[int, int],
        place: Callable[[int, int], str],
    ) -> Floats:
        return parse_rows(cells_of, shape, place, self.decimal, expect_commas=self.delimiter == ";")


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("# ", "##", "```"))


def choose_delimiter(text: str, given: str | None = None) -> str:
    if given:
        delimiter = DELIMITER_NAMES.get(given, given)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise InputError(f"the delimiter must be one character, 'tab' or 'space': {given!r}")
        return delimiter
    # The library gives up on titles and on ragged triangles, so it sees one typical line.
    lines = [
        re.sub(r'"[^"]*"|["\']', "x", line[0].strip()[:SAMPLE_CHARACTERS])
        for line in islice(re.finditer(r"\S.*", text), SAMPLE_LINES)
        if not is_comment(line[0])
    ]
    lines.sort(key=lambda line: [delimiter in line for delimiter in DELIMITERS])
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    try:
        return sniffer.sniff(lines[len(lines) // 2] if lines else "", DELIMITERS).delimiter
    except csv.Error:  # a single column
        return ","


def lines_of(text: str) -> Iterator[str]:
    """One line at a time: all at once, they would double the memory."""
    start = 0
    while start < len(text):
        stop = text.find("\n", start) + 1 or len(text)
        yield text[start:stop].removesuffix("\n")
        start = stop


def split_text(text: str, delimiter: str, decimal: str | None = None) -> Grid:
    return _grid(_numbered_rows(text, delimiter), delimiter, decimal)


def _numbered_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines: Iterable[str] = chain(lines_of(text), [""])
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    # A commented line may hold a stray quote, so it must go before the cells are split.
    reader = csv.reader(
        ("\n" if is_comment(line) else line + "\n" for line in lines),
        delimiter=delimiter,
        skipinitialspace=True,
    )
    start = following = 1
    row: list[str] = []
    try:
        for row in reader:
            start, following = following, reader.line_num + 1
            yield start, row
    except csv.Error as error:
        raise InputError(f"line {following}: {error}. Is a quote left open?") from None
    if row:  # the empty line that was added has become part of a cell
        raise InputError(f"line {start} opens a quote that is never closed")


def read_sheet(content: bytes, sheet: str | None = None, decimal: str | None = None) -> Grid:
    """The named sheet, or else the one with the most cells, since others tend to hold notes."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles that it does not keep
            book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            grids = {page.title: _sheet_grid(page, decimal) for page in book.worksheets}
    except Exception as error:  # a damaged workbook fails in any of several libraries
        raise InputError(f"the file is no readable XLSX workbook: {error}") from None
    if sheet is not None:
        if sheet not in grids:
            raise unknown("sheet", sheet, grids)
        return grids[sheet]
    filled = {title: grid for title, grid in grids.items() if grid.rows}
    if len(filled) < 2:
        return next(iter(filled.values()), Grid([], []))
    title = max(filled, key=lambda title: sum(map(len, filled[title].rows)))
    return filled[title].noting(f"sheet {title!r} of {len(filled)} (see --sheet)")


def _sheet_grid(page: Any, decimal: str | None) -> Grid:
    def text(value: object) -> str:
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", decimal or ".")
        return "" if value is None else str(value)

    page.reset_dimensions()  # some programs record a wrong size
    rows = ([text(value) for value in row] for row in page.iter_rows(values_only=True))
    return _grid(enumerate(rows, 1), None, decimal)


def _without_empty_end(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row.pop()
    return row


def _grid(
    numbered_rows: Iterable[tuple[int, list[str]]], delimiter: str | None, decimal: str | None
) -> Grid:
    rows, lines = [], []
    for line, cells in numbered_rows:
        if row := _without_empty_end(list(map(str.strip, cells))):
            rows.append(packed(row))
            lines.append(line)
    return Grid(rows, lines, delimiter, decimal)
