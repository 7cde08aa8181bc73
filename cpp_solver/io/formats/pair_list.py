"""Pair lists in rows of cells: two items and their weight on each row."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, permutations

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import Hints
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.find_table import (
    SAMPLE_ROWS,
    YEAR,
    may_be_header,
    split_header,
    without_total_rows,
)
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import is_number, is_value, mostly_numbers
from cpp_solver.io.formats.points import KEY_TITLE, MANY_ROWS, QUANTITY_TITLE
from cpp_solver.io.names import counted, is_counter, listing, position_of, spellings
from cpp_solver.io.pairs import are_end_titles, from_ends

MOST_COLUMNS = 40  # a wider table is not searched for the titles of a pair's ends
STAMP = re.compile(rf"{YEAR.pattern}|1\d{{9}}")  # a year, or seconds since 1970
CHOOSE = "Name the two items' columns, and the weight's if there is one, with --columns"


def titled_ends(titles: Sequence[str]) -> tuple[int, int] | None:
    """The two columns whose titles announce the ends of a pair."""
    candidates = permutations(range(min(len(titles), MOST_COLUMNS)), 2)
    return next(((i, j) for i, j in candidates if are_end_titles(titles[i], titles[j])), None)


def is_no_matrix(grid: Grid) -> bool:
    """Whether a list is surely one of pairs, even if it is so short as to be square."""
    titles, body = grid.row(0), grid.part(1, 5)
    if titled_ends(titles):
        # Items too may be called `u` and `v`. Then they name the rows, or the diagonal is zero.
        diagonal = {body.cell(index, index) for index in range(len(body))}
        is_square = len(grid) == len(titles) + 1 and diagonal <= {"0", "0.0"}
        return not (is_square or set(titles[1:]) <= set(grid.column(0)))
    has_second_names = any(not is_value(cell) and cell.lower() != "x" for cell in body.column(1))
    return has_second_names and (grid.width == 3 or not any(map(is_value, body.column(1))))


def is_pair_list(grid: Grid, hints: Hints) -> bool:
    """Whether the rows look like `item, item, weight`, with both ends drawn from the same items."""
    titles, body, chosen = grid.row(0), grid.part(int(len(grid) > 1)), hints.columns
    if titled_ends(titles):
        return True
    if hints.layout == "network" and grid.width == 2:  # bare edges, between numbers or names
        cells = grid.column(0) + grid.column(1)
        return all(map(str.isdigit, cells)) or not any(map(mostly_numbers, body.columns))
    columns = [position_of(title, titles) for title in chosen or ()] or _data_columns(grid)
    if len(columns) not in ((2, 3, 4, 5) if chosen else (3,)):
        return False
    if [title.lower() for title in titles[:2]] == ["x", "y"]:
        return False
    texts = [i for i in columns if not mostly_numbers(body.part(0, SAMPLE_ROWS).column(i))]
    if len(columns) == 3 and len(texts) > 1:
        return len(texts) == 2
    first, second = (body.column(columns[index]) for index in (0, len(columns) // 2))
    are_numbered = len(columns) == 3 and all(cell.isdigit() for cell in first + second)
    return len(texts) > 1 or ((are_numbered or bool(texts)) and not set(first).isdisjoint(second))


def read_pairs(grid: Grid, hints: Hints) -> Dataset:
    header = _has_header(grid, hints.columns) if hints.header is None else hints.header
    titles, body = split_header(grid, header)
    if hints.columns and not 2 <= len(hints.columns) <= 5:
        raise InputError("for a pair list, --columns names two items and then their weight")
    used = [position_of(title, titles) for title in hints.columns or ()]
    used = used or _likely_columns(titles, body, _data_columns(grid))
    half = len(used) // 2  # the columns that name one item
    top, foot = ({body.cell(row, index) for index in used[: 2 * half]} for row in (0, -1))
    is_loop = len(foot) == 1 and body.cell(-1, used[-1]).strip("0.,")  # as in `All,All,7`
    if hints.totals or "" in top | foot or is_loop:  # a total is no pair
        body = without_total_rows(body, hints.totals)
    parts = [body.filled_column(index, "name for an item") for index in used[: 2 * half]]
    ends = [list(map(":".join, zip(*x, strict=True))) for x in (parts[:half], parts[half:])]
    spelling, lookalikes = spellings(
        chain.from_iterable(zip(*ends, strict=True)), hints.ignore_case
    )
    if lookalikes:
        raise InputError(lookalikes)
    first, second = ([spelling[name] for name in names] for names in ends)
    weights = body.number_column(used[-1]) if len(used) % 2 else np.ones(len(body))
    dataset = from_ends(first, second, weights, body.line)
    details = [counted(len(body), "pair") + ("" if len(used) % 2 else ", each of weight 1")]
    if header:
        details.append(f"columns {listing(titles[index] for index in used)}")
    if unused := [title for index, title in enumerate(titles) if title and index not in used]:
        details.append(f"not used: {listing(unused)}")
    return replace(dataset, details=(*details, *body.notes))


def _data_columns(grid: Grid) -> list[int]:
    """All columns but an untitled one that only counts the rows."""
    is_untitled = not grid.cell(0, 0) or grid.lengths[0] < grid.width
    return list(range(int(is_untitled and is_counter(grid.column(0)[1:])), grid.width))


def _has_header(grid: Grid, chosen: Sequence[str] | None) -> bool:
    first, body = grid.row(0), grid.part(1)
    if titled_ends(first) or not first[0] or not all(map(str.isdigit, chosen or ())):
        return True
    below = set(chain(body.column(0), body.column(1)))
    if not len(body) or below.intersection(first[:2]):
        return False  # a first pair with a faulty weight must not pass for a header
    if len(first) > 2 and not any(map(is_value, first)):
        return True
    is_year = YEAR.fullmatch(first[-1]) and not YEAR.fullmatch(body.row(0)[-1])
    if is_year or is_counter(first) or (len(first) == 2 and not any(map(is_number, first))):
        raise may_be_header(grid)
    return False


def _likely_columns(titles: list[str], body: Grid, columns: list[int]) -> list[int]:
    """The columns of the two items and, unless there is none, of their weight."""
    if len(columns) < 2:
        raise InputError("a pair list needs two columns of items, and then one of weights")
    texts = [i for i in columns if not mostly_numbers(body.part(0, SAMPLE_ROWS).column(i))]
    ends = sorted(titled_ends(titles) or (texts if len(texts) == 2 else columns[:2]))
    others = [index for index in columns if index not in ends]
    _require_whole_names(titles, body, ends, others)
    weights = [index for index in others if titles[index].lower() == "weight"]
    if weights or not others:
        return ends + weights[:1]
    weights = [index for index in others if index not in texts]
    shown = listing(titles[index] for index in weights or others)
    if len(weights) > 1:
        raise InputError(f"the weight of a pair may be in any of the columns {shown}. {CHOOSE}")
    if not weights and not any(map(is_number, body.column(others[0]))):
        raise InputError(f"no column holds weights: {shown} holds no numbers. {CHOOSE}")
    weight = (weights or others)[0]
    title, cells = titles[weight], body.column(weight)
    is_aside = len(body) >= MANY_ROWS or len(others) > 1 or weight < ends[0]
    is_key_or_time = (is_aside and is_counter(cells)) or all(map(STAMP.fullmatch, cells))
    if KEY_TITLE.search(title) or (is_key_or_time and not QUANTITY_TITLE.search(title)):
        raise InputError(f"the column {title!r} may be a key or a time, and no weight. {CHOOSE}")
    return [*ends, weight]


def _require_whole_names(titles: list[str], body: Grid, ends: list[int], others: list[int]) -> None:
    """Beside `id_l` and `id_r`, a `source_l` and `source_r` may be needed to tell items apart."""
    endings = [titles[index][-1:] for index in ends]
    for pair in permutations(others[:MOST_COLUMNS], 2):
        one, other = (titles[index] for index in pair)
        if one[:-1] == other[:-1] != "" and [one[-1:], other[-1:]] == endings:
            names, parts = (body.column(i) + body.column(j) for i, j in (ends, pair))
            if len(set(zip(names, parts, strict=True))) > len(set(names)):
                raise InputError(
                    f"one {titles[ends[0]]} comes with more than one {one}. If both name an item, "
                    f"say --columns {one},{titles[ends[0]]},{other},{titles[ends[1]]},WEIGHT"
                )
