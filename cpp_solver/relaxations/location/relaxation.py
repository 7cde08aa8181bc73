"""A run on the problem without the rules that a specialised search cannot follow."""

import math
from dataclasses import replace

import numpy as np

from cpp_solver.model.problem import Rules
from cpp_solver.model.run import ROUNDING, Run


def relax(run: Run, *, worst: bool, links: bool = False, divisor: int = 1) -> Run:
    """A run with no size rules, no offset, this aggregate and, unless `links`, no links.

    Its partitions are offered to `run`, and so are its bounds, over `divisor`. The caller
    vouches that no partition's value there, over `divisor`, exceeds its value here.
    """
    problem, rules = run.problem, run.problem.rules
    drops_links = not links and (problem.has_apart or problem.has_groups)
    if worst == problem.worst and not (drops_links or problem.has_size_rules or problem.offset):
        return run
    relaxed = replace(
        problem,
        rules=Rules(0, problem.total_size, rules.min_clusters, rules.max_clusters),
        worst=worst,
        offset=0.0,
        # Partitions that were forbidden may bring in weights that no allowed one has.
        integral=problem.integral and all((row == np.rint(row)).all() for row in problem.weights),
    )
    if drops_links:
        apart = np.zeros(problem.apart.shape, np.bool_)
        relaxed = replace(relaxed, apart=apart, group_of=np.arange(problem.n))
    offered = None

    def forward(inner: Run) -> None:
        nonlocal offered
        bound = inner.lower
        if inner.labels is not None and not relaxed.integral:
            # A closed run rounds its bound up by the tolerance, which must not be spent twice.
            bound = min(bound, math.nextafter(inner.cutoff, math.inf))
        if inner.labels is not None and inner.labels is not offered:
            offered = inner.labels
            run.offer(offered)
        if divisor > 1:
            bound *= (1 - ROUNDING) / divisor
        run.raise_lower(problem.offset + bound)

    inner = Run(relaxed, run.budget, run.rng, forward, run.trace, run.methods)
    if run.labels is not None:
        inner.offer(run.labels)
    return inner
