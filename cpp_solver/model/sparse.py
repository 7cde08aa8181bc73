"""A clique problem that is held as a list of pairs, because it falls into components."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.io.instance import PairList
from cpp_solver.model.groups import connected
from cpp_solver.model.problem import SAMPLE, Problem


@dataclass(frozen=True, eq=False)
class SparseProblem(Problem):
    """Its `weights` and `apart` are empty. Only the search by components takes one."""

    pairs: PairList = field(kw_only=True)
    apart_pairs: Ints = field(kw_only=True)
    missing: float | None = field(kw_only=True)  # never negative; None forbids omitted pairs

    @cached_property
    def largest_weight(self) -> float:
        return float(np.abs(self.pairs.weight).max(initial=self.missing or 0.0))

    @cached_property
    def least_weight(self) -> float:
        return float(self.pairs.weight.min(initial=0.0))

    @cached_property
    def pulls(self) -> tuple[float, float]:
        weight, omitted = self.pairs.weight, self.n * (self.n - 1) // 2 - len(self.pairs.weight)
        repulsion = weight.sum(where=weight > 0) + omitted * (self.missing or 0.0)
        return -float(weight.sum(where=weight < 0)), float(repulsion)

    def sample_of_weights(self) -> Floats:
        return self.pairs.weight[:: 1 + len(self.pairs.weight) // SAMPLE]

    def exponents_inside(self, labels: Ints) -> Ints:
        inside, omitted = pairs_inside(self.pairs, labels)
        exponents = np.abs(np.append(inside, self.missing or 0.0)).view(np.int64) >> 52
        counts = np.bincount(exponents[:-1], minlength=2048)
        counts[exponents[-1]] += omitted
        return counts

    @cached_property
    def component_of(self) -> Ints:
        attracts = self.pairs.weight < 0
        leader = np.unique(self.group_of, return_index=True)[1][self.group_of]
        first = np.concatenate((self.pairs.first[attracts], np.arange(self.n)))
        return connected(self.n, first, np.concatenate((self.pairs.second[attracts], leader)))

    def value(self, labels: Ints) -> float:
        inside, omitted = pairs_inside(self.pairs, labels)
        return float(inside.sum()) + omitted * (self.missing or 0.0)

    def allows(self, labels: Ints) -> bool:
        return (
            super().allows(labels)
            and not (labels[self.apart_pairs[:, 0]] == labels[self.apart_pairs[:, 1]]).any()
            and (self.missing is not None or pairs_inside(self.pairs, labels)[1] == 0)
        )


def pairs_inside(pairs: PairList, labels: Ints) -> tuple[Floats, int]:
    """The weights of the listed pairs inside clusters, and how many omitted pairs are."""
    inside = pairs.weight[labels[pairs.first] == labels[pairs.second]]
    counts = np.bincount(labels)
    return inside, int((counts * (counts - 1) // 2).sum()) - len(inside)


def to_matrix(n: int, pairs: PairList, missing: float) -> Floats:
    matrix = np.full((n, n), missing)
    matrix[pairs.first, pairs.second] = matrix[pairs.second, pairs.first] = pairs.weight
    np.fill_diagonal(matrix, 0.0)
    return matrix


def apart_matrix(n: int, apart: Ints, only_these: PairList | None) -> np.ndarray:
    """The given pairs, and every pair that `only_these` omits."""
    matrix = np.zeros((n, n), np.bool_)
    if only_these is not None:
        matrix = ~np.eye(n, dtype=np.bool_)
        first, second, _ = only_these
        matrix[first, second] = matrix[second, first] = False
    if len(apart):
        matrix[apart[:, 0], apart[:, 1]] = matrix[apart[:, 1], apart[:, 0]] = True
    return matrix
