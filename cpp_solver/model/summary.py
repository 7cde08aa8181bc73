"""The table by cluster: what each one holds of all that the rules and the attributes name."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.io.names import titles
from cpp_solver.io.table import Kind, Table
from cpp_solver.model.request import Request
from cpp_solver.model.roster import Spread
from cpp_solver.model.roster_checking import totals

FEW_CATEGORIES = 8  # a column with no more is counted, though no rule names it

Columns = Iterator[tuple[str, list[Any]]]


def by_cluster(
    request: Request, labels: Ints, names: Sequence[Hashable] | None = None
) -> list[dict[str, Any]] | None:
    """A row for each cluster, or None if there is no roster to sum up."""
    options, roster, k = request.options, request.roster, labels.max() + 1
    if not (roster.has_rules or options.wishes or options.apart or options.attributes is not None):
        return None
    columns: dict[str, Sequence[Any]] = {"cluster": names or range(k)}
    columns["size"] = np.bincount(labels, request.item_weights).astype(int).tolist()
    if options.item_weights is not None:
        columns["items"] = np.bincount(labels).tolist()
    for limit in roster.limits:
        title, kind = (limit.title, int) if limit.is_count else (f"total {limit.title}", float)
        columns[title] = list(map(kind, totals(limit, labels)))
    for spread in roster.spreads:
        columns.update(_counts(spread, labels))
    if roster.table is not None:
        columns.update(_attributes(request, roster.table, labels))
    columns.update(_wishes_met(request, labels))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _counts(spread: Spread, labels: Ints) -> Columns:
    for category, items in spread.members.items():
        yield category, np.bincount(labels[items], minlength=labels.max() + 1).tolist()


def _attributes(request: Request, table: Table, labels: Ints) -> Columns:
    options = request.options
    no_attributes = [*titles(options.wishes), *titles(options.apart), *titles(options.spread)]
    for column in table.attributes(rule_columns=no_attributes):
        present = ~np.isnan(column.values)
        if column.kind is Kind.QUANTITATIVE and not column.is_date and present.any():
            count = np.bincount(labels, present).tolist()
            total = np.bincount(labels, np.where(present, column.values, 0)).tolist()
            means = [t / c if c else None for t, c in zip(total, count, strict=True)]
            yield f"mean {column.title}", means
        elif column.kind is Kind.NOMINAL and not column.lookalikes:
            distinct = len(np.unique(column.values[present]))
            if 2 * distinct <= min(2 * FEW_CATEGORIES, present.sum()):
                yield from _counts(Spread(column.title, table.categories(column.title)), labels)


def _wishes_met(request: Request, labels: Ints) -> Columns:
    """Each is counted in the cluster of the item that gave it."""
    wishes, wanted = request.roster.wishes, request.roster.wanted
    if wishes is not None:
        owner, other = wishes.T
        met = np.bincount(owner[labels[owner] == labels[other]], minlength=request.n)
    elif wanted:
        met = np.zeros(request.n, np.int64)
        met[list(wanted)] = [(labels[others] == labels[i]).sum() for i, others in wanted.items()]
    else:
        return
    yield "wishes met", np.bincount(labels, met).astype(int).tolist()
