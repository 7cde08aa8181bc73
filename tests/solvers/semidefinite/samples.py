"""Small problems as the solver builds them, with every partition that they allow."""

from fractions import Fraction
from itertools import combinations

import numpy as np

from cpp_solver.analysis.items import Items
from cpp_solver.core.errors import Infeasible
from cpp_solver.model.building import build
from cpp_solver.solvers.semidefinite.cone import cone_of
from cpp_solver.tree.pairs import PairDecisions, subproblem_of
from cpp_solver.tree.search import Node
from tests import brute_force
from tests.problems import random_problem

exact = np.vectorize(Fraction, otypes=[object])


class Sample:
    """A node of a random problem. `partitions` label its groups, and `values` are exact."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        while not self._draw(rng):
            pass
        self.cone = cone_of(self.problem, self.subproblem.group_of, self.subproblem.groups)

    def _draw(self, rng):
        matrix, _, options = random_problem(
            rng.integers(2**32), sizes=(4, 7), criteria=("clique", "k-means")
        )
        try:
            self.problem, _ = build(Items.of(matrix, options).request)
        except Infeasible:
            return False
        n = len(matrix)
        together, apart = (
            tuple(tuple(rng.choice(n, 2, replace=False)) for _ in range(rng.integers(3)))
            for _ in range(2)
        )
        self.subproblem = subproblem_of(self.problem, Node(PairDecisions(together, apart)))
        if self.subproblem is None or self.subproblem.group_of.max() == 0:
            return False
        options["must_link"] = [*options.get("must_link", ()), *together]
        options["cannot_link"] = [*options.get("cannot_link", ()), *apart]
        valid = [each for each in brute_force.partitions(n) if brute_force.is_valid(each, options)]
        self.partitions = [self._labels(clusters) for clusters in valid]
        weights, divides = exact(self.problem.weights), options["criterion"] == "k-means"
        self.values = [
            sum(
                weights[pair] / (len(cluster) if divides else 1)
                for cluster in clusters
                for pair in combinations(cluster, 2)
            )
            for clusters in valid
        ]
        return bool(valid)

    def _labels(self, clusters):
        group_of = self.subproblem.group_of
        labels = np.empty(group_of.max() + 1, int)
        for label, cluster in enumerate(clusters):
            labels[group_of[list(cluster)]] = label
        return labels

    def matrix(self, labels):
        """The Z of this partition, in fractions."""
        same = exact(1.0 * (labels[:, None] == labels))
        masses = exact(np.bincount(labels, self.cone.mass))[labels]
        return same / masses if self.cone.normalised else same


def random_cuts(rng, n, count=20, width=6):
    """Groups may repeat, as they do after a merge."""
    cuts = rng.integers(1, n + 1, (count, width)) * rng.choice([1, 1, -1], (count, width))
    return cuts * (np.arange(width) < rng.integers(1, width + 1, (count, 1)))
