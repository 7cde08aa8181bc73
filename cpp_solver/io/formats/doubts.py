"""Columns that may be no attributes: keys, codes and totals. The user is asked about them."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from cpp_solver.io.formats.headers import YEAR
from cpp_solver.io.formats.totals import SAMPLE, summarises
from cpp_solver.io.table import Column, Kind

KEY_TITLE = re.compile(
    r"(?i:(^|[\W_])(id|no|nr|key|zip|plz)\W*|^index|number|nummer|code|#)$|[a-z](N[or]|I[Dd])$"
    r"|^(?i:cluster)( \d+| \(input\))?$"  # the labels of an earlier result
)
# No structure tells salaries from customer numbers. A title's last word may answer that question.
QUANTITY_TITLE = re.compile(
    r"(salary|income|revenue|price|population|weight|height|length|distance|score|amount|feature"
    r"|elevation|altitude|calorie|mileage|[$€£%]|(^|[\W_])(age|wage|pay|cost|rent|sale|spend|profit"
    r"|balance|budget|value|gdp|area|size|mass|count|point|vote|room|k?[gm]|cm|usd|eur|gbp|w))"
    r"s?[\W\d_]*($|[(\[]|\b(per|in) )",
    re.IGNORECASE,
)
AXIS_TITLE = re.compile(rf"[a-ct-z]|[a-z]\d|{YEAR.pattern}", re.IGNORECASE)
MANY_ROWS = 8  # from here on, a run of distinct or rising values is no accident


def is_code(column: Column) -> bool:
    """Whether these are digits that no quantity would be written with, such as `007`."""
    return column.kind is Kind.QUANTITATIVE and any(
        cell.isdigit() and (len(cell) > 15 or (cell[0] == "0" and cell != "0"))
        for cell in column.cells
    )


def doubts_about(columns: Sequence[Column], first: Column | None) -> dict[Column, str]:
    """What each doubtful column may be, other than an attribute. `first` stands where names do."""
    numeric = [each for each in columns if each.kind is Kind.QUANTITATIVE and not each.is_date]
    doubts = {}
    for column in columns:
        if is_code(column):
            doubts[column] = "a code"
        elif len(columns) == 1:
            break
        elif column.kind is Kind.NOMINAL:
            if _is_text_key(column, column is first):
                doubts[column] = "a key"
        elif _is_key(column, numeric, column is first):
            doubts[column] = "a key or a code"
        elif _is_total(column, numeric):
            doubts[column] = "the sum or mean of other columns"
    return doubts


def _is_text_key(column: Column, stands_first: bool) -> bool:
    filled = column.values[~np.isnan(column.values)]
    share = 0.8 if stands_first else 1  # names may have namesakes
    return len(set(filled)) >= share * len(filled) >= share * MANY_ROWS


def _is_total(column: Column, numeric: list[Column]) -> bool:
    """A total follows its terms, which may follow another column, or it leads them."""
    if len(numeric) < 3 or column not in (*numeric[:SAMPLE], numeric[-1]):
        return False
    position = numeric.index(column)
    return any(
        summarises(column.values, np.array([term.values[:SAMPLE] for term in terms]))
        for terms in (numeric[:position], numeric[1:position], numeric[position + 1 :])
        if len(terms) > 1
    )


def _is_key(column: Column, numeric: Sequence[Column], stands_first: bool) -> bool:
    """Whether these numbers tell rows apart rather than measure them."""

    def others() -> Iterator[Column]:  # there may be thousands, so only where they decide
        return (other for other in numeric if other is not column)

    title, values, n = column.title, column.values, len(column.values)
    is_distinct = len(set(column.cells)) == n > 2 + title.isdigit()
    if column.is_date:
        return stands_first and is_distinct
    if not all(cell.isdigit() for cell in column.cells if cell):
        return False
    if KEY_TITLE.search(title):
        return True
    if QUANTITY_TITLE.search(title):
        return False
    if AXIS_TITLE.fullmatch(title) and all(other.title != title.lower() for other in others()):
        return False  # but R counts the rows under X, beside an x
    low, span, steps = values.min(), np.ptp(values) + 1, np.diff(values)
    if all(map(YEAR.fullmatch, column.cells)):
        return bool(stands_first and is_distinct and (span == n or len(set(steps)) == 1))
    widths = set(map(len, column.cells))
    width = widths.pop() if len(widths) == 1 and (values % 10).any() else 0
    if width + is_distinct > 4:
        smallest = min((other.magnitude for other in others()), default=np.inf)
        if (1 if stands_first else 100) * smallest < low:
            return True  # codes of one length, which dwarf another column
    rises = (steps > 0).all()
    counts_rows = span == n and (stands_first or (rises and not 1 < low < 100))
    is_serial = rises and (n >= MANY_ROWS or (low > 99 and len(set(steps)) == 1 < n - 2))
    would_repeat = n < span < n * n / 20  # if these were measurements
    counts_with_gaps = low < 2 and span <= 2 * n and not title.isdigit()
    names_rows = stands_first and (
        (rises and (width == 3 or counts_with_gaps))
        or (len(numeric) > 1 and all(AXIS_TITLE.fullmatch(other.title) for other in others()))
    )
    return bool(is_distinct and (counts_rows or is_serial or would_repeat or names_rows))
