"""Every partition's matrix lies in the cone and obeys every row."""

import numpy as np
import pytest

from cpp_solver.solvers.semidefinite.branch_and_bound import rounded
from cpp_solver.solvers.semidefinite.cone import inequalities
from tests.solvers.semidefinite.samples import Sample, exact, random_cuts

SLACK = 1e-12


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(80))
def test_a_partition_lies_in_the_cone_and_obeys_the_rows(seed):
    sample, rng = Sample(seed), np.random.default_rng(seed)
    cone = sample.cone
    rows = inequalities(cone, random_cuts(rng, len(cone.mass)))
    for chosen in rng.permutation(len(sample.values))[:12]:
        labels, value = sample.partitions[chosen], sample.values[chosen]
        cost = exact(cone.cost) * sample.matrix(labels)
        assert cost.sum() - value <= 2**-53 * np.abs(cost).sum()
        assert value - cost.sum() <= SLACK * sample.problem.largest_weight
        z = sample.matrix(labels).astype(float)
        assert not z[cone.apart].any()
        assert z[z > 0].min() >= cone.lowest and (z.max(axis=1) <= cone.highest).all()
        assert cone.trace[0] - SLACK <= z.diagonal() @ cone.mass <= cone.trace[1] + SLACK
        assert np.linalg.eigvalsh(z - cone.floor)[0] > -SLACK
        sums = np.bincount(rows.row, rows.coefficient * z.ravel()[rows.cell], len(rows.least))
        assert (sums >= rows.least - SLACK).all()
        found = rounded(cone, z)
        assert np.array_equal(found[:, None] == found, z > 0)


def test_a_cut_counts_the_pairs_of_its_signs_in_each_cluster():
    sample, rng = Sample(1), np.random.default_rng(0)
    n = len(sample.cone.mass)
    cuts = random_cuts(rng, n, 300)
    rows = inequalities(sample.cone._replace(limits=(), squares=()), cuts)
    labels = rng.integers(3, size=n)
    same = (labels[:, None] == labels).ravel()
    sums = np.bincount(rows.row, rows.coefficient * same[rows.cell], len(cuts))
    for cut, found in zip(cuts, sums, strict=True):
        signs = np.bincount(labels[np.abs(cut) - 1], np.sign(cut))
        assert found == signs @ (signs - 1) / 2
    # The sweep takes a row's norm from its entries, so none may be listed twice.
    assert len(np.unique(rows.row * n * n + rows.cell)) == len(rows.cell)
