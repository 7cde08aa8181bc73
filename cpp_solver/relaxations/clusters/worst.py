"""Bound the worst cluster: can clusters that cost no more than a cap partition the items?

That is the LP on clusters with no costs, and with the cap in the pricer. It pays only for the rows
that it misses, so any bound above zero says no. Each node bisects on the cap.
"""

import math
from dataclasses import replace

import numpy as np

from cpp_solver.core.bits import unpack
from cpp_solver.criteria import criterion_named
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.clusters.column_generation import generate
from cpp_solver.relaxations.clusters.columns import column_costs, obeying
from cpp_solver.relaxations.clusters.master import IN_USE, Master, MasterSolution
from cpp_solver.relaxations.clusters.pricers.anchored import AnchoredPricer
from cpp_solver.relaxations.clusters.sources import Generated
from cpp_solver.relaxations.clusters.strong_branching import best_pair
from cpp_solver.tree.pairs import Branching, Subproblem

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
