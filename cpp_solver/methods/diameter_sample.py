"""The sum of the diameters: solve it on a growing sample of the items.

Leaving items out widens no cluster, so the sample's optimum is a bound. The other items then join
the clusters that they widen least, and those that widen them most join the sample.
"""

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.criteria.partition import Partition
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import branch_and_price, diameter
from cpp_solver.methods.solver import Solver
from cpp_solver.model.pool import Pool
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Journal, Run
from cpp_solver.model.subproblems import follow
from cpp_solver.model.support import NUMBER, SUM, Support
from cpp_solver.relaxations.location.centers import first_centers
from cpp_solver.relaxations.location.diameter import with_clusters

FIRST_SAMPLE, JOINERS = 3, 2  # for each cluster


def solve(run: Run, search: LocalSearch) -> None:
    problem, k = run.problem, min(run.problem.rules.max_clusters, run.problem.n)
    run.journal.methods.append("diameter")
    search.improve()
    sample = first_centers(problem, min(problem.n, FIRST_SAMPLE * k), run.rng)
    while run.goes_on():
        part = _run_on(sample, run)
        branch_and_price.solve(part, LocalSearch(part))
        if part.labels is None or not part.finished:
            return
        clusters = [sample[part.labels == label] for label in range(part.labels.max() + 1)]
        reach = np.array([problem.weights[members].max(axis=0) for members in clusters])
        width = part.problem.costs(part.labels)
        labels = (reach - width[:, None]).argmin(axis=0)
        labels[sample] = part.labels
        run.offer(with_clusters(labels, k))
        excess = Partition(problem.weights, labels).to_mates(np.maximum) - width[labels]
        excess[sample] = 0.0
        misfits = np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]
        if not len(misfits):
            return
        joiners = [misfits[labels[misfits] == label][:JOINERS] for label in range(len(clusters))]
        sample = np.concatenate((sample, *joiners))


def _run_on(sample: Ints, run: Run) -> Run:
    """It looks only within our cutoff, and with a finer tolerance."""
    count, most = len(sample), min(len(sample), run.problem.rules.max_clusters)
    rules = Rules.on_size(np.ones(count, np.int64), 1, count, 1, most)
    problem = run.problem.on_items(sample, rules)
    pool = Pool(problem, tolerance=lambda labels: run.upper - run.cutoff if run.pool.best else 0.0)
    pool.cap(run.cutoff)
    part = Run(problem, run.context, run.rng, Journal(), pool)  # so that it takes no credit
    if run.labels is not None:
        part.offer(run.labels[sample])
    return follow(part, take_bound=lambda: run.raise_lower(part.lower, "a sample of the items"))


SOLVER = Solver("diameter sample", Support(SUM | NUMBER, when=diameter.serves), solve)
