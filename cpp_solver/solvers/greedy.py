"""The seminar's farthest-pair greedy, as a method and as a start for others."""

from itertools import takewhile

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.run import Run
from cpp_solver.model.support import NUMBER, SIZES, SUM, Support
from cpp_solver.model.trace import Greedy
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.solver import Solver

# --------------------------------------------------------------------------------------------------
# Run the seminar's farthest-pair greedy on the clock, and keep its steps for `explain`.


def farthest_pair_greedy(run: Run) -> None:
    """Offer the greedy's partition, if there is time for it and it meets the rules."""
    from cpp_solver.textbook import seminar

    problem, began = run.problem, run.budget.elapsed()
    weights, least, most = problem.weights, problem.rules.min_size, problem.rules.max_size
    pairs = list(takewhile(lambda _: run.budget.remains(), seminar.farthest_pairs(weights, least)))
    if len(pairs) < problem.n // (2 * least):
        return
    labels, rest, joins = seminar.place_the_rest(weights, pairs, least, most)
    if problem.allows(labels):
        run.offer(labels)
        seconds = run.budget.elapsed() - began
        run.journal.trace.append(Greedy(pairs, rest, joins, labels, problem.value(labels), seconds))


# --------------------------------------------------------------------------------------------------
# The farthest-pair greedy alone, with the combinatorial bound.


def solve(run: Run, search: LocalSearch) -> None:
    farthest_pair_greedy(run)
    raise_combinatorial_bound(run)


SOLVER = Solver("greedy", Support(SUM | NUMBER | SIZES), solve)
