"""The rows that state the rules on sizes, on other resources and on wishes."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.rows import Rows, edge_numbers, no_rows, uniform_rows
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, Rules

LARGEST_COEFFICIENT = 16  # past this, a row is scaled down
MAX_SQUARED_TOTAL = 10**7  # its square must stay exact in a double


class Origin(NamedTuple):
    """A row bounds `scale` times the usage of a centre's mates, or else the pairs' products."""

    usage: Ints
    scale: float
    center: int | None = None


Block = tuple[Rows, list[Origin]]


def size_rows(problem: Problem) -> Rows:
    rules, blocks = problem.rules, [rows for rows, _ in _on_resources(problem.rules)]
    owner = rules.wishes.owner
    unmet = ~rules.wanted[np.arange(len(owner)), owner]
    blocks.append(_stars(owner[unmet], -rules.wanted[unmet].astype(float), -np.ones(unmet.sum())))
    return reduce(Rows.joined, blocks, no_rows())


def origins(problem: Problem) -> list[Origin]:
    """For a certificate: what each of the size rows says, up to those on wishes."""
    return [origin for _, block in _on_resources(problem.rules) for origin in block]


def _on_resources(rules: Rules) -> Iterator[Block]:
    types = _types_by_item(rules)
    for resource in range(rules.usage.shape[1]):
        yield from _mates(rules, resource, types)
        yield from _pairs(rules, resource)


def _types_by_item(rules: Rules) -> Flags:
    """Items by types: whether it may be in one. A pinned item has its own type's bounds."""
    least = rules.usage.clip(0) + rules.usage.clip(max=0).sum(axis=0)
    fits = (least[:, None] <= rules.high).all(axis=2)
    return fits | ~fits.any(axis=1, keepdims=True)  # type: ignore[no-any-return]


def _mates(rules: Rules, resource: int, types: Flags) -> Iterator[Block]:
    """Each item's mates use an amount between the bounds, less what it uses itself."""
    for sign, bounds in ((-1, rules.low), (1, rules.high)):
        usage, bound = sign * rules.usage[:, resource], sign * bounds[:, resource]
        limit = np.where(types, bound, bound.min()).max(axis=1) - usage
        items = np.flatnonzero(limit < usage.clip(0).sum() - usage.clip(0))
        scale = row_scale(int(np.abs(usage).max()))
        rows = _stars(items, np.tile(usage * scale, (len(items), 1)), limit[items] * scale)
        with_mates = items[np.count_nonzero(usage) > (usage[items] != 0)]
        yield rows, [Origin(usage, scale, item) for item in with_mates.tolist()]


def _pairs(rules: Rules, resource: int) -> Iterator[Block]:
    """Totals of t or t + 1 alone do not fix how many there are of each. Their squares do."""
    usage, k = rules.usage[:, resource], rules.min_clusters
    totals = rules.fixed_sizes if resource == SIZE else ()
    if (
        k == rules.max_clusters
        and rules.high[:, resource].max() == rules.low[:, resource].min() + 1
    ):
        small, extra = divmod(int(usage.sum()), k)
        totals = totals or (small,) * (k - extra) + (small + 1,) * extra
    users = np.flatnonzero(usage)
    if len(set(totals)) > 1 and len(users) > 1 and np.abs(usage).sum() <= MAX_SQUARED_TOTAL:
        pairs = (sum(total**2 for total in totals) - int(usage @ usage)) // 2
        first, second = users[np.array(np.triu_indices(len(users), 1))]
        products = usage[first] * usage[second]
        sides = np.array([1.0, -1.0]) * row_scale(int(np.abs(products).max()))
        both = np.tile(first * rules.n + second, (2, 1))
        rows = uniform_rows(both, np.outer(sides, products), sides * pairs)
        yield rows, [Origin(usage, side) for side in sides]


def row_scale(largest: int) -> float:
    """Return the factor for a row with this largest coefficient: a power of two, which is exact."""
    return 0.5 ** largest.bit_length() if largest > LARGEST_COEFFICIENT else 1.0


def _stars(centers: Ints, coefficients: Floats, limits: Floats) -> Rows:
    """A row for each centre, on its edges to the other items. A row with none is left out."""
    coefficients[np.arange(len(centers)), centers] = 0.0
    row, mate = coefficients.nonzero()
    used, start = np.unique(row, return_index=True)
    edges = edge_numbers(centers[row], mate, coefficients.shape[1])
    return Rows(np.append(start, len(row)), edges, coefficients[row, mate], limits[used])
