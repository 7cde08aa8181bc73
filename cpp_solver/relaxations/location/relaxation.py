"""A run on the problem without the rules that a specialised search cannot follow."""

from dataclasses import replace

import numpy as np

from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.siting import sited_rules


def relax(run: Run, *, worst: bool, links: bool = False, divisor: int = 1) -> Run:
    """A run with this aggregate, and no rule but the number of clusters, the siting and `links`.

    Its partitions are offered to `run`, and so are its bounds, over `divisor`. The caller
    vouches that no partition's value there, over `divisor`, exceeds its value here.
    """
    problem, rules = run.problem, run.problem.own_rules
    drops_links = problem.has_links and not links
    if worst == problem.worst and not (drops_links or rules.bind_clusters):
        return run
    free = Rules.on_size(rules.size, 1, rules.total_size, rules.min_clusters, rules.max_clusters)
    free, sited = sited_rules(free, problem.siting)
    unsited = problem.unsited and problem.unsited._replace(rules=free)
    relaxed = replace(problem, rules=sited, unsited=unsited, worst=worst)
    if drops_links:
        apart = np.zeros(problem.apart.shape, np.bool_)
        relaxed = replace(relaxed, apart=apart, group_of=np.arange(problem.n))
    return run.relaxed(relaxed, divisor)
