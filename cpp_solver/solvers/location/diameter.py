"""The worst diameter and the sum of the diameters, each solved on a growing sample."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel
from cpp_solver.criteria.criterion import Partition
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.pool import Pool
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Journal, Run
from cpp_solver.model.subproblems import follow
from cpp_solver.model.support import CASES, CLUSTER_RULES, LINKS, NUMBER, SUM, WORST, Support
from cpp_solver.solvers.location.centers import (
    MAX_CELLS,
    TooLarge,
    bisect,
    first_centers,
    isolate_outliers,
    relax,
    serve,
)
from cpp_solver.solvers.location.coloring import ColoringQuestion, room_for_sizes
from cpp_solver.solvers.solver import Solver, own_solver, root_bound

# --------------------------------------------------------------------------------------------------
# Can k clusters all be narrower than a threshold? Ask it of a growing sample of the groups.

# The groups that join the sample when a colouring does not extend, beside one for each cluster.
JOINERS = 4


class Extension(NamedTuple):
    labels: Ints  # or -1
    reach: Floats  # by cluster and group: the largest span to a member
    best: Ints  # each group's cluster of least reach
    least: Floats  # that reach; for a placed group, the reach at which it was placed
    order: Ints  # in which the groups were placed


def linked_spans(problem: Problem) -> Floats:
    """The largest distance between two groups, or inside one. Infinity where they are apart."""
    if not (problem.has_apart or problem.has_groups):
        return problem.weights
    spans = np.zeros((problem.group_of.max() + 1,) * 2)
    _widen(problem.weights, problem.apart, problem.group_of, spans)
    return spans


class DiameterQuestion:
    """Groups that span more than the threshold need different colours, in any sample too."""

    def __init__(self, run: Run, spans: Floats, centers: Ints) -> None:
        self._run, self._spans, self._k = run, spans, len(centers)
        self._sample, self._colors = centers, np.arange(len(centers))

    def settles(self, threshold: float, effort: int) -> bool:
        run = self._run
        while run.goes_on():
            if max(len(self._sample) ** 2, self._k * len(self._spans)) > MAX_CELLS:
                # A wider threshold may do with fewer.
                self._sample, self._colors = self._sample[: self._k], self._colors[: self._k]
                raise TooLarge
            spans = self._spans[np.ix_(self._sample, self._sample)]
            coloring = ColoringQuestion(run, spans > threshold, self._k, effort)
            colors = coloring.find(self._colors)
            if coloring.impossible:  # the sample's own optimum is one of its spans
                run.raise_lower(
                    float(spans.min(initial=math.inf, where=spans > threshold)),
                    "colouring",
                    for_all=True,
                )
            if colors is None or (extension := self._extend(colors)) is None:
                return coloring.impossible
            if extension.least.max() < run.upper:
                run.offer(with_clusters(extension.labels, self._k)[run.problem.group_of])
            if run.upper <= threshold:
                return True
            self._grow_sample(extension, threshold)
        return False

    def _extend(self, colors: Ints) -> Extension | None:
        count = len(self._spans)
        extension = Extension(
            labels=np.full(count, -1),
            reach=np.zeros((self._k, count)),
            best=np.zeros(count, np.int64),
            least=np.zeros(count),
            order=np.resize(self._sample, count),
        )
        for first in range(0, count, steps := WORK_PER_POLL // (count * self._k) + 1):
            if not self._run.goes_on():
                return None
            _place(self._spans, colors, extension, first, min(first + steps, count))
        return extension

    def _grow_sample(self, extension: Extension, threshold: float) -> None:
        """Add the first groups that fitted nowhere. Later ones may only follow from those."""
        misfits = extension.order[extension.least[extension.order] > threshold]
        self._sample = np.concatenate([self._sample, misfits[: JOINERS + self._k]])
        self._colors = extension.labels[self._sample]


def settles_with_sizes(run: Run, spans: Floats, threshold: float, effort: int) -> bool:
    """The same question for a fixed number of clusters with size bounds. It is of all groups."""
    group_of, rules, hint = run.problem.group_of, run.problem.rules, np.zeros(len(spans), np.int64)
    if run.labels is not None:
        hint[group_of] = run.labels
    size, k = rules.merged(group_of).size, rules.max_clusters
    room = room_for_sizes(size, k, rules.min_size, rules.max_size)
    is_wide = spans > threshold
    coloring = ColoringQuestion(run, is_wide & ~np.eye(len(spans), dtype=np.bool_), k, effort, room)
    if (colors := coloring.find(hint)) is not None:
        return run.offer(colors[group_of])
    if coloring.impossible:
        run.raise_lower(
            float(spans.min(initial=math.inf, where=is_wide)), "colouring", for_all=True
        )
    return coloring.impossible


def with_clusters(labels: Ints, count: int) -> Ints:
    """Make singletons until there are `count` clusters, which widens none."""
    firsts = np.unique(labels, return_index=True)[1]
    spare = np.delete(np.arange(len(labels)), firsts)[: count - len(firsts)]
    labels = labels.copy()
    labels[spare] = count + np.arange(len(spare))
    return labels


@inner_kernel
def _widen(weights: Floats, apart: Flags, group_of: Ints, spans: Floats) -> None:
    for i, group in enumerate(group_of):
        for j, other in enumerate(group_of):
            spans[group, other] = max(spans[group, other], np.inf if apart[i, j] else weights[i, j])


@inner_kernel
def _place(spans: Floats, colors: Ints, extension: Extension, first: int, stop: int) -> None:
    """Place the sample by its colours, then the group that fits worst where it fits best."""
    labels, reach, best, least, order = extension
    for step in range(first, stop):
        if step >= len(colors):
            worst = -1.0
            for other in range(len(labels)):
                if least[other] > worst and labels[other] < 0:
                    order[step], worst = other, least[other]
        group = order[step]
        cluster = labels[group] = colors[step] if step < len(colors) else best[group]
        least[group] = reach[cluster, group]
        for other in range(len(labels)):
            if spans[group, other] > reach[cluster, other] and labels[other] < 0:
                reach[cluster, other] = spans[group, other]
                if best[other] == cluster:
                    for rival in range(len(reach)):
                        if reach[rival, other] < reach[best[other], other]:
                            best[other] = rival
                    least[other] = reach[best[other], other]


# --------------------------------------------------------------------------------------------------
# The worst diameter: bisect on it, and colour a growing sample of the items.

SIZED = "colouring with sizes"
MAX_SIZED_COLORS, MAX_SIZED_GROUPS = 10, 1000  # each step looks at every set of colours
SIZED_EFFORT = 4 * WORK_PER_POLL  # for one threshold; harder ones are left to branch-and-price


def serves(problem: Problem) -> bool:
    return problem.criterion.one_pair == "inside" and not problem.criterion.maximised


def solve(run: Run) -> None:
    problem, rules = run.problem, run.problem.rules
    if not problem.worst:
        isolate_outliers(run)
    _solve_without_sizes(run)
    has_only_sizes = rules.bind_clusters and rules.are_plain and len(rules.cluster_counts) == 1
    is_small = rules.max_clusters <= MAX_SIZED_COLORS and problem.n_groups <= MAX_SIZED_GROUPS
    if problem.worst and has_only_sizes and is_small and run.context.is_on(SIZED) and run.goes_on():
        run.context.count(SIZED)
        bisect(run, partial(settles_with_sizes, run, linked_spans(problem)), SIZED_EFFORT)


def _solve_without_sizes(run: Run) -> None:
    """For the worst diameter, which bounds the sum too."""
    run = relax(run, worst=True, links=run.problem.n**2 <= MAX_CELLS)
    problem, spans = run.problem, linked_spans(run.problem)
    k = min(problem.rules.max_clusters, len(spans))  # splitting a cluster never widens it
    if k < problem.rules.min_clusters:
        run.raise_lower(math.inf, "too few groups")
        return
    run.raise_lower(float(spans.diagonal().max()), "the widest group", for_all=True)
    of_groups = replace(problem, weights=spans, group_of=np.arange(len(spans)))
    centers = first_centers(of_groups, k, run.rng)
    service = serve(spans, centers)
    run.offer(service.nearest.clip(0)[problem.group_of])
    # The centres and the group farthest from them are at least that far apart, and two must meet.
    run.raise_lower(float(service.distance.max()), "k + 1 scattered items", for_all=True)
    bisect(run, DiameterQuestion(run, spans, centers).settles)


SUPPORT = Support(WORST | NUMBER, SUM | CLUSTER_RULES | LINKS | CASES, serves)
SOLVER = own_solver("diameter", SUPPORT, solve, root_bounds=root_bound("colouring", solve))


# --------------------------------------------------------------------------------------------------
# The sum of the diameters: solve it on a growing sample of the items.
#
# Leaving items out widens no cluster, so the sample's optimum is a bound. The other items then join
# the clusters that they widen least, and those that widen them most join the sample.

FIRST_SUM_SAMPLE, SUM_JOINERS = 3, 2  # for each cluster


def solve_sum(run: Run, search: LocalSearch) -> None:
    from cpp_solver.solvers.columns import branch_and_price

    problem, k = run.problem, min(run.problem.rules.max_clusters, run.problem.n)
    run.journal.methods.append("diameter")
    search.improve()
    sample = first_centers(problem, min(problem.n, FIRST_SUM_SAMPLE * k), run.rng)
    while run.goes_on():
        part = _run_on(sample, run)
        branch_and_price.solve(part, LocalSearch(part))
        if part.labels is None or not part.finished:
            return
        clusters = [sample[part.labels == label] for label in range(part.labels.max() + 1)]
        reach = np.array([problem.weights[members].max(axis=0) for members in clusters])
        width = part.problem.costs(part.labels)
        labels = (reach - width[:, None]).argmin(axis=0)
        labels[sample] = part.labels
        run.offer(with_clusters(labels, k))
        excess = Partition(problem.weights, labels).to_mates(np.maximum) - width[labels]
        excess[sample] = 0.0
        misfits = np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]
        if not len(misfits):
            return
        joiners = [
            misfits[labels[misfits] == label][:SUM_JOINERS] for label in range(len(clusters))
        ]
        sample = np.concatenate((sample, *joiners))


def _run_on(sample: Ints, run: Run) -> Run:
    """It looks only within our cutoff, and with a finer tolerance."""
    count, most = len(sample), min(len(sample), run.problem.rules.max_clusters)
    rules = Rules.on_size(np.ones(count, np.int64), 1, count, 1, most)
    problem = run.problem.on_items(sample, rules)
    pool = Pool(problem, tolerance=lambda labels: run.upper - run.cutoff if run.pool.best else 0.0)
    pool.cap(run.cutoff)
    part = Run(problem, run.context, run.rng, Journal(), pool)  # so that it takes no credit
    if run.labels is not None:
        part.offer(run.labels[sample])
    return follow(part, take_bound=lambda: run.raise_lower(part.lower, "a sample of the items"))


SUM_SOLVER = Solver("diameter sample", Support(SUM | NUMBER, when=serves), solve_sum)
