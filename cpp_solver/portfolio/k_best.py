"""The several best partitions (Lawler, 1972).

Once the best is taken, the others fall into alternatives by the first of its together and apart
decisions that they break. The next best is the best of those, and its alternative splits in turn.
Each is an ordinary problem with links, so any method serves, and need keep only one optimum.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.core.effort import MAIN_SHARE
from cpp_solver.core.errors import Infeasible
from cpp_solver.core.workers import worker_pool
from cpp_solver.model.building import build
from cpp_solver.model.groups import connected
from cpp_solver.model.pool import Pool
from cpp_solver.model.problem import Problem
from cpp_solver.model.reporting import ProgressReporter, make_result, start_from_initial
from cpp_solver.model.request import Request
from cpp_solver.model.result import Result, Status
from cpp_solver.model.run import Journal, Run
from cpp_solver.portfolio.infeasibility import infeasible_result
from cpp_solver.portfolio.methods import Method, NotServed
from cpp_solver.tree.disjunction import Alternative, settle
from cpp_solver.tree.pairs import PairDecisions, subproblem_of
from cpp_solver.tree.search import Node

NEIGHBOURS = 100  # moves, and as many swaps, tried around each partition that is taken
MAX_ALTERNATIVES = 30_000  # of one split; the others keep their parent's bound
OVERTIME_SECONDS = 0.2  # for listing partitions that are in hand when the search ends
MAY_BE_MORE = "No further partition was found, but there may be one"


def best_results(request: Request, count: int, method: Method) -> list[Result]:
    """Best first. Each one's bound holds for all the partitions that do not come before it."""
    budget = Budget(request.options.search_seconds)
    try:
        problem, unit = build(request)
    except Infeasible as reason:
        return [infeasible_result(request, budget, str(reason))]
    method.require_served(problem)
    if method.objection(replace(problem, apart=~np.eye(problem.n, dtype=np.bool_))):
        raise NotServed(f"the method {method.name} finds one partition only")
    options, results, ranking = request.options, list[Result](), Ranking(problem, count)
    first = Run(problem, Context(budget), np.random.default_rng(options.seed))
    workers = worker_pool(options.workers, options.scheduler, first.journal.notes)
    with budget.catching_interrupts(), workers as first.context.workers:
        results += _one_by_one(request, unit, first, ranking, method)
    if not results:
        return [make_result(request, first, ProgressReporter(request, unit))]
    if results[0].status is Status.INFEASIBLE:
        return [infeasible_result(request, budget)]
    # A later search may beat one that was cut short. Every bound holds in the new order too.
    *better, last = sorted(results, key=lambda result: result.objective or 0, reverse=unit < 0)
    last = replace(last, interrupted=budget.interrupted)
    if len(results) < count and last.labels is not None and not ranking.is_exhausted:
        last = replace(last, message=f"{last.message}. {MAY_BE_MORE}")
    return [*better, last]


def _one_by_one(
    request: Request, unit: float, run: Run, ranking: "Ranking", method: Method
) -> Iterator[Result]:
    """Yield the results in turn. Once a proof has failed, the time left is shared out evenly."""
    count, budget, share = ranking.pool.capacity, run.budget, MAIN_SHARE
    run.on_change = reporter = ProgressReporter(request, unit)
    start_from_initial(request, run)
    overtime = None
    for left in range(count, 0, -1):
        with budget.share(max(1 / left, share)):
            ranking.find_next(run, method)
        if run.labels is not None or left == count:
            yield make_result(request, run, reporter)
        share, budget.satisfied = share * run.finished, False
        if not budget.remains():
            overtime = overtime or Budget(OVERTIME_SECONDS)
        if run.labels is None or left == 1 or (overtime and not overtime.remains()):
            return
        ranking.take(run.labels)
        context = replace(run.context, counts=Counter())
        run = Run(run.problem, context, run.rng, Journal(notes=run.journal.notes))
        run.on_change = reporter = ProgressReporter(request, unit)


class Ranking:
    """The partitions that are not yet taken, as alternatives."""

    def __init__(self, problem: Problem, count: int) -> None:
        self.problem, self.pool = problem, Pool(problem, count)
        self.taken: set[bytes] = set()
        self.is_exhausted = False
        self.alternatives = [Alternative(lambda: problem)]
        self._splits: list[tuple[Split, list[Alternative]]] = []

    def find_next(self, run: Run, method: Method) -> None:
        for known in self.pool.best:
            if known.labels.tobytes() not in self.taken:
                run.offer(known.labels)
        settle(run, self.alternatives, method.run, self.pool if self.taken else None)
        self.is_exhausted = run.finished and run.labels is None

    def take(self, labels: Ints) -> None:
        self.taken.add(labels.tobytes())
        for near in (labels, *_neighbours(self.problem, labels)):
            self.pool.offer(near)
        parent, decisions = self.alternatives[0], PairDecisions()
        for split, children in self._splits:  # a later one that holds it is an inner one
            if (step := split.first_broken(labels)) is not None:
                if step >= len(children):
                    return  # it is among those that are never searched
                parent, decisions = children[step], split.breaking(step)
        split = _all_but(self.problem, labels, decisions)
        children = [
            Alternative(partial(_linked, self.problem, split, step), parent.lower)
            for step in range(min(len(split.pairs), MAX_ALTERNATIVES))
        ]
        self._splits.append((split, children))
        self.alternatives.remove(parent)
        self.alternatives += children
        if len(children) < len(split.pairs):
            self.alternatives.append(Alternative(parent.problem, parent.lower, spent=True))


class Split(NamedTuple):
    """Further decisions, which leave one partition. Any other breaks one of them first."""

    given: PairDecisions
    pairs: Ints
    joined: int  # so many of the first pairs are together, and the others apart

    def first_broken(self, labels: Ints) -> int | None:
        """None if the partition breaks none, or one of those that were given."""
        is_together = labels[self.pairs[:, 0]] == labels[self.pairs[:, 1]]
        broken = np.flatnonzero(is_together != (np.arange(len(self.pairs)) < self.joined))
        return int(broken[0]) if len(broken) and _obeys(labels, self.given) else None

    def breaking(self, step: int) -> PairDecisions:
        *kept, pair = map(tuple, self.pairs[: step + 1].tolist())
        together = (*self.given.together, *kept[: self.joined])
        apart = (*self.given.apart, *kept[self.joined :])
        if step < self.joined:
            return PairDecisions(together, (*apart, pair))
        return PairDecisions((*together, pair), apart)


def _obeys(labels: Ints, decisions: PairDecisions) -> bool:
    joined = all(labels[a] == labels[b] for a, b in decisions.together)
    return joined and all(labels[a] != labels[b] for a, b in decisions.apart)


def _all_but(problem: Problem, labels: Ints, decisions: PairDecisions) -> Split:
    """Each group joins its cluster's first item, and then the clusters are parted."""
    subproblem = subproblem_of(problem, Node(decisions))
    assert subproblem is not None
    leaders, firsts = (np.unique(of, return_index=True)[1] for of in (labels, subproblem.group_of))
    followers = np.setdiff1d(firsts, leaders)
    followers = followers[np.argsort(labels[followers], kind="stable")]
    size, rules = np.bincount(labels, problem.rules.size), problem.rules
    may_join = (size[:, None] <= rules.max_size - size) & (len(size) > rules.min_clusters)
    may_join[tuple(labels[firsts][np.array(subproblem.groups.apart.nonzero())])] = False
    together = np.column_stack((leaders[labels[followers]], followers))
    apart = leaders[np.argwhere(np.triu(may_join, 1))]
    return Split(decisions, np.concatenate((together, apart)), len(together))


def _linked(problem: Problem, split: Split, step: int) -> Problem:
    decisions = split.breaking(step)
    together, parted = (np.array(pairs, np.int64).reshape(-1, 2).T.copy() for pairs in decisions)
    group_of = connected(problem.n_groups, *problem.group_of[together])[problem.group_of]
    apart = problem.apart.copy()
    apart[tuple(parted)] = apart[tuple(parted[::-1])] = True
    return replace(problem, group_of=group_of, apart=apart)


def _neighbours(problem: Problem, labels: Ints) -> Iterator[Ints]:
    """The moves and the swaps that add the least weight inside clusters."""
    items, weights = np.arange(problem.n), problem.weights
    weight_to = np.array([np.bincount(labels, row, labels.max() + 2) for row in weights])
    move = weight_to - weight_to[items, labels, None]
    move[items, labels] = np.inf
    for item, label in _least_cells(move):
        yield np.where(items == item, label, labels)
    swap = move[:, labels] - weights
    for a, b in _least_cells(np.where(items[:, None] < items, swap + swap.T, np.inf)):
        yield np.where(items == a, labels[b], np.where(items == b, labels[a], labels))


def _least_cells(change: Floats) -> Iterator[tuple[int, int]]:
    cells = change.ravel()
    least = cells.argpartition(min(NEIGHBOURS, len(cells) - 1))[: NEIGHBOURS + 1]
    return (divmod(cell, change.shape[1]) for cell in least[cells[least] < np.inf].tolist())
