"""Problems and runs made by hand, for testing a solver without the layers above it."""

import math

import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.criteria import criterion_named
from cpp_solver.model.problem import Problem, renumbered
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from tests import brute_force


class StopsAt(Budget):
    """Ends at the given poll."""

    def __init__(self, polls: float) -> None:
        super().__init__(math.inf)
        self.polls = polls

    def remains(self) -> bool:
        self.polls -= 1
        return self.polls >= 0


def new_run(problem: Problem, polls: float = math.inf) -> Run:
    return Run(problem, Context(StopsAt(polls)), np.random.default_rng(0))


def squared_distances(points):
    return ((points[:, None] - points[None]) ** 2).sum(axis=2)


def problem_of(weights, criterion: str, k: int, **fields) -> Problem:
    n = len(weights)
    defaults = {
        "apart": np.zeros((n, n), np.bool_),
        "group_of": np.arange(n),
        "rules": Rules.on_size(np.ones(n, np.int64), 1, n, k, k),
        "integral": criterion != "k-means" and bool((weights == np.rint(weights)).all()),
    }
    return Problem(weights, criterion=criterion_named(criterion), **(defaults | fields))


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
    size = np.ones(n, np.int64)
    fields = {"worst": worst, "rules": Rules.on_size(size, 1, n, fewest, most)}
    if constrained:
        fields["group_of"], fields["apart"] = random_links(rng, n)
        if rng.random() < 0.5:
            fields["rules"] = Rules.on_size(
                size, int(rng.integers(1, 3)), max(n - 2, 2), fewest, most
            )
    return problem_of(random_weights(rng, n), criterion, fewest, **fields)


def optimum(problem):
    """The brute force's least cost, for plain rules. Infinity if no partition obeys them."""
    rules, squares = problem.rules, problem.criterion.squares
    options = {
        "criterion": problem.criterion.name,
        "aggregate": "worst" if problem.worst else "sum",
        "item_weights": rules.size.tolist(),
        "min_size": rules.min_size,
        "max_size": rules.max_size,
        "must_link": np.argwhere(
            np.triu(problem.group_of[:, None] == problem.group_of, 1)
        ).tolist(),
        "cannot_link": np.argwhere(problem.apart).tolist(),
    }
    sign = -1 if problem.criterion.maximised or (squares and problem.least_weight < 0) else 1
    matrix = np.sqrt(np.abs(problem.weights)) if squares else problem.weights
    options["maximize"] = sign < 0
    values = (
        brute_force.optimum(matrix, options | {"n_clusters": k}) for k in rules.cluster_counts
    )
    return min((sign * float(value) for value in values if value is not None), default=math.inf)


def assert_brackets(run, best):
    slack = 1e-7 * abs(best) if math.isfinite(best) else 0
    assert run.lower <= best + slack
    assert run.upper >= best - slack
