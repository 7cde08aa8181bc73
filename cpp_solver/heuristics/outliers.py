"""One large cluster, and outliers alone: often nearly the least sum of radii or diameters."""

import numpy as np

from cpp_solver.model.run import Run


def isolate_outliers(run: Run) -> None:
    """Those that are farthest from the best single centre."""
    problem = run.problem
    center = problem.distances.max(axis=1).argmin()
    outliers = np.argsort(-problem.distances[center])[: problem.rules.max_clusters - 1]
    labels = np.zeros(problem.n, np.int64)
    labels[outliers] = 1 + np.arange(len(outliers))
    run.offer(labels)
