"""Branch-and-bound on the semidefinite relaxation, and that bound at the root alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import ROOT_SHARE, SETUP_SHARE
from cpp_solver.core.tolerances import HUGE_RATIO
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.problem import Problem, renumbered
from cpp_solver.model.run import NO_BOUND, Run
from cpp_solver.model.support import CASES, DEMAND, RULES, SUM, Support
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.semidefinite.admm import (
    Admm,
    Iterate,
    Matrix,
    WarmStart,
    cold_start,
    one_blas_thread,
)
from cpp_solver.solvers.semidefinite.bound import bound_of
from cpp_solver.solvers.semidefinite.cone import Cone, cone_of
from cpp_solver.solvers.semidefinite.separation import with_new_cuts
from cpp_solver.solvers.solver import Solver, root_bound
from cpp_solver.solvers.stall import Stall
from cpp_solver.tree.pairs import ROOT, Branching, RyanFoster, Subproblem, subproblem_of
from cpp_solver.tree.parallel import explore_in_parallel

# --------------------------------------------------------------------------------------------------
# What an estimate of Z suggests: a partition, and a pair to branch on.


def rounded(cone: Cone, together: Matrix) -> Ints:
    """Each group joins the nearest of a few pivots. If Z is a partition's, this is that one."""
    chance = _chances(together)
    doubt = (chance * (1 - chance)) @ cone.mass / (chance @ cone.mass + 1e-9)
    pivots: list[int] = []
    while len(pivots) < cone.max_clusters and np.isfinite(doubt).any():
        pivots.append(pivot := int(doubt.argmin()))
        doubt[chance[pivot] > 0.5] = doubt[pivot] = np.inf
    return renumbered(chance[pivots].argmax(axis=0))


def branching_pair(cone: Cone, together: Matrix) -> tuple[int, int]:
    """An undecided pair whose groups have many near twins, since those follow the decision."""
    chance = _chances(together)
    following = np.sqrt(chance**4 @ cone.mass)
    score = np.minimum(chance, 1 - chance) * np.outer(following, following) * ~cone.apart
    first, second = np.unravel_index(score.argmax(), score.shape)
    return int(first), int(second)


def _chances(together: Matrix) -> Matrix:
    """For each pair, a number from 0 (apart) to 1 (together)."""
    root = np.sqrt(together.diagonal().clip(1e-12))
    return (together / root / root[:, None]).clip(0, 1)


# --------------------------------------------------------------------------------------------------
# The semidefinite bound at a node: rounds of ADMM steps and cuts, until it closes or stalls.

MAX_GROUPS = 5000
STEPS_PER_ROUND = 30
FINE_GAP = 1e-4  # which single precision would blur
SLOW = (3, 0.4)  # rounds, and the share of the gap that they close
STUCK = (8, 0.05)
# The distance from the bound to the estimate's value, in gaps. Below 1, the estimate says that the
# node will not close. That is worth waiting for in a large node, whose children start slowly.
CONVERGED, CONVERGED_IF_LARGE = 2.0, 0.8
LARGE = 400  # groups


class SemidefiniteRelaxation:
    name = "the semidefinite bound"

    def __init__(self, problem: Problem, patient: bool = False) -> None:
        """It is `patient` where no branching follows."""
        self.problem, self.patient = problem, patient

    @staticmethod
    def serves(problem: Problem) -> bool:
        criterion = problem.criterion
        is_quadratic = criterion.sums_pairs or criterion.sums_squares or problem.is_weighted_k_means
        return is_quadratic and not problem.worst and problem.n_groups <= MAX_GROUPS

    def bound(self, subproblem: Subproblem, run: Run) -> Branching:
        group_of = subproblem.group_of
        cone = cone_of(self.problem, group_of, subproblem.groups)
        slow, stuck = Stall(*SLOW), Stall(*STUCK)
        near = CONVERGED if len(cone.mass) < LARGE else CONVERGED_IF_LARGE
        # NumPy and SciPy may each bring a pool of threads, and the two would wait for each other.
        with one_blas_thread():
            for iterate, bound in _rounds(cone, subproblem, run):
                run.memory = partial(WarmStart.of, group_of, iterate)
                run.offer(rounded(cone, iterate.together)[group_of])
                if not run.goes_on():
                    break
                is_slow = slow.after(bound, run.cutoff) and not self.patient
                distance = abs(np.vdot(cone.cost, iterate.together) - bound)
                has_converged = distance < near * (run.cutoff - bound)
                if stuck.after(bound, run.cutoff) or (is_slow and has_converged):
                    pair = branching_pair(cone, iterate.together)
                    first, second = (int((group_of == group).argmax()) for group in pair)
                    return Branching((first, second), run.memory())
        return Branching(memory=None if run.finished else run.memory() or subproblem.memory)


def _rounds(cone: Cone, subproblem: Subproblem, run: Run) -> Iterator[tuple[Iterate, float]]:
    """Each raises the run's bound. They end only when the time does."""
    cost, parent = _without_huge_costs(cone, run.cutoff), subproblem.memory
    # A better partition, or the decision, may have put the parent's huge costs out of play.
    largest = float(np.abs(cost).max(initial=0, where=~cone.apart))
    if parent and np.abs(parent.iterate.reduced).max() < HUGE_RATIO * largest:
        iterate = parent.merged(cone, subproblem.group_of)
    else:
        iterate = cold_start(cone, cost)
    admm = None
    while run.budget.remains():
        is_fine = run.upper - run.bound.value < FINE_GAP * abs(run.upper)
        if admm is None or (is_fine and admm.real is np.float32):
            admm = Admm(cone, cost, iterate.together, np.float64 if is_fine else np.float32)
        admm.restart(iterate)
        del iterate  # it is large
        for _ in range(STEPS_PER_ROUND):
            if not run.budget.remains():
                return
            admm.step()
        run.context.count("semidefinite rounds")
        iterate = admm.iterate()
        bound = bound_of(admm, iterate, run.budget)
        run.raise_lower(*bound)
        yield iterate, bound.value
        iterate = iterate.binding()
        cuts = with_new_cuts(cone, iterate.together, iterate.cuts, run.rng)
        prices = np.append(iterate.prices, np.zeros(len(cuts) - len(iterate.cuts)))
        iterate = iterate._replace(cuts=cuts, prices=prices, penalty=admm.balanced_penalty())


def _without_huge_costs(cone: Cone, cutoff: float) -> Floats:
    """A cost that alone rules a pair out need be no higher, and would drown the others."""
    room = cutoff - cone.cost.clip(max=0).sum() * cone.highest.max()
    ceiling = max(room, 1.0) / cone.lowest
    return cone.cost.clip(max=ceiling) if cone.cost.max() > ceiling else cone.cost


# --------------------------------------------------------------------------------------------------
# Branch-and-bound on the semidefinite relaxation.

ATTEMPTS = 3  # of local search, before the root

serves = SemidefiniteRelaxation.serves


def solve(run: Run, search: LocalSearch) -> None:
    prepare(run, search)
    if run.goes_on() and serves(run.problem):
        explore_in_parallel(
            run, RyanFoster(SemidefiniteRelaxation(run.problem)), ROOT, search.improve
        )


def prepare(run: Run, search: LocalSearch) -> None:
    run.journal.methods.append("semidefinite")
    if run.bound is NO_BOUND:
        raise_combinatorial_bound(run)
    with run.budget.share(SETUP_SHARE):
        search.improve(ATTEMPTS - search.attempts)


def raise_root_bound(run: Run, patient: bool = True) -> None:
    """The bound alone, with no branching. It stops by the gap, so give the run a partition."""
    root = subproblem_of(run.problem, ROOT) if run.goes_on() else None
    if root is not None and run.problem.n_groups > 1:
        SemidefiniteRelaxation(run.problem, patient).bound(root, run)


SOLVER = Solver(
    "semidefinite",
    Support(SUM | DEMAND | RULES, relaxes=CASES, when=serves),
    solve,
    certifies=lambda problem: True,
    root_bounds=root_bound("semidefinite", raise_root_bound),
)


# --------------------------------------------------------------------------------------------------
# The semidefinite bound with no branching, for a gap that an LP leaves wide or closes late.


def bound_at_root(run: Run, search: LocalSearch, patient: bool = True) -> None:
    """It is `patient` where no better bound is to follow."""
    prepare(run, search)
    with run.budget.share(ROOT_SHARE if patient else SETUP_SHARE):
        raise_root_bound(run, patient)


ROOT_SOLVER = Solver(
    "semidefinite root",
    SOLVER.support,
    bound_at_root,
    certifies=lambda problem: problem.is_clique,
)
