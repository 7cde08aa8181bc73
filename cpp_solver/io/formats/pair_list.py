"""Pair lists in rows of cells: two items and their weight on each row."""

import unicodedata
from collections.abc import Sequence
from itertools import chain, permutations

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import is_number, is_value
from cpp_solver.io.names import counted, is_counter, listing, lookalikes, unknown
from cpp_solver.io.pairs import are_end_titles, from_ends

SAMPLE_ROWS = 200
MOST_COLUMNS = 40  # a wider table is not searched for the titles of a pair's ends


def titled_ends(titles: Sequence[str]) -> tuple[int, int] | None:
    """The two columns whose titles announce the ends of a pair."""
    candidates = permutations(range(min(len(titles), MOST_COLUMNS)), 2)
    return next(((i, j) for i, j in candidates if are_end_titles(titles[i], titles[j])), None)


def is_no_matrix(grid: Grid) -> bool:
    """Whether a list is surely one of pairs, even if it is so short as to be square."""
    titles, body = grid.rows[0], grid.part(1, 5)
    if titled_ends(titles):
        # Items too may be called `u` and `v`. Then they name the rows, or the diagonal is zero.
        diagonal = {cell for index, row in enumerate(body.rows) for cell in row[index:][:1]}
        is_square = len(grid.rows) == len(titles) + 1 and diagonal <= {"0", "0.0"}
        return not (is_square or set(titles[1:]) <= set(grid.column(0)))
    has_second_names = any(not is_value(cell) and cell.lower() != "x" for cell in body.column(1))
    return grid.width == 3 and has_second_names


def is_pair_list(grid: Grid, chosen: Sequence[str] | None = None) -> bool:
    """Whether the rows look like `item, item, weight`, with both ends drawn from the same items."""
    if titled_ends(grid.rows[0]):
        return True
    body = grid.part(1) if len(grid.rows) > 1 else grid
    columns = _named_columns(grid.rows[0], chosen) if chosen and len(chosen) == 3 else None
    columns = columns or _data_columns(grid, body)
    if len(columns) != 3 or [title.lower() for title in grid.rows[0][:2]] == ["x", "y"]:
        return False
    texts = [index for index in columns if not _holds_numbers(body, index)]
    if len(texts) == 2:
        return True
    first, second = (body.column(index) for index in columns[:2])
    are_numbered = all(cell.isdigit() for cell in first + second)
    return (are_numbered or bool(texts)) and len(texts) < 3 and not set(first).isdisjoint(second)


def read_pairs(grid: Grid, header: bool | None, chosen: Sequence[str] | None) -> Dataset:
    if header is None:
        header = chosen is not None or _has_header(grid)
    body = grid.part(1) if header else grid
    if not body.rows:
        raise InputError("the file has a header, but no pairs below it")
    titles = list(grid.rows[0]) if header else [str(index + 1) for index in range(grid.width)]
    if len(titles) == body.width - 1 and is_counter(body.column(0)):
        titles = ["", *titles]  # R gives its row numbers no title
    for row, cells in enumerate(body.rows):
        if len(cells) > len(titles):
            raise InputError(f"{body.line(row)} has {len(cells)} cells, the header {len(titles)}")
    used = _named_columns(titles, chosen) if chosen else _likely_columns(grid, body, titles)
    first, second = body.column(used[0]), body.column(used[1])
    for ends in (first, second):
        if "" in ends:
            raise InputError(f"{body.line(ends.index(''))} lacks the name of an item")
    weights = grid.numbers(body.column(used[2]), body.line) if used[2:] else np.ones(len(first))
    first, second = _spelt_alike(first, second)
    instance = from_ends(first, second, weights, body.line)
    assert instance.pairs is not None
    details = [
        counted(len(instance.pairs.weight), "pair") + ("" if used[2:] else ", each of weight 1")
    ]
    if header:
        details.append(f"columns {listing(titles[index] for index in used)}")
    if unused := [title for index, title in enumerate(titles) if title and index not in used]:
        details.append(f"not used: {listing(unused)}")
    if warning := lookalikes(map(str, instance.names)):
        details.append(warning)
    return Dataset("pair list", instance.names, (*details, *grid.notes), pairs=instance.pairs)


def _spelt_alike(*columns: list[str]) -> list[list[str]]:
    """One spelling for names that no eye can tell apart, by a no-break space or a loose accent."""
    first_seen: dict[str, str] = {}
    spelling = {
        name: first_seen.setdefault(unicodedata.normalize("NFC", name).replace("\xa0", " "), name)
        for name in dict.fromkeys(chain.from_iterable(zip(*columns, strict=True)))
    }
    return [[spelling[name] for name in column] for column in columns]


def _holds_numbers(body: Grid, index: int) -> bool:
    cells = body.part(0, SAMPLE_ROWS).column(index)
    return sum(map(is_number, cells)) > sum(not is_value(cell) for cell in cells)


def _data_columns(grid: Grid, body: Grid) -> list[int]:
    """All columns but an untitled one that only counts the rows."""
    is_untitled = not grid.rows[0][0] or len(grid.rows[0]) < body.width
    return list(range(int(is_untitled and is_counter(body.column(0))), grid.width))


def _has_header(grid: Grid) -> bool:
    first_row, body = grid.rows[0], grid.part(1)
    if titled_ends(first_row) or not first_row[0]:
        return True
    if grid.width < 3 or any(map(is_number, first_row)):
        return False
    # A first pair with a faulty weight must not pass for a header.
    return len(first_row) > 2 and not all(
        any(name in row for row in body.rows) for name in first_row[:2]
    )


def _named_columns(titles: Sequence[str], chosen: Sequence[str]) -> list[int]:
    if len(chosen) not in (2, 3):
        raise InputError("for a pair list, columns (--columns) names two items and their weight")
    position = {title.lower(): index for index, title in enumerate(titles)}
    for title in chosen:
        if title.lower() not in position:
            raise unknown("column", title, titles)
    return [titles.index(t) if t in titles else position[t.lower()] for t in chosen]


def _likely_columns(grid: Grid, body: Grid, titles: list[str]) -> list[int]:
    """The columns of the two items and, unless there is none, of their weight."""
    columns = _data_columns(grid, body)
    if len(columns) < 2:
        raise InputError("a pair list needs two columns of items, and then one of weights")
    numeric = [index for index in columns if _holds_numbers(body, index)]
    texts = [index for index in columns if index not in numeric]
    ends = sorted(titled_ends(titles) or (texts if len(texts) == 2 else columns[:2]))
    others = [index for index in columns if index not in ends]
    weights = [index for index in others if titles[index].lower() == "weight"]
    weights = weights or [index for index in others if index in numeric] or others
    if len(weights) > 1:
        raise InputError(
            f"the weight of a pair may be in any of the columns "
            f"{listing(titles[index] for index in weights)}. "
            "Name the two items' columns and the weight's with --columns"
        )
    return ends + weights
