"""A clique problem that is held as a list of pairs, with no matrix."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import row_blocks
from cpp_solver.io.instance import NullModel, PairList
from cpp_solver.model.groups import connected
from cpp_solver.model.problem import SAMPLE, Problem


class Network(NamedTuple):
    """For kernels. The pair i, j weighs `out[i] * into[j] + into[i] * out[j]`, plus its entry.

    The entries of item i are `start[i]:start[i + 1]`.
    """

    start: Ints
    neighbor: Ints
    weight: Floats
    out: Floats
    into: Floats
    size: Ints


@dataclass(frozen=True, eq=False)
class SparseProblem(Problem):
    """Its `weights` and `apart` are empty, its rules are local, and no omitted pair attracts."""

    pairs: PairList = field(kw_only=True)  # with their whole weights
    apart_pairs: Ints = field(kw_only=True)
    missing: float | None = field(kw_only=True)  # an omitted pair's weight; None forbids it
    null_model: NullModel | None = field(kw_only=True, default=None)  # its weight, in place of that

    def with_null_model(self, model: NullModel) -> Self:
        first, second, weight = self.pairs
        return replace(
            self, pairs=PairList(first, second, weight + model.of(first, second)), null_model=model
        )

    @cached_property
    def omitted(self) -> NullModel:
        """The weights of the omitted pairs, in either case."""
        halves = np.full(self.n, (self.missing or 0.0) / 2)
        return self.null_model or NullModel(np.ones(self.n), halves, self.integral)

    @cached_property
    def largest_weight(self) -> float:
        return float(
            np.abs(self.pairs.weight).max(
                initial=2 * self.omitted.out.max() * self.omitted.into.max()
            )
        )

    @cached_property
    def least_weight(self) -> float:
        return float(self.pairs.weight.min(initial=0.0))

    @cached_property
    def pulls(self) -> tuple[float, float]:
        attraction = -float(self.pairs.weight.sum(where=self.pairs.weight < 0))
        return attraction, self.value(np.zeros(self.n, np.int64)) + attraction

    def sample_of_weights(self) -> Floats:
        return self.pairs.weight[:: 1 + len(self.pairs.weight) // SAMPLE]

    def exponents_inside(self, labels: Ints) -> Ints:
        inside, omitted = pairs_inside(self.pairs, labels)
        typical = np.median(self.omitted.out) * np.median(self.omitted.into) * 2
        exponents = np.abs(np.append(inside, typical)).view(np.int64) >> 52
        counts = np.bincount(exponents[:-1], minlength=2048)
        counts[exponents[-1]] += omitted
        return counts

    @cached_property
    def component_of(self) -> Ints:
        attracts = self.pairs.weight < 0
        leader = np.unique(self.group_of, return_index=True)[1][self.group_of]
        first = np.concatenate((self.pairs.first[attracts], np.arange(self.n)))
        return connected(self.n, first, np.concatenate((self.pairs.second[attracts], leader)))

    def joined_components(self) -> Ints:
        """Make each component one cluster, where that is allowed and gains. Others stay apart.

        This is the usual way to merge records by their likely matches, and it takes one pass.
        """
        (first, second, weight), component_of = self.pairs, self.component_of
        counts, inside = np.bincount(component_of), component_of[first] == component_of[second]
        owner = component_of[first[inside]]
        omitted = counts * (counts - 1) // 2 - np.bincount(owner, minlength=len(counts))
        listed = (weight - self.omitted.of(first, second))[inside]
        cost = np.bincount(owner, listed, len(counts)) + self.omitted.inside(component_of)
        joins = (cost < 0) & (np.bincount(component_of, self.rules.size) <= self.rules.max_size)
        if self.missing is None:
            joins &= omitted == 0
        one, other = component_of[self.apart_pairs.T]
        joins[one[one == other]] = False
        return np.where(joins[component_of], self.n + component_of, self.group_of)

    @cached_property
    def pair_of_entry(self) -> Ints:
        """The network's entries stand for these of the listed pairs, and then of the apart ones."""
        return self._by_item % len(self._ends[0])

    @cached_property
    def network(self) -> Network:
        """A forbidden pair repels more than all else attracts one of its items."""
        (first, second, weight), omitted, ends = self.pairs, self.omitted, self._ends
        attraction = np.bincount(np.append(first, second), np.tile(-weight.clip(max=0), 2), self.n)
        never = 2 * np.bincount(self.group_of, attraction).max() + 1
        if self.missing is None:
            omitted = omitted._replace(into=np.full(self.n, never / 2))
        entries = np.append(
            weight - omitted.of(first, second), np.full(len(self.apart_pairs), never)
        )
        start = np.append(0, np.bincount(ends.ravel(), minlength=self.n).cumsum())
        neighbor, weight = ends[::-1].ravel()[self._by_item], entries[self.pair_of_entry]
        return Network(start, neighbor, weight, omitted.out, omitted.into, self.rules.size)

    @cached_property
    def _ends(self) -> Ints:
        return np.hstack((self.pairs[:2], self.apart_pairs.T))

    @cached_property
    def _by_item(self) -> Ints:
        return np.argsort(self._ends.ravel(), kind="stable")

    def dense(self) -> Problem:
        unlisted = self.pairs._replace(weight=np.zeros(len(self.pairs.weight)))
        weights = to_matrix(self.n, unlisted, self.missing or 0.0, self.null_model)
        first, second, weight = self.pairs
        weights[first, second] = weights[second, first] = weight
        apart = apart_matrix(self.n, self.apart_pairs, self.pairs if self.missing is None else None)
        return Problem(
            weights, apart, self.group_of, self.rules, self.criterion, False, self.integral
        )

    def value(self, labels: Ints) -> float:
        (first, second, weight), model = self.pairs, self.null_model
        if model is None:
            inside, omitted = pairs_inside(self.pairs, labels)
            return float(inside.sum()) + omitted * (self.missing or 0.0)
        listed = (weight - model.of(first, second))[labels[first] == labels[second]]
        return float(listed.sum() + model.inside(labels).sum())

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


def to_matrix(n: int, pairs: PairList, missing: float, model: NullModel | None = None) -> Floats:
    matrix = np.full((n, n), missing)
    matrix[pairs.first, pairs.second] = matrix[pairs.second, pairs.first] = pairs.weight
    for rows in row_blocks(n) if model else ():
        matrix[rows] += model.of(np.arange(n)[rows, None], slice(None))  # type: ignore[union-attr]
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
