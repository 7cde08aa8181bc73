"""For the worst radius, branch on whether an item is a centre, and only then on pairs.

Parting two items hardly moves the LP while they can still trade places between the same centres.
A decision on a centre is stated in the weights, so that the master and the pricer need no more.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.clusters.worst import CapRelaxation
from cpp_solver.tree.node import Node
from cpp_solver.tree.pairs import PairDecisions, RyanFoster

NAME = "branching on centres"
CLEARLY_FRACTIONAL = 1e-6


class CenterDecisions(NamedTuple):
    pairs: PairDecisions = PairDecisions()
    opened: tuple[int, ...] = ()
    closed: tuple[int, ...] = ()


class CenterBranching:
    """The node solver for the worst cluster. Only a radius gains from the centres."""

    name = NAME
    branches_on = "centers and pairs"
    root = Node(CenterDecisions())
    serves = staticmethod(CapRelaxation.serves)

    def __init__(self, problem: Problem) -> None:
        self.problem, self.relaxation = problem, CapRelaxation(problem)

    def solve(self, node: Node, run: Run) -> list[Node]:
        decisions, relaxation = node.decisions, self.relaxation
        relaxation.restart(replace(self.problem, weights=self._weights(decisions)))
        children = RyanFoster(relaxation).solve(node._replace(decisions=decisions.pairs), run)
        if children and (center := self._doubtful_center(decisions, run)) is not None:
            run.context.count(NAME)
            return [
                Node(decisions._replace(closed=(*decisions.closed, center))),
                Node(decisions._replace(opened=(*decisions.opened, center))),
            ]
        return [Node(decisions._replace(pairs=child.decisions)) for child in children]

    def _weights(self, decisions: CenterDecisions) -> Floats:
        """A closed centre serves no item, and only an open centre serves itself."""
        weights, opened = self.problem.weights.copy(), list(decisions.opened)
        weights[:, opened] = weights[list(decisions.closed)] = np.inf
        weights[opened, opened] = self.problem.weights[opened, opened]
        return weights

    def _doubtful_center(self, decisions: CenterDecisions, run: Run) -> int | None:
        weights = self.relaxation.problem.weights
        if self.problem.criterion.center is not np.maximum or not run.context.is_on(NAME):
            return None
        share = np.zeros(self.problem.n)
        for flags, weight in zip(*self.relaxation.in_use, strict=True):
            members = np.flatnonzero(flags)
            share[members[weights[np.ix_(members, members)].max(axis=1).argmin()]] += weight
        doubt = share * (1 - share)
        doubt[[*decisions.opened, *decisions.closed]] = 0.0
        return int(doubt.argmax()) if doubt.max() > CLEARLY_FRACTIONAL else None
