"""Where ADMM starts: from the parent's iterate, or from a guess at the root."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.relaxations.semidefinite.admm import Iterate, centred_norm
from cpp_solver.relaxations.semidefinite.cone import Cone

OUTLIER = 10  # times the usual reach; a cost that is levelled too far rises again quickly


class WarmStart(NamedTuple):
    group_of: Ints
    iterate: Iterate

    @classmethod
    def of(cls, group_of: Ints, iterate: Iterate) -> "WarmStart":
        """Compact, since every open node holds one."""
        iterate = iterate.binding()
        together, cuts = iterate.together.astype(np.float32), iterate.cuts.astype(np.int16)
        return cls(group_of, iterate._replace(together=together, cuts=cuts))

    def merged(self, cone: Cone, group_of: Ints) -> Iterate:
        """The iterate on these coarser groups: Z is averaged, and multipliers add up."""
        together, reduced, cuts, prices, penalty = self.iterate
        old = len(together)
        becomes = np.empty(old, np.int64)
        becomes[self.group_of] = group_of
        adding = csr_array((np.ones(old), (becomes, np.arange(old))))
        shares = np.bincount(self.group_of) / np.bincount(group_of)[becomes]
        averaging = csr_array((shares, (becomes, np.arange(old))))
        by_group = len(cone.limits) * old
        limit_prices = (adding @ prices[:by_group].reshape(-1, old).T).T
        return Iterate(
            averaging @ (averaging @ together).T,
            adding @ (adding @ reduced).T,
            np.concatenate([[0], becomes + 1, -becomes[::-1] - 1])[cuts],
            np.append(limit_prices, prices[by_group:]),
            penalty,
        )


def cold_start(cone: Cone, cost: Floats) -> Iterate:
    n, total, clusters = len(cost), cone.mass.sum(), cone.max_clusters
    reduced, root = _levelled(cone, cost), np.sqrt(cone.mass)
    spread = centred_norm(reduced / root / root[:, None], root / np.sqrt(total))
    solution = clusters**0.5 if cone.normalised else total / clusters**0.5
    together, cuts = np.zeros((n, n), np.float32), np.empty((0, 2), np.int64)
    prices = np.zeros(len(cone.limits) * n + len(cone.squares))
    return Iterate(together, reduced, cuts, prices, spread / solution or 1.0)


def _levelled(cone: Cone, cost: Floats) -> Floats:
    """Distances, cut off at a cluster's width. Wider pairs will be apart, which prices the rest."""
    if cost.min() < 0:
        return cost
    near = len(cost) // cone.max_clusters if cone.max_clusters > 2 else len(cost) * 9 // 10
    each = cost / cone.mass / cone.mass[:, None]
    reach = np.partition(each, near, axis=1)[:, near] / 2
    if not reach.all():
        return cost
    reach = reach.clip(max=OUTLIER * np.median(reach))
    return np.minimum(each, reach + reach[:, None], out=each) * cone.mass * cone.mass[:, None]
