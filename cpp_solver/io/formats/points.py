"""Tables of items in rows of cells: which column names them, and which are their attributes."""

from collections.abc import Sequence
from dataclasses import replace

from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import CATEGORY_METRICS, Hints
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.columns import typed_columns
from cpp_solver.io.formats.doubts import doubts_about, is_code
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.headers import ID_TITLE, NAME_TITLE, has_header, split_header
from cpp_solver.io.formats.totals import without_total_rows
from cpp_solver.io.formats.trimming import may_be_footnote
from cpp_solver.io.names import is_counter, numbered, require_distinct
from cpp_solver.io.table import NAMES, Column, Kind, Table

MAX_ROWS = 200_000


def read_points(grid: Grid, hints: Hints) -> Dataset:
    if len(grid) > MAX_ROWS + 1:
        raise InputError(f"{len(grid):,} lines are past the limit of {MAX_ROWS:,} rows for a table")
    titles, body = split_header(grid, has_header(grid) if hints.header is None else hints.header)
    require_distinct([title for title in titles if title], "columns")
    body = without_total_rows(body, hints.totals)
    is_bare = body.lengths[-1] == 1 < min(body.lengths[:-1], default=0)
    if is_bare and body.cell(-1, 0).count(" ") > (0 if hints.metric else 2):
        raise may_be_footnote(body)  # in a roster, a name may well stand alone
    columns = typed_columns(titles, body, hints.ignore_case)
    table = Table(numbered(len(body)), columns)
    if hints.name_column is None:
        source = _column_of_names(columns, [*map(table.find, hints.columns or ())], hints.metric)
    else:
        source = table.column(hints.name_column)
        require_distinct(body.filled_column(columns.index(source), "name"), "rows")
    columns = [replace(column, role=_role(column, source)) for column in columns]
    doubts = doubts_about([c for c in columns if not c.role], None if source else columns[0])
    columns = [_doubted(c, doubts[c]) if c in doubts else c for c in columns]
    table = Table(source.cells if source else table.names, columns, body.line)
    table = table.without_text(hints.metric)
    return Dataset("points", table.names, body.notes, table=table, columns=hints.columns)


def _doubted(column: Column, what: str) -> Column:
    question = (
        f"the column {column.title!r} may be {what}, and no attribute. Say which columns "
        "to compare with --columns, or that this one names the items with --name-column"
    )
    return replace(column, doubt=question)


def _column_of_names(
    columns: list[Column], chosen: Sequence[Column | None], metric: str | None
) -> Column | None:
    """Its cells differ, and it is text or its title says that it holds names."""
    distinct = [c for c in columns if len(set(c.cells) - {""}) == len(c.cells) and c not in chosen]
    leading = next((column for column in columns if not _is_identifier(column)), None)
    texts = [
        column
        for column in distinct
        if (column.kind is Kind.NOMINAL and not column.fault) or is_code(column)
        # Under these metrics, later text may well be an attribute. So may later digits.
        if column is leading or not (metric in CATEGORY_METRICS or is_code(column))
    ]
    titled = [column for column in distinct if _is_titled_name(column)]
    identifiers = [column for column in distinct if _is_identifier(column)]
    # A column of remarks may come after the numbers that name the items.
    early = [column for column in texts if column in columns[:2]]
    titled_ids = [column for column in identifiers if column.title]
    return next(iter(titled + early + titled_ids + texts + identifiers), None)


def _is_titled_name(column: Column) -> bool:
    return bool(NAME_TITLE.fullmatch(column.title)) and not (column.values % 1 > 0).any()


def _is_identifier(column: Column) -> bool:
    if column.title.lower() == "index":
        return is_counter(column.cells)
    return bool(ID_TITLE.fullmatch(column.title)) and not (column.values % 1 > 0).any()


def _role(column: Column, names: Column | None) -> str | None:
    """Why the column is no attribute unless the user chooses it; None if it is one."""
    if column is names:
        return NAMES
    if not any(column.cells):
        return "empty"
    # Where most values repeat, as in `store_id`, the column may be a category.
    is_label = _is_identifier(column) or _is_titled_name(column)
    return "label" if is_label and 2 * len(set(column.cells)) > len(column.cells) else None
