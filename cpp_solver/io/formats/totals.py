"""Rows and columns that are the sum or the mean of the others.

The numbers decide. A label such as `Total` only confirms them, or prompts a question.
"""

import re
from collections.abc import Sequence

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import END, is_blank, without_unit
from cpp_solver.io.names import listing

LABEL = re.compile(r"((.* |sub)?totals?|sum|totale|summe|gesamt|mean|avg|average|median):?", re.I)
SKIPPED_TOTALS = "skipped as totals"
ROUNDED_SUM = 1e-3  # how far a printed total may be from the sum of the printed numbers
COINCIDENCE = 2e-3  # a match that is likelier than this proves nothing
SAMPLE = 50  # columns that a row is tested on
ROW_SAMPLE = 6  # fewer in a table, where every row is tested
MOST_SUMMARIES = 5  # rows at the foot of a table


def summarises(row: Floats, others: Floats, is_labelled: bool = False) -> bool:
    """Whether the row holds the sums or means of the others, and not by coincidence."""
    row, others = row[:SAMPLE], others[:, :SAMPLE]
    given = np.isfinite(row) & (np.isfinite(others).sum(axis=0) > 1)
    if not given.any():
        return False
    row, others = row[given], others[:, given]
    step = 10.0 ** -sum(np.round(row, decimals) != row for decimals in range(9))
    is_sum = np.abs(row - np.nansum(others, axis=0)) <= ROUNDED_SUM * np.abs(row)
    fits = is_sum | (np.abs(row - np.nanmean(others, axis=0)) <= 0.501 * step)
    # How often a normal variable, rounded to the row's last digit, hits its own mean.
    chance = np.minimum(step / (2.5 * np.nanstd(others, axis=0)), 1).prod()
    stands_out = is_sum & (np.abs(row) > 1.01 * np.nanmax(np.abs(others), axis=0))
    terms = np.count_nonzero(np.nan_to_num(others), axis=0)
    additions = (terms - 1)[stands_out].sum()
    if is_labelled:
        return bool(fits.mean() > 0.5)
    if fits.all() and (terms.max() > 2 or len(row) > 3):
        return bool(additions >= 2 or chance < COINCIDENCE)
    return bool(additions >= 4 and 2 * stands_out.sum() >= len(row))


def is_total(place: str, is_settled: bool, totals: bool | None) -> bool:
    """Whether a row that looks like a total is one. `totals` is what the user says."""
    if totals is None and not is_settled:
        raise InputError(
            f"{place} may be a total or mean of the other rows, or an item. "
            "Say --totals to leave it out, or --no-totals to keep it"
        )
    return totals is not False


def without_total_rows(body: Grid, totals: bool | None) -> Grid:
    head = [list(map(without_unit, cells)) for cells in body.part(0, SAMPLE).columns[:SAMPLE]]
    numeric = [index for index, cells in enumerate(head) if 2 * cells.count("") < len(cells)]
    numeric = numeric[-ROW_SAMPLE:]
    if totals is False or not numeric:
        return body
    cells = [map(without_unit, body.columns[index]) for index in numeric]
    values = body.numbers(list(map(END.join, cells)), lambda _, row: body.line(row)).T
    labels = [
        next((cell for cell in pair if not (is_blank(cell) or without_unit(cell))), "")
        for pair in zip(body.column(0), body.column(1), strict=True)
    ]
    is_named = 2 * sum(map(bool, labels)) > len(labels)
    kept, foot = list(range(len(body))), len(body)
    while found := _suspects(values[kept], [labels[row] for row in kept]):
        rows, adds_up = [kept[index] for index in found[0]], found[1]
        label = labels[rows[0]]
        is_settled = adds_up and bool(LABEL.fullmatch(label) or (is_named and not label))
        is_total(body.line(rows[0]) + f" ({label!r})" * bool(label), is_settled, totals)
        kept = [row for row in kept if row not in rows]
        above = [row for row in kept if row < rows[0]]
        if adds_up and len(above) > 2 and summarises(values[rows[0]], values[above], True):
            foot = min(foot, rows[0])
    for row in (row for row in kept if row > foot):
        raise InputError(
            f"{body.line(row)} ({labels[row]!r}) stands below a total or mean of the rows above "
            "it, so may be no item. Delete the line, or move it up among the items"
        )
    if skipped := sorted(set(body.lines) - {body.lines[row] for row in kept}):
        return body.select_rows(kept).noting(f"{SKIPPED_TOTALS}: line {listing(skipped)}")
    return body


def _suspects(values: Floats, labels: Sequence[str]) -> tuple[list[int], bool] | None:
    """Rows that may be totals, and whether they add up all others or all above them."""
    n = len(values)
    if n < 3:
        return None
    labelled = [row for row, label in enumerate(labels) if LABEL.fullmatch(label)]
    # Sorting moves a total anywhere. With a single column, the largest row proves too little.
    largest = [int(np.nan_to_num(values[:, -1]).argmax())] * (values.shape[1] > 1)
    for row in (*labelled, n - 1, 0, *largest):
        if summarises(values[row], np.delete(values, row, axis=0), row in labelled):
            return [row], True
    if rows := _subtotals(values) or [n - 1 - row for row in _subtotals(values[::-1])]:
        return rows, False
    for row in range(max(3, n - MOST_SUMMARIES), n - 1):
        if summarises(values[row], values[:row], row in labelled):
            return [row], True
        extremes = np.array([values[:row].min(axis=0), values[:row].max(axis=0)])
        if np.ptp(extremes, axis=0).min() > 1 and (values[row : row + 2] == extremes).all():
            return list(range(row, n)), False
    return (labelled, False) if labelled else None


def _subtotals(values: Floats) -> list[int]:
    """The rows that close a run with its sum, if such runs make up the table."""
    found, sums, count = [], [0.0] * 3, 0
    for index, row in enumerate(np.nan_to_num(values[:, -3:]).tolist()):
        pairs = list(zip(row, sums, strict=False))
        if count > 1 and any(row) and all(abs(a - b) <= ROUNDED_SUM * abs(a) for a, b in pairs):
            found.append(index)
            sums, count = [0.0] * 3, 0
        else:
            sums, count = [a + b for a, b in pairs], count + any(row)
    return found if len(found) > 1 >= count else []  # a grand total may be left over
