"""Clique partitioning by cutting planes, as in S. Canale's seminar (Sapienza, 2013-14).

Split items into clusters of at least s, so that the distances inside clusters add up to the least.
The variable x[i, j] is 1 when i and j share a cluster. An LP gives a lower bound, and violated
inequalities (cuts) raise it. If that is not enough, branch-and-bound finishes the proof. A greedy
partition gives an upper bound.

This file stands alone. Copy it anywhere, and run it on the seminar's example:

    pip install networkx numpy "pulp[cbc]"
    python seminar.py

It is also the code behind cpp-solver's `seminar`, `explain` and `method="cutting-plane"`, which
add a time limit, scaling and a trace from outside. Items are numbered from 0.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import networkx as nx
import numpy as np
import pulp

Matrix = np.ndarray  # symmetric, with zeros on the diagonal
Edge = tuple[int, int]  # the lower number first
Cluster = list[int]

ZERO = 1e-6  # CBC's rounding errors are smaller
VIOLATION = 1e-3  # a cut that is violated by less moves no bound
TRIANGLES_PER_ROUND = 3000
# PuLP 3 brings its own CBC. PuLP 4 finds the one that "pulp[cbc]" installs.
CBC = pulp.PULP_CBC_CMD.pulp_cbc_path if hasattr(pulp, "PULP_CBC_CMD") else None


# 1. The graph


def build_graph(distances: Matrix) -> nx.Graph:
    """Return the complete graph on the items, with each pair's distance as its edge's weight."""
    graph = nx.empty_graph(len(distances))
    for i, j in combinations(graph, 2):
        graph.add_edge(i, j, weight=float(distances[i, j]))
    return graph


def edge(i: int, j: int) -> Edge:
    return (i, j) if i < j else (j, i)


# 2. The model, and its size rows


class Row(NamedTuple):
    """The inequality: sum of terms[e] * x[e] <= limit."""

    terms: dict[Edge, float]
    limit: float


class Model:
    """The LP: minimise the total weight of the chosen edges, with each x between 0 and 1."""

    def __init__(self, graph: nx.Graph) -> None:
        self.n = len(graph)
        self.problem = pulp.LpProblem("clique_partitioning", pulp.LpMinimize)
        self.x = {
            (i, j): self.problem.add_variable(f"x_{i + 1}_{j + 1}", 0, 1) for i, j in graph.edges
        }
        self.problem += pulp.lpSum(w * self.x[i, j] for i, j, w in graph.edges(data="weight"))
        self.rows: list[Row] = []

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self.rows.append(row)
            left_side = pulp.lpSum(factor * self.x[e] for e, factor in row.terms.items())
            self.problem += left_side <= row.limit, f"row_{len(self.rows)}"

    def make_integer(self) -> None:
        for variable in self.x.values():
            variable.cat = pulp.LpInteger


def size_rows(sizes: Sequence[int], least: int, most: int) -> list[Row]:
    """Keep each cluster's size from `least` to `most`. In the seminar, every item has size 1.

    An item's mates make up the rest of its cluster: sum over j of x[i, j] >= least - 1.
    """
    lower, upper = [], []
    for i, size in enumerate(sizes):
        mates = {edge(i, j): other for j, other in enumerate(sizes) if j != i}
        if mates and size < least:
            lower.append(Row({e: -other for e, other in mates.items()}, size - least))
        if mates and most < sum(sizes):
            upper.append(Row({**mates}, most - size))
    return lower + upper


def balance_rows(sizes: Sequence[int], cluster_sizes: Sequence[int]) -> list[Row]:
    """Fix the number of pairs inside clusters, which sizes of t or t + 1 alone leave open."""
    pairs = (sum(size**2 for size in cluster_sizes) - sum(size**2 for size in sizes)) // 2
    terms = {(i, j): sizes[i] * sizes[j] for i, j in combinations(range(len(sizes)), 2)}
    return [Row({**terms}, pairs), Row({e: -factor for e, factor in terms.items()}, -pairs)]


def run_cbc(model: Model) -> Matrix | None:
    """Solve the model, and return its optimal point, or None if it has none."""
    outcome = model.problem.solve(pulp.COIN_CMD(path=CBC, msg=False, gapRel=0))
    if getattr(outcome, "status", outcome) != 1:  # optimal; PuLP 4 wraps the status in a record
        return None
    x = np.zeros((model.n, model.n))
    for (i, j), variable in model.x.items():
        x[i, j] = x[j, i] = variable.valueOrDefault()
    return x


# 3. Triangle inequalities


def two_partition(i: int, others: Sequence[int]) -> Row:
    """Return the row x(S:T) - x(within T) <= 1, for S = {i} and T = `others`.

    If t items of T share the cluster of i, the left side is at most t - t(t - 1)/2, so at most 1.
    With two items in T, it is a triangle: if i is with j and with k, then j is with k.
    """
    across = {edge(i, j): 1.0 for j in others}
    return Row(across | {edge(j, k): -1.0 for j, k in combinations(others, 2)}, 1)


def triangles_of(triples: Iterable[Sequence[int]]) -> list[Row]:
    """Return the three triangle rows of each triple. A 0/1 point that meets all is a partition."""
    turns = (turn for i, j, k in triples for turn in ((i, j, k), (j, i, k), (k, i, j)))
    return [two_partition(i, [j, k]) for i, j, k in turns]


def violated_triangles(x: Matrix) -> list[Row]:
    """Return the triangle rows that the point violates, or a sample if there are very many."""
    found = []
    for i, to_i in enumerate(x):
        left_sides = np.triu(to_i[:, None] + to_i - x, 1)  # x[i, j] + x[i, k] - x[j, k]
        found.append(np.insert(np.argwhere(left_sides > 1 + VIOLATION), 0, i, axis=1))
    triples = np.concatenate(found)
    if len(triples) > TRIANGLES_PER_ROUND:
        triples = np.random.default_rng(0).choice(triples, TRIANGLES_PER_ROUND, replace=False)
    return [two_partition(i, [j, k]) for i, j, k in triples.tolist()]


# 4. The heuristic for 2-partition inequalities


class Star(NamedTuple):
    """The heuristic's attempt at one item."""

    center: int  # S holds this item alone
    candidates: list[int]  # W: the items whose x with the centre is fractional
    leaves: list[int]  # T
    weight: float  # x(S:T)

    @property
    def violated(self) -> bool:
        return len(self.leaves) > 1 and self.weight > 1 + VIOLATION


def grow_stars(x: Matrix) -> Iterator[Star]:
    """At each item, let T take each candidate in turn whose x with all of T is 0. It is O(n³)."""
    for center, to_center in enumerate(x):
        candidates = np.flatnonzero((to_center > ZERO) & (to_center < 1 - ZERO)).tolist()
        leaves: list[int] = []
        for j in candidates:
            if (x[j, leaves] <= ZERO).all():
                leaves.append(j)
        yield Star(center, candidates, leaves, float(to_center[leaves].sum()))


def violated_two_partitions(x: Matrix) -> list[Row]:
    """Return the 2-partition rows that the heuristic finds. It may miss some."""
    return [two_partition(star.center, star.leaves) for star in grow_stars(x) if star.violated]


# 5. The cutting-plane loop

Solver = Callable[[Model], Matrix | None]
Separator = Callable[[Matrix], list[Row]]
TRIANGLES = {"triangle": violated_triangles}
TWO_PARTITIONS = {"2-partition": violated_two_partitions}


class Round(NamedTuple):
    """One solve, and the cuts that the model got after it."""

    x: Matrix
    family: str
    cuts: list[Row]


def cutting_planes(
    model: Model, separators: Mapping[str, Separator], solver: Solver
) -> Iterator[Round]:
    """Solve, add the cuts of the first separator that finds any, and repeat until none does.

    Every partition meets the rows, so the value of each point is a lower bound.
    """
    while (x := solver(model)) is not None:
        for family, separate in separators.items():
            if cuts := separate(x):
                model.add(cuts)
                yield Round(x, family, cuts)
                break
        else:
            yield Round(x, "", [])
            return


def is_integral(x: Matrix) -> bool:
    return bool(np.abs(x - x.round()).max() < ZERO)


# 6. Branch-and-bound


def branch_and_bound(model: Model, solver: Solver) -> Iterator[Round]:
    """Let CBC find the best 0/1 point on the rows so far.

    That point is a partition only if it meets every triangle, so the loop goes on around CBC.
    """
    model.make_integer()
    yield from cutting_planes(model, TRIANGLES, solver)


def clusters_of(x: Matrix) -> list[Cluster]:
    return sorted(map(sorted, nx.connected_components(nx.from_numpy_array(x > 0.5))))


# 7. The farthest-pair greedy


def farthest_pairs(distances: Matrix, s: int) -> Iterator[tuple[Cluster, Cluster]]:
    """While 2s items are free, let the two farthest, u and v, each take their s - 1 nearest."""
    free = np.ones(len(distances), bool)
    farthest = distances.max(axis=1)  # from each item to a free one; too high, once that is taken

    def cluster_around(leader: int) -> Cluster:
        others = np.flatnonzero(free)
        nearest = others[np.argsort(distances[leader, others], kind="stable")[: s - 1]]
        free[nearest] = False
        return [leader, *nearest.tolist()]

    while free.sum() >= 2 * s:
        u = int(np.where(free, farthest, -np.inf).argmax())
        from_u = np.where(free, distances[u], -np.inf)
        from_u[u] = -np.inf
        v = int(from_u.argmax())
        if from_u[v] < farthest[u]:  # it was too high, so another item may now lead
            farthest[u] = from_u[v]
        else:
            free[[u, v]] = False  # first, so that u cannot take v
            yield cluster_around(u), cluster_around(v)


class Greedy(NamedTuple):
    labels: np.ndarray  # each item's cluster
    rest: Cluster  # the items that the pairs left, if they are enough for a cluster
    joins: list[tuple[int, int]]  # otherwise each of them, with the placed item that it joined


def place_the_rest(
    distances: Matrix, pairs: Iterable[tuple[Cluster, Cluster]], s: int, most: int
) -> Greedy:
    """Let s or more free items form a cluster. If fewer, each joins its nearest that has room."""
    labels = np.full(len(distances), -1)
    for label, cluster in enumerate(cluster for pair in pairs for cluster in pair):
        labels[cluster] = label
    free, placed = np.flatnonzero(labels < 0).tolist(), np.flatnonzero(labels >= 0)
    if len(free) >= s:
        labels[free] = labels.max() + 1
        return Greedy(labels, free, [])
    joins = []
    for item in free:
        is_full = np.bincount(labels[labels >= 0])[labels[placed]] >= most
        nearest = int(placed[np.where(is_full, np.inf, distances[item, placed]).argmin()])
        labels[item] = labels[nearest]
        joins.append((item, nearest))
    return Greedy(labels, [], joins)


# 8. The whole method, on the seminar's example

EXAMPLE = np.array([
    [0.0, 20.0, 20.0, 10.0, 10.0, 0.5],
    [20.0, 0.0, 10.0, 10.0, 0.5, 0.5],
    [20.0, 10.0, 0.0, 10.0, 0.3, 0.2],
    [10.0, 10.0, 10.0, 0.0, 0.5, 10.0],
    [10.0, 0.5, 0.3, 0.5, 0.0, 10.0],
    [0.5, 0.5, 0.2, 10.0, 10.0, 0.0],
])  # fmt: skip
FIRST_TRIPLES = [(0, 1, 2), (0, 1, 3), (0, 1, 4), (0, 1, 5), (0, 2, 3), (0, 2, 4), (0, 2, 5)]


def solve(distances: Matrix, s: int, first_triples: Iterable[Sequence[int]] = ()) -> list[Cluster]:
    """Print each step, and return the best partition into clusters of at least s items."""
    n = len(distances)
    if n < s:
        raise ValueError(f"{n} items are too few for a cluster of {s}")
    model = Model(build_graph(distances))
    model.add(size_rows([1] * n, s, n) + triangles_of(first_triples))

    def show(title: str, x: Matrix, family: str = "", cuts: Sequence[Row] = ()) -> None:
        found = f", with {len(cuts)} violated {family} rows" if cuts else ""
        print(f"{title}: {(distances * x).sum() / 2:.4g}{found}")

    for last in cutting_planes(model, TRIANGLES | TWO_PARTITIONS, run_cbc):
        show("LP", *last)
    if not is_integral(last.x):
        for last in branch_and_bound(model, run_cbc):
            show("Branch-and-bound", *last)
    labels = place_the_rest(distances, farthest_pairs(distances, s), s, n).labels
    show("Greedy", labels[:, None] == labels)
    return clusters_of(last.x)


if __name__ == "__main__":
    print("Optimal clusters:", solve(EXAMPLE, 2, FIRST_TRIPLES))
