"""The one tree. Its only decision is that two items are together, or apart."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.model.groups import Groups, connected, merge
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run

Pair = tuple[int, int]
FIRST_INTERLUDE = 16  # nodes


class Node(NamedTuple):
    together: tuple[Pair, ...] = ()
    apart: tuple[Pair, ...] = ()
    memory: Any = None  # what the relaxation hands down from the parent


class Scene(NamedTuple):
    """A node's decisions, with all that follows from them and from the user's links."""

    node: Node
    group_of: Ints
    groups: Groups


class Verdict(NamedTuple):
    bound: float  # on the node's partitions that beat the best one
    pair: Pair | None = None  # to branch on
    memory: Any = None


# Yields as the node's bound rises. The last verdict counts.
Relaxation = Callable[[Scene], Iterator[Verdict]]


def explore(run: Run, relaxation: Relaxation, interlude: Callable[[], None]) -> None:
    """Best bound first. `interlude` runs at ever longer intervals, to look for partitions."""
    ticket = count()
    queue = [(run.lower, -next(ticket), Node())]
    explored, next_interlude = 0, FIRST_INTERLUDE
    while queue and run.goes_on():
        bound, _, node = heapq.heappop(queue)
        elsewhere = queue[0][0] if queue else math.inf
        scene = _scene(run.problem, node)
        if scene is not None:
            bound, children = _expand(run, relaxation, scene, bound, elsewhere)
            for child in children:
                heapq.heappush(queue, (bound, -next(ticket), child))
        run.raise_lower(queue[0][0] if queue else math.inf)
        explored += 1
        if explored == next_interlude:
            interlude()
            next_interlude *= 4


def _expand(
    run: Run, relaxation: Relaxation, scene: Scene, bound: float, elsewhere: float
) -> tuple[float, list[Node]]:
    """The node's bound, and its children. A node that time cuts short is not lost: it branches."""
    node, pair = scene.node, _open_pair(scene)
    if pair is None:
        run.offer(scene.group_of)
        return bound, []
    verdict = Verdict(bound, memory=node.memory)
    for verdict in relaxation(scene):
        bound = max(bound, verdict.bound)
        run.raise_lower(min(bound, elsewhere))
    if run.closes(bound):
        return bound, []
    if verdict.pair is not None and _is_open(scene, verdict.pair):
        pair = verdict.pair
    return bound, [
        Node(node.together, (*node.apart, pair), verdict.memory),
        Node((*node.together, pair), node.apart, verdict.memory),
    ]


def _scene(problem: Problem, node: Node) -> Scene | None:
    """None if the decisions contradict each other or the rules."""
    group_of = problem.group_of
    if node.together:
        first, second = group_of[np.array(node.together).T.copy()]
        group_of = connected(int(group_of.max()) + 1, first, second)[group_of]
    if node.apart:
        first, second = np.array(node.apart).T
        apart = problem.apart.copy()
        apart[first, second] = apart[second, first] = True
        problem = replace(problem, apart=apart)
    groups, rules = merge(problem, group_of), problem.rules
    if groups.apart.diagonal().any() or groups.size.max() > rules.max_size:
        return None
    return Scene(node, group_of, groups) if len(groups.size) >= rules.min_clusters else None


def _is_open(scene: Scene, pair: Pair) -> bool:
    first, second = scene.group_of[list(pair)]
    return first != second and not scene.groups.apart[first, second]


def _open_pair(scene: Scene) -> Pair | None:
    """Any undecided pair. Branching on one is slow, but ends even where an LP cannot see."""
    for group, row in enumerate(scene.groups.apart):
        for other in np.flatnonzero(~row[group + 1 :])[:1] + group + 1:
            return int((scene.group_of == group).argmax()), int((scene.group_of == other).argmax())
    return None
