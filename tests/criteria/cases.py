"""Small random problems, and a brute force that shares no code with the solvers."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.criteria.table import CRITERIA
from cpp_solver.model.problem import Problem, Rules, renumbered
from cpp_solver.model.run import Run


class StopsAt(Budget):
    """Ends at the given poll."""

    def __init__(self, polls: float) -> None:
        super().__init__(math.inf)
        self.polls = polls

    def remains(self) -> bool:
        self.polls -= 1
        return self.polls >= 0


def new_run(problem: Problem, polls: float = math.inf) -> Run:
    return Run(problem, StopsAt(polls), np.random.default_rng(0))


def squared_distances(points):
    return ((points[:, None] - points[None]) ** 2).sum(axis=2)


def problem_of(weights, criterion: str, k: int, **fields) -> Problem:
    n = len(weights)
    defaults = {
        "size": np.ones(n, np.int64),
        "apart": np.zeros((n, n), np.bool_),
        "group_of": np.arange(n),
        "rules": Rules(1, n, k, k),
        "integral": criterion != "k-means" and bool((weights == np.rint(weights)).all()),
    }
    return Problem(weights, criterion=CRITERIA[criterion], **(defaults | fields))


def random_weights(rng, n: int):
    """Planar, with duplicate points, with many ties and zeros, or not metric at all."""
    kind = rng.integers(5)
    if kind == 0:
        return np.sqrt(squared_distances(rng.random((n, 2))))
    if kind == 1:
        return np.sqrt(squared_distances(rng.integers(3, size=(n, 2)).astype(float)))
    if kind == 2:
        upper = rng.random((n, n)) * 10.0 ** rng.integers(-9, 10)
    else:
        upper = rng.integers(4 if kind == 3 else 100, size=(n, n)).astype(float)
    return np.triu(upper, 1) + np.triu(upper, 1).T


def random_links(rng, n: int):
    """`group_of` and `apart`, which may contradict each other."""
    group_of, apart = np.arange(n), np.zeros((n, n), np.bool_)
    for _ in range(rng.integers(3)):
        group_of[group_of == group_of[rng.integers(n)]] = group_of[rng.integers(n)]
    for _ in range(rng.integers(n)):
        i, j = rng.choice(n, 2, replace=False)
        apart[i, j] = apart[j, i] = True
    return renumbered(group_of), apart


def random_problem(seed: int, criterion: str, worst: bool, constrained: bool) -> Problem:
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 8))
    fewest = int(rng.integers(2 if criterion == "split" else 1, max(n // 2, 2) + 1))
    most = int(rng.choice([fewest, fewest, min(fewest + 1, n), n]))
    fields = {"worst": worst, "rules": Rules(1, n, fewest, most)}
    if constrained:
        fields["group_of"], fields["apart"] = random_links(rng, n)
        fields["offset"] = float(rng.choice([0, 0, 3]))
        if rng.random() < 0.5:
            fields["rules"] = Rules(int(rng.integers(1, 3)), max(n - 2, 2), fewest, most)
    weights = random_weights(rng, n)
    if weights.max() < 1e-3:  # an offset would drown them
        fields["offset"] = 0.0
    return problem_of(weights, criterion, fewest, **fields)


def partitions(items: tuple[int, ...]) -> Iterator[list[tuple[int, ...]]]:
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [items[:1], *rest]
        for index, cluster in enumerate(rest):
            yield [*rest[:index], items[:1] + cluster, *rest[index + 1 :]]


def optimum(problem: Problem) -> float:
    """Infinity if no partition obeys the rules."""
    d, rules, items = problem.weights.tolist(), problem.rules, tuple(range(problem.n))

    @cache
    def cost(cluster: tuple[int, ...]) -> float:
        outside = [j for j in items if j not in cluster]
        if (
            not rules.min_size <= len(cluster) <= rules.max_size
            or any(problem.apart[i, j] for i in cluster for j in cluster)
            or any(problem.group_of[i] == problem.group_of[j] for i in cluster for j in outside)
        ):
            return math.inf
        rows = [[d[i][j] for j in cluster] for i in cluster]
        return {
            "p-median": min(map(sum, rows)),
            "radius": min(map(max, rows)),
            "diameter": max(map(max, rows)),
            "k-means": sum(map(sum, rows)) / (2 * len(cluster)),
            "split": -min((d[i][j] for i in cluster for j in outside), default=0.0),
        }[problem.criterion.name]

    aggregate = max if problem.worst else sum
    values = (
        aggregate(map(cost, partition))
        for partition in partitions(items)
        if rules.min_clusters <= len(partition) <= rules.max_clusters
    )
    return problem.offset + min(values, default=math.inf)
