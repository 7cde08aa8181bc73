"""The rules on clusters, as resources. This module alone says whether a cluster is allowed.

Each item uses some of each resource, and each type of cluster bounds its totals. Size is the
first resource. A capacity or a category's quota is another one. Exact sizes and named clusters
are types, and a pin is a resource that only its own type may hold.

Some rules leave a choice that bounds cannot state, such as an even spread over a free number of
clusters. They become `cases`, of which a partition must meet one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cpp_solver.core.arrays import Flags, Ints
from cpp_solver.core.jit import inner_kernel

SIZE = 0  # the resource


class Wishes(NamedTuple):
    """The item `owner[w]` must share a cluster with one of `wanted[start[w]:start[w + 1]]`."""

    owner: Ints
    start: Ints
    wanted: Ints


def no_wishes() -> Wishes:
    return Wishes(np.empty(0, np.int64), np.zeros(1, np.int64), np.empty(0, np.int64))


@dataclass(frozen=True, eq=False)
class Rules:
    usage: Ints  # items by resources; at least 1 for size, and of any sign for the others
    low: Ints  # types by resources: the bounds on a cluster's totals
    high: Ints
    fewest: Ints  # clusters of each type
    most: Ints
    min_clusters: int  # of all types together
    max_clusters: int
    wishes: Wishes = field(default_factory=no_wishes)
    cases: tuple["Rules", ...] = ()  # if there are any, the fields above only relax them
    titles: tuple[str, ...] = ("size",)  # of the first resources, for messages

    @classmethod
    def on_size(cls, size: Ints, low: int, high: int, fewest: int, most: int) -> Self:
        """From `fewest` to `most` clusters, with sizes from `low` to `high`."""
        bounds = np.array([[low]]), np.array([[high]]), np.array([fewest]), np.array([most])
        return cls(size[:, None].copy(), *bounds, fewest, most)

    @classmethod
    def of_sizes(cls, size: Ints, sizes: Sequence[int]) -> Self:
        """A cluster of each of these sizes."""
        each, count = np.unique(np.array(sizes, np.int64), return_counts=True)
        bounds = each[:, None].copy()
        return cls(size[:, None].copy(), bounds, bounds, count, count, len(sizes), len(sizes))

    @property
    def n(self) -> int:
        return len(self.usage)

    @cached_property
    def size(self) -> Ints:
        return self.usage[:, SIZE].copy()

    @cached_property
    def total_size(self) -> int:
        return int(self.size.sum())

    @cached_property
    def min_size(self) -> int:
        return int(self.low[:, SIZE].min())

    @cached_property
    def max_size(self) -> int:
        return int(self.high[:, SIZE].max())

    @property
    def typed(self) -> bool:
        return len(self.low) > 1

    @property
    def are_plain(self) -> bool:
        """The bounds on the size of a cluster and on the number of clusters are all there is."""
        return self.low.size == 1 and not (len(self.wishes.owner) or self.cases)

    @cached_property
    def bind_clusters(self) -> bool:
        """They forbid some cluster that the bounds on the number of clusters allow."""
        lightest = int(self.size.min())
        room = self.total_size - (self.min_clusters - 1) * lightest
        return not self.are_plain or self.min_size > lightest or self.max_size < room

    @property
    def bind_number(self) -> bool:
        """Some bound on the number of clusters says more than those on size do."""
        total = self.total_size
        fewest, most = -(-total // self.max_size), min(self.n, total // self.min_size)
        return self.min_clusters > fewest or self.max_clusters < most

    @cached_property
    def are_local(self) -> bool:
        """They say no more than `max_size` does, so any cluster may be split."""
        splittable = self.min_size <= self.size.min() and self.max_clusters >= self.n
        implied = -(-self.total_size // self.max_size)
        return bool(self.are_plain and splittable and self.min_clusters <= implied)

    @property
    def are_void(self) -> bool:
        return self.max_size >= self.total_size and self.are_local

    @property
    def member_counts(self) -> range:
        """The numbers of items that a cluster of an allowed size may hold."""
        fewest = -(-self.min_size // int(self.size.max()))
        return range(fewest, min(self.n, self.max_size // int(self.size.min())) + 1)

    @property
    def cluster_counts(self) -> range:
        return range(self.min_clusters, self.max_clusters + 1)

    @property
    def fixed_sizes(self) -> tuple[int, ...]:
        """The clusters' sizes, in ascending order, if there is no choice; otherwise nothing."""
        k, low = self.min_clusters, self.low[:, SIZE]
        if (low == self.high[:, SIZE]).all() and (self.fewest == self.most).all():
            return tuple(sorted(low.repeat(self.most).tolist()))
        if k != self.max_clusters or self.max_size > self.min_size + 1:
            return ()
        small, extra = divmod(self.total_size, k)
        return (small,) * (k - extra) + (small + 1,) * extra

    def merged(self, group_of: Ints) -> Self:
        """The same rules, with each group as one item."""
        usage = np.zeros((group_of.max() + 1, self.usage.shape[1]), np.int64)
        np.add.at(usage, group_of, self.usage)
        owner, start, wanted = self.wishes
        wishes = Wishes(group_of[owner], start, group_of[wanted])
        cases = tuple(case.merged(group_of) for case in self.cases)
        return replace(self, usage=usage, wishes=wishes, cases=cases)

    @cached_property
    def wanted(self) -> Flags:
        """Wishes by items: whether that item grants it."""
        owner, start, wanted = self.wishes
        grants = np.zeros((len(owner), self.n), np.bool_)
        grants[np.arange(len(owner)).repeat(np.diff(start)), wanted] = True
        return grants

    def types_fitted(self, members: Flags) -> Flags:
        """Clusters by types, from clusters by items: whether it may be one of that type."""
        fits = self._fit((members @ self.usage.astype(float)).astype(np.int64))
        if len(owner := self.wishes.owner):
            granted = members @ self.wanted.T.astype(np.float32) > 0
            fits &= (granted | ~members[:, owner]).all(axis=1, keepdims=True)
        return fits

    def types_of(self, labels: Ints) -> Ints | None:
        """A type for each cluster of this partition, or None if it breaks a rule."""
        if not self.min_clusters <= labels.max() + 1 <= self.max_clusters:
            return None
        if self.cases and all(case.types_of(labels) is None for case in self.cases):
            return None
        totals = np.zeros((labels.max() + 1, self.usage.shape[1]), np.int64)
        np.add.at(totals, labels, self.usage)
        if not self._grants(labels):
            return None
        fits = self._fit(totals)
        if not fits.any(axis=1).all() or len(fits) > self.most.sum():
            return None
        types = fits.argmax(axis=1) if fits.sum() == len(fits) else self._matched(fits)
        count = np.bincount(types, minlength=len(self.low))
        valid = (self.fewest <= count).all() and (count <= self.most).all()
        return types if valid and fits[np.arange(len(types)), types].all() else None

    def slot_types(self) -> tuple[Ints, int]:
        """A type for each cluster that there may be; so many of the first must be used."""
        types = np.arange(len(self.low))
        spare = np.minimum(self.most, self.n) - self.fewest
        required = types.repeat(self.fewest)
        return np.concatenate((required, types.repeat(spare.clip(0)))), len(required)

    def _fit(self, totals: Ints) -> Flags:
        return ((self.low <= totals[:, None]) & (totals[:, None] <= self.high)).all(axis=2)  # type: ignore[return-value]

    def _grants(self, labels: Ints) -> bool:
        owner, start, wanted = self.wishes
        if not len(owner):
            return True
        together = labels[wanted] == labels[owner].repeat(np.diff(start))
        return bool(np.logical_or.reduceat(together, start[:-1]).all())

    def _matched(self, fits: Flags) -> Ints:
        """Give as many clusters as possible a slot that they fit, and the required slots first."""
        from scipy.optimize import linear_sum_assignment

        slots, required = self.slot_types()
        worth = fits[:, slots] * (len(slots) + (np.arange(len(slots)) < required))
        types, (clusters, chosen) = np.zeros(len(fits), np.int64), linear_sum_assignment(-worth)
        types[clusters] = slots[chosen]
        return types


@inner_kernel
def misfit(total: int, low: int, high: int) -> int:
    """For kernels: how far a cluster's total of a resource lies outside its bounds."""
    return max(0, low - total, total - high)
