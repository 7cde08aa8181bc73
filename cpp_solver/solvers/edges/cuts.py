"""The families of valid inequalities on edges, each with its separator; and the user's own."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from numbers import Integral, Real
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.core.jit import kernel, vector_kernel
from cpp_solver.core.random import advance, below, fraction, new_seed
from cpp_solver.core.rows import Rows, edge_numbers, no_rows, rows_of, uniform_rows
from cpp_solver.model.run import Run
from cpp_solver.solvers.edges.lp import VIOLATION, Family, RowForm, signed_rows

# --------------------------------------------------------------------------------------------------
# Triangles: `x[i, j] + x[i, k] - x[j, k] <= 1`. If i is with j and with k, then j is with k.

MAX_LOOKS = 60_000_000  # pairs of neighbours in one round, which keeps it short at any size


def triangles(rng: np.random.Generator, per_edge: int, most: int) -> Family:
    """At most `most` a round, no edge in more than `per_edge`: a diverse batch."""

    def separate(x: Floats) -> Rows:
        return triangle_rows(_violated(x, per_edge, most, new_seed(rng)), len(x))

    return Family("triangle", separate)


@kernel
def triangle_rows(triples: Ints, n: int) -> Rows:
    """One row for each (i, j, k), with i at the apex."""
    count = len(triples)
    start, limit = np.zeros(count + 1, np.int64), np.empty(count, np.float64)
    edge, coefficient = np.empty(3 * count, np.int64), np.empty(3 * count, np.float64)
    for row in range(count):
        start[row + 1], limit[row] = 3 * row + 3, 1.0
        for side in range(3):
            a, b = triples[row, side // 2], triples[row, min(side + 1, 2)]
            edge[3 * row + side] = min(a, b) * n + max(a, b)
            coefficient[3 * row + side] = 1.0 if side < 2 else -1.0
    return Rows(start, edge, coefficient, limit)


@kernel
def _violated(x: Floats, per_edge: int, most: int, seed: int) -> Ints:
    """Finds one whenever there is one. Only the apex's neighbours in x need be looked at."""
    n = len(x)
    triples = np.empty((most, 3), np.int64)
    uses = np.zeros((n, n), np.int16)
    neighbours = np.empty(n, np.int64)
    found = looks = 0
    first = below(advance(seed), n)
    for turn in range(n):
        i, degree = (first + turn) % n, 0
        for j in range(n):
            if x[i, j] > VIOLATION:  # placed at random, which varies the batch
                seed = advance(seed)
                place = below(seed, degree + 1)
                neighbours[degree] = neighbours[place]
                neighbours[place] = j
                degree += 1
        for position in range(degree):
            j = neighbours[position]
            slack = 1 + VIOLATION - x[i, j]
            for k in neighbours[position + 1 : degree]:
                if x[i, k] - x[j, k] > slack:
                    if uses[i, j] >= per_edge:
                        break
                    if uses[i, k] < per_edge and uses[j, k] < per_edge:
                        for a, b in ((i, j), (i, k), (j, k)):
                            uses[b, a] = uses[a, b] = uses[a, b] + 1
                        triples[found, 0], triples[found, 1], triples[found, 2] = i, j, k
                        found += 1
                        if found == most:
                            return triples
        looks += degree * degree // 2
        if looks > MAX_LOOKS and found:
            break
    return triples[:found]


# --------------------------------------------------------------------------------------------------
# 2-partitions: `x(S:T) - x(within S) - x(within T) <= |S|`, for disjoint S and T.
#
# A cluster with a items of S and b of T adds `a - (b - a)(b - a - 1) / 2` to the left side, which
# is at most a.

MIN_VIOLATION = 0.02
MOVES = 30
TENURE = 4
ITEM_PRICE = 0.02  # an item must add this much violation to be worth its entries
NOISE = 0.1  # varies the searches from one item
MAX_CELLS = 1_500_000  # starts times items in one round


def two_partitions(rng: np.random.Generator, starts_per_item: int) -> Family:
    def separate(x: Floats) -> Rows:
        starts = min(starts_per_item * len(x), MAX_CELLS // len(x))
        signs = _search(x, starts, new_seed(rng))
        return signed_rows(signs, (signs > 0).sum(axis=1).astype(float))

    return Family("2-partition", separate)


@vector_kernel
def _search(x: Floats, starts: int, seed: int) -> Ints:
    """A short tabu search from each start, among the items near it. Signs: S is 1, T is -1."""
    n = len(x)
    found, count = np.zeros((starts, n), np.int64), 0
    near, sign = np.empty(n, np.int64), np.empty(n, np.int64)
    frozen_until, noise = np.empty(n, np.int64), np.empty(n, np.float64)
    field = np.empty(n, np.float64)  # x(item : S) - x(item : T)
    first = below(advance(seed), n)
    for start in range(starts):
        center, size = (first + start) % n, 1
        near[0] = center
        for item in range(n):
            if MIN_VIOLATION < x[center, item] < 1 - MIN_VIOLATION:
                near[size] = item
                size += 1
        if size < 4:
            continue
        seed = advance(seed)
        leaf = 1 + below(seed, size - 1)
        for item in range(n):  # the other members of S are next to the leaves
            if x[center, item] <= MIN_VIOLATION < x[near[leaf], item] and item != center:
                near[size] = item
                size += 1
        for at in range(size):
            seed = advance(seed)
            sign[at], frozen_until[at], noise[at] = 0, 0, NOISE * fraction(seed)
            field[at] = x[center, near[at]] - x[near[leaf], near[at]]
        sign[0], sign[leaf], frozen_until[0], frozen_until[leaf] = 1, -1, MOVES, MOVES
        score, best = x[center, near[leaf]] - 1, MIN_VIOLATION
        for move in range(MOVES):
            chosen, appeal = -1, -np.inf
            for at in range(size):
                if frozen_until[at] <= move:
                    gain = _gain(sign[at], field[at]) + (noise[at] if sign[at] == 0 else 0.0)
                    if gain > appeal:
                        chosen, appeal = at, gain
            if chosen < 0:
                break
            score += _gain(sign[chosen], field[chosen])
            change = -sign[chosen] if sign[chosen] else (1 if field[chosen] < -0.5 else -1)
            sign[chosen] += change
            frozen_until[chosen] = move + TENURE
            for at in range(size):
                field[at] += change * x[near[chosen], near[at]]
            if score > best + 1e-9:
                best = score
                for at in range(size):
                    found[count, near[at]] = sign[at]
        count += best > MIN_VIOLATION
    return found[:count]


@vector_kernel
def _gain(sign: int, field: float) -> float:
    """What the violation, less the items' price, gains if this item enters or leaves."""
    if sign == 0:
        return max(field, -field - 1) - ITEM_PRICE
    return (field + 1 if sign > 0 else -field) + ITEM_PRICE


# --------------------------------------------------------------------------------------------------
# Odd wheels: `x(hub : rim) - x(along the rim) <= (q - 1) / 2`, for a cycle of odd length q.
#
# The left side counts the arcs of the rim that lie in the hub's cluster, and at most (q - 1) / 2
# arcs fit with a gap after each.

MIN_WHEEL_VIOLATION = 0.02
RIM_PRICE = 1e-3  # prefers short rims
MAX_RIM = 15
WHEELS_PER_HUB = 3
MAX_WHEEL_LOOKS = 50_000_000


def odd_wheels() -> Family:
    return Family("odd wheel", _separate, RowForm.WHEEL)


@kernel
def _separate(x: Floats) -> Rows:
    """Give the rim edge jk the length `(1 - x[hub, j] - x[hub, k]) / 2 + x[j, k]`.

    A wheel is violated when its rim is shorter than 1/2. Dijkstra's algorithm finds the
    shortest odd cycle through an item, on states (item, parity).
    """
    n = len(x)
    most = WHEELS_PER_HUB * n
    start, limit = np.zeros(most + 1, np.int64), np.empty(most, np.float64)
    edge = np.empty(2 * MAX_RIM * most, np.int64)
    coefficient = np.empty(2 * MAX_RIM * most, np.float64)
    near, previous = np.empty(n, np.int64), np.empty(2 * n, np.int64)
    distance, settled = np.empty(2 * n, np.float64), np.empty(2 * n, np.bool_)
    on_rim = np.zeros(n, np.int64)
    count = looks = stamp = 0
    for hub in range(n):
        size, enough = 0, count + WHEELS_PER_HUB
        for item in range(n):
            if MIN_WHEEL_VIOLATION < x[hub, item] < 1 - MIN_WHEEL_VIOLATION:
                near[size] = item
                size += 1
        for source in range(size - 2):
            if count == enough or looks > MAX_WHEEL_LOOKS:
                break
            for state in range(2 * source, 2 * size):
                distance[state], settled[state] = 0.5 - MIN_WHEEL_VIOLATION, False
            state, goal = 2 * source, 2 * source + 1
            distance[state] = 0.0
            while state >= 0 and state != goal:
                settled[state], j = True, near[state // 2]
                closest, least = -1, 0.5 - MIN_WHEEL_VIOLATION
                for other in range(2 * source, 2 * size):
                    k = near[other // 2]
                    if (other + state) % 2 == 1 and k != j:
                        length = max(0.0, (1 - x[hub, j] - x[hub, k]) / 2 + x[j, k]) + RIM_PRICE
                        if distance[state] + length < distance[other]:
                            distance[other], previous[other] = distance[state] + length, state
                    if not settled[other] and distance[other] < least:
                        closest, least = other, distance[other]
                state = closest
                looks += size
            entry, stamp = start[count], stamp + 1
            while state > 2 * source and entry < start[count] + 2 * MAX_RIM:
                j, k = near[state // 2], near[previous[state] // 2]
                if on_rim[j] == stamp:  # a walk, but no cycle
                    break
                on_rim[j] = stamp
                edge[entry], coefficient[entry] = min(hub, j) * n + max(hub, j), 1.0
                edge[entry + 1], coefficient[entry + 1] = min(j, k) * n + max(j, k), -1.0
                entry, state = entry + 2, previous[state]
            if state == 2 * source:
                limit[count], start[count + 1] = (entry - start[count]) // 4, entry
                count += 1
    entries = start[count]
    return Rows(start[: count + 1], edge[:entries], coefficient[:entries], limit[:count])


# --------------------------------------------------------------------------------------------------
# Pigeon inequalities: with at most k clusters, some pairs of any k + 1 items are together.
#
# The items of W have the fewest pairs together when they are spread evenly over the k clusters.

STARTS_PER_ITEM = 10
MAX_WORK = 20_000_000
MAX_ENTRIES = 500_000


def pigeons(rng: np.random.Generator, max_clusters: int) -> Family:
    def separate(x: Floats) -> Rows:
        n, k = len(x), max_clusters
        starts = 1 + min(STARTS_PER_ITEM * n, MAX_WORK // (n * 2 * k), MAX_ENTRIES // (2 * k * k))
        return signed_rows(*_scattered_sets(x, k, starts, new_seed(rng)))

    return Family("pigeon", separate)


@kernel
def _scattered_sets(x: Floats, k: int, starts: int, seed: int) -> tuple[Ints, Floats]:
    """Grow W by the item least tied to it, until it is violated. Exact on a partition."""
    n = len(x)
    signs, limits = np.zeros((starts, n), np.int64), np.empty(starts, np.float64)
    tie = np.empty(n, np.float64)
    count = 0
    for start in range(starts):
        for item in range(n):
            tie[item], signs[count, item] = 0.0, 0
        inside, needed = 0.0, 0
        for size in range(min(n, 2 * k + 1)):
            seed = advance(seed)
            first = below(seed, n)
            chosen = first
            if size > 1 or start == 0 or signs[count, chosen]:
                for turn in range(n):
                    item = first + turn - (n if first + turn >= n else 0)
                    if tie[item] < tie[chosen]:
                        chosen = item
            inside += tie[chosen]
            needed += size // k  # the next item joins the smallest of k even clusters
            signs[count, chosen], tie[chosen] = 1, np.inf
            for item in range(n):
                tie[item] += x[chosen, item]
            if inside < needed - 10 * VIOLATION:
                limits[count] = -needed
                count += 1
                break
    return signs[:count], limits[:count]


# --------------------------------------------------------------------------------------------------
# Forests: with at least k clusters, at most n - k edges of a spanning tree are inside them.
#
# Each such edge joins two parts of a cluster, and so takes one from the n singletons.


def forests(min_clusters: int) -> Family:
    def separate(x: Floats) -> Rows:
        from scipy.sparse.csgraph import minimum_spanning_tree

        n = len(x)
        first, second = minimum_spanning_tree(2 - x).nonzero()
        if x[first, second].sum() <= n - min_clusters + VIOLATION:
            return no_rows()
        edges = edge_numbers(first.astype(np.int64), second.astype(np.int64), n)
        return uniform_rows(edges[None], np.ones(1), np.array([n - min_clusters]))

    return Family("forest", separate, RowForm.FOREST)


# --------------------------------------------------------------------------------------------------
# The user's own separators. Their cuts are trusted, unless one cuts off a partition we hold.

NAME = "user"
TOLERANCE = 1e-6  # in a row whose largest coefficient is about 1
ORDINARY = 16  # a row whose largest coefficient is further from 1 is scaled
FORM = "a list of inequalities, each ({(i, j): coefficient}, limit)"

Separator = Callable[[Floats], Any]


class Separators:
    """The functions, and every cut that they gave. The `runs` are on the user's own items."""

    def __init__(self, functions: Sequence[Separator], *runs: Run) -> None:
        self.functions, self.runs, self.n = functions, runs, runs[0].problem.n
        self.family = Family(NAME, self._separate, RowForm.OTHER)
        self._given: list[tuple[str, Rows]] = []

    def require_valid(self) -> None:
        """Against the partitions that the runs hold by now."""
        for (name, rows), run in product(self._given, self.runs):
            _require_valid(name, rows, run.labels)

    def _separate(self, x: Floats) -> Rows:
        cuts = no_rows()
        for function in self.functions:
            name = getattr(function, "__name__", type(function).__name__)
            if rows := _rows(name, function(x.copy()), self.n):
                for run in self.runs:
                    _require_valid(name, rows, run.labels)
                self._given.append((name, rows))
                cuts = cuts.joined(rows.select(rows.left_sides(x) > rows.limit + TOLERANCE))
        return cuts


def _require_valid(name: str, rows: Rows, labels: Ints | None) -> None:
    if labels is None:
        return
    broken = rows.left_sides(1.0 * (labels[:, None] == labels)) > rows.limit + TOLERANCE / 1000
    for terms, limit in rows.select(broken).written(len(labels)):
        left = " ".join(f"{coefficient:+g} x[{i}, {j}]" for coefficient, i, j in terms)
        raise InputError(
            f"the separator {name} gave {left} <= {limit:g}, which is not valid: it cuts off the "
            f"partition with the labels {labels.tolist()}"
        )


def _rows(name: str, inequalities: Any, n: int) -> Rows:
    if inequalities is not None and not hasattr(inequalities, "__iter__"):
        raise InputError(f"the separator {name} must return {FORM}")
    scaled = []
    for inequality in () if inequalities is None else inequalities:
        terms, limit = _inequality(name, inequality, n)
        largest = max(map(abs, terms.values()))
        scale = 1.0 if 1 / ORDINARY <= largest <= ORDINARY else 0.5 ** math.frexp(largest)[1]
        scaled.append(({pair: each * scale for pair, each in terms.items()}, limit * scale))
    return rows_of(scaled, n)


def _inequality(name: str, given: Any, n: int) -> tuple[dict[tuple[int, int], float], float]:
    """Check one of the user's inequalities, and add up its terms on (i, j) and (j, i)."""

    def is_number(value: Any) -> bool:
        return isinstance(value, Real) and (value == 0 or 1e-100 < abs(float(value)) < 1e100)

    def is_pair(pair: Any) -> bool:
        items = pair if isinstance(pair, tuple) and len(pair) == 2 else ()
        return len({i for i in items if isinstance(i, Integral) and 0 <= int(i) < n}) == 2

    is_formed = isinstance(given, tuple | list) and len(given) == 2
    if not (is_formed and isinstance(given[0], Mapping)):
        raise InputError(f"the separator {name} must return {FORM}")
    terms: dict[tuple[int, int], float] = {}
    for pair, coefficient in given[0].items():
        if not is_pair(pair):
            raise InputError(
                f"the separator {name} gave the pair {pair!r}: a pair is two different indices, "
                f"from 0 to {n - 1}"
            )
        if not is_number(coefficient):
            raise InputError(f"the separator {name} gave the coefficient {coefficient!r}")
        edge = int(min(pair)), int(max(pair))
        terms[edge] = terms.get(edge, 0.0) + float(coefficient)
    if not is_number(given[1]):
        raise InputError(f"the separator {name} gave the limit {given[1]!r}")
    if not any(terms.values()):
        raise InputError(f"the separator {name} gave an inequality with no terms")
    return {edge: value for edge, value in terms.items() if value}, float(given[1])
