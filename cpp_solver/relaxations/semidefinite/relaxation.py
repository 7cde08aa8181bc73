"""The semidefinite bound at a node: rounds of ADMM steps and cuts, until it closes or stalls."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.techniques import tally
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.semidefinite.admm import Admm, Iterate, cold_start
from cpp_solver.relaxations.semidefinite.cone import Cone, cone_of
from cpp_solver.relaxations.semidefinite.multipliers import bound_of
from cpp_solver.relaxations.semidefinite.rounding import branching_pair, rounded
from cpp_solver.relaxations.semidefinite.separation import with_new_cuts
from cpp_solver.relaxations.stall import Stall
from cpp_solver.tree.pairs import Branching, Subproblem

MAX_GROUPS = 6000  # at which it takes about 3 GB
STEPS_PER_ROUND = 30
FINE_GAP = 1e-4  # which single precision would blur
ROOT_STALL = (4, 0.4)
NODE_STALL = (3, 0.4)
LAST_STALL = (8, 0.05)  # where no branching follows


class WarmStart(NamedTuple):
    group_of: Ints
    iterate: Iterate


class SemidefiniteRelaxation:
    name = "the semidefinite bound"

    def __init__(self, problem: Problem, patient: bool = False) -> None:
        self.problem, self.patient = problem, patient

    @staticmethod
    def serves(problem: Problem) -> bool:
        criterion = problem.criterion
        is_quadratic = criterion.sums_pairs or criterion.sums_squares
        return is_quadratic and not problem.worst and problem.n_groups <= MAX_GROUPS

    def bound(self, subproblem: Subproblem, run: Run) -> Branching:
        group_of = subproblem.group_of
        cone = cone_of(self.problem, group_of, subproblem.groups)
        limit = LAST_STALL if self.patient else ROOT_STALL if subproblem.is_root else NODE_STALL
        stall, iterate = Stall(*limit), None
        for iterate, bound in _rounds(cone, subproblem, run):
            run.offer(rounded(cone, iterate.together)[group_of])
            if stall.after(bound, run.cutoff) or not run.goes_on():
                break
        if iterate is None or not run.goes_on():
            return Branching(memory=subproblem.memory)
        first, second = (
            int((group_of == g).argmax()) for g in branching_pair(cone, iterate.together)
        )
        return Branching((first, second), WarmStart(group_of, _binding(iterate)))


def _rounds(cone: Cone, subproblem: Subproblem, run: Run) -> Iterator[tuple[Iterate, float]]:
    cost = _without_huge_costs(cone, run.cutoff)
    if subproblem.memory is None:
        start = cold_start(cone, cost, len(cone.limits) * len(cost) + len(cone.squares))
    else:
        start = _merged(cone, subproblem.memory, subproblem.group_of)
    admm = Admm(cone, cost, start, _precision(run))
    while True:
        for _ in range(STEPS_PER_ROUND):
            if not run.budget.remains():
                return
            admm.step()
        tally("semidefinite rounds")
        iterate = admm.iterate()
        bound = bound_of(admm, iterate, run.budget)
        run.raise_lower(*bound)
        yield iterate, bound.value
        iterate = _binding(iterate)
        cuts = with_new_cuts(cone, iterate.together, iterate.cuts, run.rng)
        admm.balance()
        prices = np.append(iterate.prices, np.zeros(len(cuts) - len(iterate.cuts)))
        if _precision(run) is admm.real:
            admm.restart(iterate.reduced, cuts, prices)
        else:
            iterate = iterate._replace(cuts=cuts, prices=prices, penalty=admm.penalty)
            admm = Admm(cone, cost, iterate, _precision(run))


def _precision(run: Run) -> type:
    is_fine = run.upper - run.bound.value < FINE_GAP * abs(run.upper)
    return np.float64 if is_fine else np.float32


def _without_huge_costs(cone: Cone, cutoff: float) -> Floats:
    """A cost that alone rules a pair out need be no higher, and would drown the others."""
    room = cutoff - cone.cost.clip(max=0).sum() * cone.highest.max()
    return cone.cost.clip(max=max(room, 1.0) / cone.lowest)


def _binding(iterate: Iterate) -> Iterate:
    """Without the cuts that have no price."""
    rules = len(iterate.prices) - len(iterate.cuts)
    kept = iterate.prices > 0
    kept[:rules] = True
    return iterate._replace(cuts=iterate.cuts[kept[rules:]], prices=iterate.prices[kept])


def _merged(cone: Cone, parent: WarmStart, group_of: Ints) -> Iterate:
    """The parent's iterate on this node's groups: Z is averaged, and multipliers add up."""
    together, reduced, cuts, prices, penalty = parent.iterate
    n, old = len(cone.mass), len(together)
    if n == old:
        return parent.iterate
    becomes = np.empty(old, np.int64)
    becomes[parent.group_of] = group_of
    adding = csr_array((np.ones(old), (becomes, np.arange(old))))
    shares = np.bincount(parent.group_of) / np.bincount(group_of)[becomes]
    averaging = csr_array((shares, (becomes, np.arange(old))))
    by_group = len(cone.limits) * old
    limit_prices = (adding @ prices[:by_group].reshape(-1, old).T).T
    return Iterate(
        averaging @ (averaging @ together).T,
        adding @ (adding @ reduced).T,
        np.concatenate([[0], becomes + 1, -becomes[::-1] - 1])[cuts],
        np.append(limit_prices, prices[by_group:]),
        penalty,
    )
