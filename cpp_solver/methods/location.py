"""The solvers of single criteria. Each is exact with no rules on clusters, and else a bound."""

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import diameter, p_center, p_median, split
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.combinatorial import raise_combinatorial_bound

SOLVERS = {"p-median": p_median, "p-center": p_center, "diameter": diameter, "split": split}


def serves(problem: Problem) -> bool:
    return any(solver.serves(problem) for solver in SOLVERS.values())


def solve(run: Run, search: LocalSearch) -> None:
    problem = run.problem
    name, solver = next(each for each in SOLVERS.items() if each[1].serves(problem))
    run.journal.methods.append(name)
    raise_combinatorial_bound(run)
    has_rules = problem.own_rules.bind_clusters or problem.has_links
    if solver is p_median and has_rules:
        from cpp_solver.methods import capacitated

        if capacitated.serves(problem):
            capacitated.solve(run, search)
            return
    # The p-median's solver is for the sum, and the others are for the worst cluster.
    is_exact = problem.worst != (solver is p_median) and not has_rules
    if is_exact and solver is p_median:
        run.budget.alarm = None  # no search alongside can keep up with its own dives
    with run.budget.share(1.0 if is_exact else SETUP_SHARE):
        solver.solve(run)
