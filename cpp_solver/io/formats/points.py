"""Tables of points in rows of cells: the header, the names, and the kind of each column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import CATEGORY_METRICS, YES_NO_METRICS
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import is_blank, is_number, is_value
from cpp_solver.io.names import is_counter, listing, lookalikes, numbered, require_distinct
from cpp_solver.io.table import NAMES, Column, Kind, Table, category_codes, describe

NAME_TITLE = re.compile(r"(.*[ _.])?(name|item)", re.IGNORECASE)
ID_TITLE = re.compile(r"(?i:(.*[ _.])?id|index|no\.|nr\.?|#|unnamed: 0|)|.*[a-z]I[Dd]")
YEAR = re.compile(r"(19|20)\d\d")
UNKNOWN_CATEGORY = ("", "?")  # `NA` and `None` may well be categories


def read_points(
    grid: Grid,
    header: bool | None = None,
    name_column: str | None = None,
    chosen: tuple[str, ...] | None = None,
    metric: str | None = None,
) -> Dataset:
    if len(grid.rows) == 1 and header is None and not any(map(is_number, grid.rows[0])):
        header = True
    titles, body = _split_header(grid, _has_header(grid) if header is None else header)
    columns = _typed_columns(titles, body)
    require_distinct([column.title for column in columns if column.title], "columns")
    table = Table(numbered(len(body.rows)), columns)
    if name_column is None:
        source = _likely_names(columns, chosen or (), metric)
    else:
        source = table.column(name_column)
        require_distinct(source.cells, "rows")
        if "" in source.cells:
            raise InputError(f"{body.line(source.cells.index(''))} has no name")
    columns = [replace(column, role=_role(column, source)) for column in columns]
    table = Table(source.cells if source else table.names, columns)
    details = (*_details(table, chosen), *body.notes)
    dataset = Dataset("points", table.names, details, table=table, columns=chosen)
    return without_text(dataset, metric) if metric else dataset


def without_text(dataset: Dataset, metric: str) -> Dataset:
    """Text has no place in a distance between numbers. The description lists what is left out."""
    if dataset.table is None or metric in ("precomputed", *CATEGORY_METRICS, *YES_NO_METRICS):
        return dataset
    used = dataset.table.attributes()
    texts = {column for column in used if column.kind is Kind.NOMINAL and not column.fault}
    if not texts or not any(column.kind is Kind.QUANTITATIVE for column in used):
        return dataset
    columns = [replace(c, role="text") if c in texts else c for c in dataset.table.columns]
    table = Table(dataset.names, columns)
    notes = dataset.details[len(list(_details(dataset.table, dataset.columns))) :]
    return replace(dataset, table=table, details=(*_details(table, dataset.columns), *notes))


def _details(table: Table, chosen: Sequence[str] | None) -> Iterator[str]:
    """What became of each column."""
    used = table.attributes(chosen)
    yield f"columns {describe(used)}"
    for column in table.columns:
        if column.role == NAMES:
            yield f"names from {column.title or 'the first column'}"
    if unused := [c for c in table.columns if c not in used and c.role != NAMES]:
        yield "not used: " + listing(
            f"{column.title or 'the first column'} ({column.role or 'not chosen'})"
            for column in unused
        )
    if empty := sum(int(np.isnan(column.values).sum()) for column in used):
        yield f"empty cells: {empty:,}"
    for column in used:
        if column.kind is Kind.NOMINAL and "NA" in column.cells:
            yield f"in {column.title}, NA is a category and no empty cell"
        if column.kind is Kind.NOMINAL and (warning := lookalikes(column.cells)):
            yield f"in {column.title}, {warning}"


def _has_header(grid: Grid) -> bool:
    """A header has text above numbers, or numbers the columns, or is all that text can be."""
    first_row, body = list(grid.rows[0]), grid.part(1, 200)
    if not body.rows:
        return False
    above_numbers = [
        cell for index, cell in enumerate(first_row) if _mostly_numbers(body.column(index))
    ]
    words = sum(not is_value(cell) for cell in above_numbers)
    if not first_row[0] or (words and 2 * words >= len(above_numbers)):
        return True
    if not any(map(is_number, first_row)):
        return not any(cell in body.column(index) for index, cell in enumerate(first_row))
    if ID_TITLE.fullmatch(first_row[0]) or NAME_TITLE.fullmatch(first_row[0]):
        return True
    if len(above_numbers) > 1 and all(map(YEAR.fullmatch, above_numbers)):
        return not any(map(YEAR.fullmatch, body.rows[0]))
    # pandas numbers the columns that have no titles.
    counts_columns = len(first_row) > 1 and first_row == list(map(str, range(len(first_row))))
    if counts_columns and all("." in cell for cell in body.rows[0]):
        raise InputError(
            f"{grid.line(0)} ({listing(first_row)}) may be a header or the first point. "
            "Say which with --header or --no-header"
        )
    return False


def _split_header(grid: Grid, header: bool) -> tuple[list[str], Grid]:
    titles, body = list(grid.rows[0]), grid.part(1)
    if not header:
        titles, body = list(map(str, numbered(grid.width))), grid.noting("no header")
    if not body.rows:
        raise InputError("the file has a header, but no rows below it")
    # R gives the column of row names no title.
    if all(len(row) == len(titles) + 1 for row in body.rows):
        first = body.column(0)
        if grid.delimiter != "," or is_counter(first) or not _mostly_numbers(first):
            titles = ["", *titles]
    for row, cells in enumerate(body.rows):
        if len(cells) > len(titles) or (grid.delimiter == " " and len(cells) < len(titles)):
            raise InputError(
                f"{body.line(row)} has {len(cells)} cells instead of {len(titles)}. "
                "Quote any cell that holds the delimiter, or name another with --delimiter"
            )
    return [title or (str(index + 1) if index else "") for index, title in enumerate(titles)], body


def _mostly_numbers(cells: Sequence[str]) -> bool:
    numbers = sum(map(is_number, cells))
    return 2 * numbers > sum(not is_blank(cell) for cell in cells)


def _typed_columns(titles: list[str], body: Grid) -> list[Column]:
    cells = [body.column(index) for index in range(len(titles))]
    height = len(body.rows)
    numeric = [
        index
        for index, column in enumerate(cells)
        if all(map(is_value, set(column))) and any(map(is_number, column))
    ]

    def place(position: int) -> str:
        column, row = divmod(position, height)
        return f"{body.line(row)}, column {titles[numeric[column]]!r}"

    # All at once, since one column may settle the decimal mark for another.
    numbers = body.numbers([cell for index in numeric for cell in cells[index]], place)
    values = dict(zip(numeric, numbers.reshape(len(numeric), height), strict=True))
    return [
        Column(title, cells[index], Kind.QUANTITATIVE, values[index])
        if index in values
        else _text_column(title, cells[index], body)
        for index, title in enumerate(titles)
    ]


def _text_column(title: str, cells: list[str], body: Grid) -> Column:
    fault = None
    with_units = all(re.fullmatch(r"[$€£]?[-+\d.,]+ ?\D{0,4}", cell) for cell in cells if cell)
    if _mostly_numbers(cells) or (with_units and any(cells)):
        row = next((row for row, cell in enumerate(cells) if not is_value(cell)), 0)
        fault = (
            f"{cells[row][:40]!r} ({body.line(row)}, column {title!r}) is no plain number. "
            "Mend it, leave the column out (--columns), or say what it is (--nominal, "
            "--name-column)"
        )
    codes = category_codes(cells, [cell in UNKNOWN_CATEGORY for cell in cells])
    return Column(title, cells, Kind.NOMINAL, codes, fault=fault)


def _likely_names(
    columns: list[Column], chosen: Sequence[str], metric: str | None
) -> Column | None:
    """The column that names the items: its cells differ, and its title or its text says so."""
    distinct = [
        column
        for column in columns
        if all(column.cells)
        and len(set(column.cells)) == len(column.cells)
        and column.title not in chosen
    ]
    texts = [
        column
        for column in distinct
        if (column.kind is Kind.NOMINAL and not column.fault)
        or any(re.fullmatch(r"0\d+", cell) for cell in column.cells)
    ]
    if metric in CATEGORY_METRICS:  # here a later column of text may well be an attribute
        leading = next((column for column in columns if not _is_identifier(column)), None)
        texts = [column for column in texts if column is leading]
    titled = [column for column in distinct if NAME_TITLE.fullmatch(column.title)]
    identifiers = [column for column in distinct if _is_identifier(column)]
    # A column of remarks may come after the numbers that name the items.
    leading_first = [column for column in texts if column in columns[:2]]
    titled_ids = [column for column in identifiers if column.title]
    return next(iter(titled + leading_first + titled_ids + texts + identifiers), None)


def _is_identifier(column: Column) -> bool:
    is_measured = column.kind is Kind.QUANTITATIVE and any("." in cell for cell in column.cells)
    return bool(ID_TITLE.fullmatch(column.title)) and not is_measured


def _role(column: Column, names: Column | None) -> str | None:
    """Why the column is no attribute unless the user chooses it; None if it is one."""
    if column is names:
        return NAMES
    if not any(column.cells):
        return "empty"
    # Where most values repeat, as in `store_id`, the column is a category and no label.
    is_label = _is_identifier(column) or NAME_TITLE.fullmatch(column.title)
    if is_label and 2 * len(set(column.cells)) > len(column.cells):
        return "label"
    return None
