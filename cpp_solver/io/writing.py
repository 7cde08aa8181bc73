"""Write a result to CSV, XLSX or JSON, under the user's own names."""

import csv
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath, replacing
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.numbers import is_number
from cpp_solver.io.formats.workbook import RANKING_SHEET, RESULT_SHEET, TOTALS_SHEET
from cpp_solver.io.table import NAMES, Column, Kind

if TYPE_CHECKING:
    from cpp_solver.model.result import Result

Sheet = Sequence[Sequence[Any]]  # the first holds the titles

SUFFIXES = (".csv", ".xlsx", ".json")
NAME_TITLES = ("item", "name")  # by these, a partition's column of items is found again
FORMULA_START = re.compile(r"'*[=+\-@]")


def check_output(
    path: FilePath, inputs: Iterable[FilePath | None] = (), suffixes: Sequence[str] = SUFFIXES
) -> None:
    """Refuse a path that could not be written, before any time is spent on a solve.

    With no `suffixes`, any will do.
    """
    target = Path(path)
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {target}: its name must end in {', '.join(suffixes)}")
    if not os.path.isdir(target.parent):
        raise InputError(f"cannot write {target}: there is no folder {target.parent}")
    if os.path.isdir(target):
        raise InputError(f"cannot write {target}: it is a folder")
    exists = os.path.exists(target)
    if exists and not target.is_file():  # replacing it would destroy a device or a pipe
        raise InputError(f"cannot write {target}: it is not an ordinary file")
    if not os.access(target.parent, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        raise InputError(f"cannot write {target}: permission denied")
    for given in filter(None, inputs):
        # The shell may have opened the very file as standard input.
        source = "/dev/stdin" if given == "-" else os.path.expanduser(given)
        if exists and os.path.exists(source) and target.samefile(source):
            raise InputError(f"writing {target} would overwrite an input. Choose another name")
    if exists:
        try:
            target.open("r+b").close()
        except OSError as error:  # on Windows, a spreadsheet program holds the files that it shows
            advice = "If another program has it open, close it there"
            raise InputError(f"cannot write {target}: {error.strerror}. {advice}") from None


def write_result(result: "Result", path: FilePath, dataset: Dataset | None = None) -> None:
    """Write the whole result as JSON, or a row an item with a table's own columns beside it."""
    _write(path, result.to_dict, lambda: _sheets(result, dataset))


def write_ranking(results: Sequence["Result"], path: FilePath, dataset: Dataset) -> None:
    """A list in JSON. In a table, the columns `cluster 2` and so on follow that of the best."""

    def sheets() -> dict[str, Sheet]:
        of_best = _sheets(results[0], dataset)
        more = [[f"cluster {rank}", *each.assignments] for rank, each in enumerate(results[1:], 2)]
        rows = [[*row, *others] for row, *others in zip(of_best[RESULT_SHEET], *more, strict=True)]
        ranks = [[rank, each.objective, each.status] for rank, each in enumerate(results, 1)]
        return of_best | {
            RESULT_SHEET: rows,
            RANKING_SHEET: [["rank", "objective", "status"], *ranks],
        }

    _write(path, lambda: [result.to_dict() for result in results], sheets)


def write_records(records: list[dict[str, Any]], rows: Sheet, path: FilePath) -> None:
    """Write the records as a list in JSON, or else their table."""
    _write(path, lambda: records, lambda: {"results": rows})


def _write(
    path: FilePath, value: Callable[[], Any], sheets: Callable[[], dict[str, Sheet]]
) -> None:
    """A CSV file holds the first sheet."""
    check_output(path)
    suffix = Path(path).suffix.lower()
    with replacing(path) as temporary:
        if suffix == ".json":
            text = json.dumps(value(), ensure_ascii=False, allow_nan=False, default=str)
            temporary.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
        elif suffix == ".csv":
            _write_csv(next(iter(sheets().values())), temporary)
        else:
            _write_workbook(sheets(), temporary)


def guarded(text: str) -> str:
    """The text as a CSV cell that no spreadsheet runs as a formula."""
    return "'" + text if FORMULA_START.match(text) and not is_number(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell


def _sheets(result: "Result", dataset: Dataset | None) -> dict[str, Sheet]:
    sheets = {RESULT_SHEET: _rows(result, dataset)}
    if totals := result.cluster_rows():
        sheets[TOTALS_SHEET] = [list(totals[0]), *(list(row.values()) for row in totals)]
    return sheets


def _rows(result: "Result", dataset: Dataset | None) -> Sheet:
    """The header and the rows: the item first, then the user's columns, then the cluster."""
    if result.labels is None:
        raise InputError(f"there is no partition to write: {result.message}")
    own = dataset.table.columns if dataset and dataset.table else ()
    kept = [column for column in own if column.role != NAMES and column.title]
    item_title = next((column.title for column in own if column.role == NAMES), "")
    # No column of the user's may pass for the items or the clusters when the file is read back.
    has_rival = any(column.title.lower() in NAME_TITLES for column in kept)
    if has_rival or item_title.lower() in ("", "cluster"):
        item_title = "item"
    titles = [c.title + " (input)" * (c.title.lower() in ("item", "cluster")) for c in kept]
    columns = [result.names, *map(_cells, kept), result.assignments]
    return [[item_title, *titles, "cluster"], *zip(*columns, strict=True)]


def _cells(column: Column) -> list[Any]:
    """Numbers as numbers, whatever their spelling was. Codes such as `007`, and units, stay."""
    is_code = any(re.fullmatch(r"0\d+|\d{16,}", str(cell)) for cell in column.cells)
    has_units = any(
        isinstance(cell, str) and math.isfinite(value) and re.search(r"[^\d\s.,+eE-]", cell)
        for cell, value in zip(column.cells, column.values.tolist(), strict=True)
    )
    if column.kind is not Kind.QUANTITATIVE or is_code or has_units or column.is_date:
        return list(column.cells)
    return [
        str(cell) if not math.isfinite(value) else int(value) if value.is_integer() else value
        for cell, value in zip(column.cells, column.values.tolist(), strict=True)
    ]


def _write_csv(rows: Sheet, path: Path) -> None:
    rows = [[guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    text = "".join(str(cell) for row in rows for cell in row)
    # Without a byte-order mark, Excel garbles accents; with one, simple scripts trip.
    encoding = "utf-8" if text.isascii() else "utf-8-sig"
    # Quotes keep these characters from being read back as a delimiter or a comment.
    needs_quotes = re.search(r"[\t;|#`]", text)
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(
            file,
            lineterminator="\n",
            quoting=csv.QUOTE_NONNUMERIC if needs_quotes else csv.QUOTE_MINIMAL,
        )
        writer.writerows(rows)


def _write_workbook(sheets: dict[str, Sheet], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)

    def cell_of(sheet: Any, value: Any) -> Any:
        if isinstance(value, int | float | None):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
        cell.data_type = "s"  # or `=1+1` would be a formula
        return cell

    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for row in rows:
            sheet.append([cell_of(sheet, value) for value in row])
    book.save(path)
