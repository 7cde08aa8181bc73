"""Can k clusters all be narrower than a threshold? Ask it of a growing sample of the groups."""

import math
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.coloring import ColoringQuestion, room_for_sizes
from cpp_solver.relaxations.location.thresholds import MAX_CELLS, TooLarge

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
