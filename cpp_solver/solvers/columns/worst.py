"""Branch-and-price for the worst cluster."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.bits import unpack
from cpp_solver.criteria import criterion_named
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.solvers.columns.anchored_pricer import AnchoredPricer
from cpp_solver.solvers.columns.generation import Generated, generate
from cpp_solver.solvers.columns.master import (
    IN_USE,
    Master,
    MasterSolution,
    best_pair,
    column_costs,
    obeying,
)
from cpp_solver.tree.pairs import Branching, PairDecisions, RyanFoster, Subproblem
from cpp_solver.tree.search import Node

# --------------------------------------------------------------------------------------------------
# Bound the worst cluster: can clusters that cost no more than a cap partition the items?
#
# That is the LP on clusters with no costs, and with the cap in the pricer. It pays only for the
# rows that it misses, so any bound above zero says no. Each node bisects on the cap.

ROOT_BISECTIONS, NODE_BISECTIONS = 5, 1
PRICE = 1000.0  # of missing a row
NOTHING_MISSED = 1e-7 * PRICE


class CapRelaxation:
    """All nodes and all caps share one master."""

    name = "clusters under a cap"

    @staticmethod
    def serves(problem: Problem) -> bool:
        return problem.worst and AnchoredPricer.serves(problem)

    def __init__(self, problem: Problem) -> None:
        self.restart(problem)
        self.bisections = ROOT_BISECTIONS
        self.costless = replace(
            problem,
            weights=np.zeros_like(problem.weights),
            criterion=criterion_named("clique"),
            worst=False,
            integral=False,
        )
        box = np.full(problem.n, PRICE)
        self.master = Master(self.costless, -box, box, PRICE / 10)

    def restart(self, problem: Problem) -> None:
        """For a node whose decisions have raised some weights."""
        self.problem = problem
        self.in_use = np.empty((0, problem.n), np.bool_), np.empty(0)  # clusters, and their weights

    def bound(self, subproblem: Subproblem, run: Run) -> Branching:
        """Branch on the LP's solution under the lowest cap that had one."""
        pricer = AnchoredPricer(self.problem, subproblem.group_of, subproblem.groups)
        bisections, self.bisections = self.bisections, NODE_BISECTIONS
        pair, met, trial = None, math.inf, run.beside(self.costless)
        trial.pool.cap(self.problem.n * PRICE)  # strong branching goes by the rows that are missed
        while run.goes_on() and (bisections > 0 or met > run.cutoff):
            cap = run.cutoff
            if bisections > 0 and run.lower > -math.inf and run.pool.past_cutoff < math.inf:
                cap = min(cap, (run.lower + min(met, cap)) / 2)
            bisections -= 1
            if (solution := self._solve(subproblem, pricer, cap, run)) is not None:
                met, pair = cap, best_pair(trial, self.master, solution)
                self._round(solution, run)
            elif run.lower <= cap:  # the LP solver failed
                break
        return Branching(pair)

    def _solve(
        self, subproblem: Subproblem, pricer: AnchoredPricer, cap: float, run: Run
    ) -> MasterSolution | None:
        """The LP's solution. If it has none, the run's bound rises past the cap."""
        run.context.count("caps on the worst cluster")
        problem, master, clusters = self.problem, self.master, self.master.columns.clusters
        pricer.limit_cost(cap)
        is_within = column_costs(problem.criterion.cost, problem.weights, clusters) <= pricer.cap
        decisions = [np.array(pairs, np.int64).reshape(-1, 2) for pairs in subproblem.decisions]
        master.allow(is_within & obeying(clusters, *decisions))
        question = run.beside(self.costless)
        question.pool.cap(NOTHING_MISSED)
        source = Generated(self.costless, pricer, subproblem.group_of)
        for step in generate(master, source, question):
            question.raise_lower(*step.bound)
            if question.finished:
                run.raise_lower(pricer.least_cost_above(cap), step.bound.reason)
            elif step.converged or not step.solution.missed.any():
                return step.solution
        return None

    def _round(self, solution: MasterSolution, run: Run) -> None:
        used = solution.weight > IN_USE
        members = unpack(self.master.columns.clusters[used], self.problem.n)
        self.in_use = members, solution.weight[used]
        members = members[solution.weight[used] > 0.5]
        if members.any(axis=0).all():
            run.offer(members.argmax(axis=0))


# --------------------------------------------------------------------------------------------------
# For the worst radius, branch on whether an item is a centre, and only then on pairs.
#
# Parting two items hardly moves the LP while they can still trade places between the same centres.
# A decision on a centre is stated in the weights, so that the master and the pricer need no more.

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
