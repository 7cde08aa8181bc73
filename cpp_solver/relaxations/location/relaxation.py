"""A run on the problem without the rules that a specialised search cannot follow."""

from dataclasses import replace
from functools import partial

from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.siting import sited_rules
from cpp_solver.model.subproblems import mean_cost, relaxation


def relax(run: Run, *, worst: bool, links: bool = False, divisor: int = 1) -> Run:
    """With this aggregate, and no rule but the number of clusters, the siting and `links`."""
    problem, rules = run.problem, run.problem.own_rules
    drops_links = problem.has_links and not links
    if worst == problem.worst and not (drops_links or rules.bind_clusters):
        return run
    free = Rules.on_size(rules.size, 1, rules.total_size, rules.min_clusters, rules.max_clusters)
    free, sited = sited_rules(free, problem.siting)
    unsited = problem.unsited and problem.unsited._replace(rules=free)
    relaxed = replace(problem, rules=sited, unsited=unsited, worst=worst)
    lift_bound = float if divisor == 1 else partial(mean_cost, fewest=1, most=divisor)
    return relaxation(run, relaxed.unlinked() if drops_links else relaxed, lift_bound)
