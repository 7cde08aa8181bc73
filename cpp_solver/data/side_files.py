"""The small tables that go with the data: a partition, item weights and links."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from cpp_solver.core.errors import InputError
from cpp_solver.data.formats.grid import Grid, choose_delimiter, is_workbook, read_sheet, split_text
from cpp_solver.data.formats.numbers import is_number, is_value
from cpp_solver.data.formats.source import FilePath, decode, load
from cpp_solver.data.formats.trimming import trim
from cpp_solver.data.names import numbered, require_distinct
from cpp_solver.data.preparing import table_of
from cpp_solver.data.table import Kind
from cpp_solver.data.writing import NAME_TITLES, unguarded

Link = tuple[str, str]

ITEM_TITLES = ("", "id", "node", *NAME_TITLES)
CLUSTER_TITLES = ("cluster", "group", "label", "community", "class", "team", "table", "partition")
TOGETHER = ("together", "must-link", "must_link", "must link", "must")
APART = ("apart", "cannot-link", "cannot_link", "cannot link", "cannot")


def read_partition(path: FilePath) -> dict[str, str]:
    """The cluster of each item, from a table `item,cluster` or from JSON with `clusters`."""
    with _naming(path):
        content = load(path)
        if not is_workbook(content) and (text := decode(content).lstrip()).startswith(("{", "[")):
            return _json_partition(text)
        grid = trim(_grid(content), may_have_totals=False)
        titles = [title.lower() for title in grid.rows[0]]
        titled = [titles.index(title) for title in CLUSTER_TITLES if title in titles]
        body = grid.part(1) if _has_partition_header(grid, bool(titled)) else grid
        if grid.width > 2 and not titled:
            raise InputError("a partition with more than two columns needs one titled 'cluster'")
        cluster_column = titled[0] if titled else grid.width - 1
        clusters = _filled_column(body, cluster_column, "cluster")
        if grid.width == 1:  # labels alone, in the order of items that have no names
            return dict(zip(map(str, numbered(len(clusters))), clusters, strict=True))
        others = [index for index in range(grid.width) if index != cluster_column]
        named = (titles.index(title) for title in NAME_TITLES if title in titles)
        item_column = next(named, others[0]) if body is not grid else others[0]
        return dict(zip(_items(body, item_column), clusters, strict=True))


def read_item_weights(path: FilePath) -> dict[str, float]:
    """The weight of each item, from a table `item,weight`."""
    with _naming(path):
        grid = trim(_grid(load(path)))
        if grid.width != 2:
            raise InputError(f"item weights need two columns, item and weight, not {grid.width}")
        body = grid if is_value(grid.column(1)[0]) else grid.part(1)
        weights = body.numbers(body.column(1), body.line).tolist()
        for row, weight in enumerate(weights):
            if not math.isfinite(weight):
                raise InputError(f"{body.line(row)} has no finite weight")
        return dict(zip(_items(body, 0), weights, strict=True))


def read_links(path: FilePath) -> tuple[list[Link], list[Link]]:
    """The pairs to keep together and those to keep apart, from `item,item,together|apart`."""
    together: list[Link] = []
    apart: list[Link] = []
    with _naming(path):
        grid = _grid(load(path))
        for index, row in enumerate(grid.rows):
            kind = row[-1].lower()
            if len(row) == 3 and all(row) and kind in TOGETHER + APART:
                (together if kind in TOGETHER else apart).append((row[0], row[1]))
            elif together or apart or not _may_precede_links(row):
                raise InputError(
                    f"{grid.line(index)} must hold two items and then 'together' or 'apart', "
                    f"but holds {', '.join(row)[:80]!r}"
                )
    return together, apart


def column_values(data: Any, name: object) -> list[Any] | None:
    """A column of a table of points, as numbers if it holds numbers. None if there is none."""
    table = table_of(data)
    column = table.find(name) if table else None
    if column is None:
        return None
    return column.values.tolist() if column.kind is Kind.QUANTITATIVE else list(column.cells)


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    """Say which of the user's several files an error is about."""
    try:
        yield
    except InputError as error:
        name = os.fspath(path)
        raise InputError(str(error) if name in str(error) else f"{name}: {error}") from None


def _grid(content: bytes) -> Grid:
    if is_workbook(content):
        return read_sheet(content)
    text = decode(content)
    return split_text(text, choose_delimiter(text))


def _filled_column(body: Grid, index: int, what: str) -> list[str]:
    cells = body.column(index)
    if "" in cells:
        raise InputError(f"{body.line(cells.index(''))} has no {what}")
    return cells


def _items(body: Grid, index: int) -> list[str]:
    names = _filled_column(body, index, "item")
    if body.delimiter:
        names = [unguarded(name) for name in names]
    require_distinct(names, "rows")
    return names


def _has_partition_header(grid: Grid, names_cluster: bool) -> bool:
    first, *rest = grid.column(grid.width - 1)
    is_above_numbers = bool(rest) and not is_number(first) and all(map(is_number, rest))
    return names_cluster or is_above_numbers or grid.rows[0][0].lower() in ITEM_TITLES


def _may_precede_links(row: Sequence[str]) -> bool:
    """Whether the row is a title or a header, and not a link that is cut short or misspelt."""
    if len(row) != 3:
        return len(row) == 1
    kind = row[2].lower()
    return "|" in kind or "/" in kind or not get_close_matches(kind, TOGETHER + APART, cutoff=0.7)


def _json_partition(text: str) -> dict[str, str]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the file is not valid JSON: {error}") from None
    if isinstance(content, dict) and "clusters" not in content:
        return {name: str(cluster) for name, cluster in content.items()}
    clusters = content["clusters"] if isinstance(content, dict) else content
    if not isinstance(clusters, list) or not all(isinstance(names, list) for names in clusters):
        raise InputError("the JSON holds no partition: 'clusters' must be lists of names")
    members = [(str(name), str(label)) for label, names in enumerate(clusters) for name in names]
    require_distinct([name for name, _ in members], "items")
    return dict(members)
