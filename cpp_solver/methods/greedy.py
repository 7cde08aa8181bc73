"""The farthest-pair greedy alone, with the combinatorial bound."""

from cpp_solver.heuristics.greedy import farthest_pair_greedy
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods.solver import Solver
from cpp_solver.model.run import Run
from cpp_solver.model.support import NUMBER, SIZES, SUM, Support
from cpp_solver.relaxations.combinatorial import raise_combinatorial_bound


def solve(run: Run, search: LocalSearch) -> None:
    farthest_pair_greedy(run)
    raise_combinatorial_bound(run)


SOLVER = Solver("greedy", Support(SUM | NUMBER | SIZES), solve)
