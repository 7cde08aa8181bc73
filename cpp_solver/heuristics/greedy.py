"""The seminar's farthest-pair greedy."""

import numpy as np

from cpp_solver.core.arrays import Flags, Floats
from cpp_solver.model.run import Run
from cpp_solver.model.trace import Greedy


def farthest_pair_greedy(run: Run) -> None:
    """The two farthest free items each take their s - 1 nearest. Ties go to the lowest index."""
    problem, began = run.problem, run.budget.elapsed()
    weights, s = problem.weights, problem.rules.min_size
    free = np.ones(problem.n, np.bool_)
    reach = weights.max(axis=1)
    pairs = []
    while free.sum() >= 2 * s:
        if not run.budget.remains():
            return
        u, v = _farthest_pair(weights, free, reach)
        free[u] = free[v] = False
        pairs.append((_gather(weights, free, u, s), _gather(weights, free, v, s)))
    rest = np.flatnonzero(free).tolist() if free.sum() >= s else []
    labels = np.full(problem.n, -1)
    for label, members in enumerate([cluster for pair in pairs for cluster in pair] + [rest]):
        labels[members] = label
    placed, joins = np.flatnonzero(labels >= 0), []
    for item in np.flatnonzero(labels < 0).tolist():
        full = np.bincount(labels[labels >= 0])[labels[placed]] >= problem.rules.max_size
        nearest = int(placed[np.where(full, np.inf, weights[item, placed]).argmin()])
        labels[item] = labels[nearest]
        joins.append((item, nearest))
    if problem.allows(labels):
        run.offer(labels)
        seconds = run.budget.elapsed() - began
        run.journal.trace.append(Greedy(pairs, rest, joins, labels, problem.value(labels), seconds))


def _farthest_pair(weights: Floats, free: Flags, reach: Floats) -> tuple[int, int]:
    """`reach[i]` is at least the distance to i's farthest free item, and is refreshed lazily."""
    while True:
        u = int(np.where(free, reach, -np.inf).argmax())
        row = np.where(free, weights[u], -np.inf)
        row[u] = -np.inf
        v = int(row.argmax())
        if row[v] == reach[u]:
            return u, v
        reach[u] = row[v]


def _gather(weights: Floats, free: Flags, leader: int, s: int) -> list[int]:
    candidates = np.flatnonzero(free)
    nearest = candidates[np.argsort(weights[leader, candidates], kind="stable")[: s - 1]]
    free[nearest] = False
    return [leader, *nearest.tolist()]
