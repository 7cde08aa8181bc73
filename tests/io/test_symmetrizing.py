"""The two directions of a pair combine alike, however the weights are given."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cpp_solver import InputError, read
from cpp_solver.io.preparing import prepare
from tests.io.weights import by_pair, weights_by_pair

ARCS = [(0, 1, 2.0), (1, 0, 5.0), (2, 1, 3.0), (2, 3, -4.0), (3, 2, -4.0), (3, 3, 9.0)]
COMBINED = {"sum": np.sum, "mean": np.mean, "min": np.min, "max": np.max}


def lists(save, arcs):
    frame = pd.DataFrame(arcs, columns=["from", "to", "score"])
    return [
        frame,
        frame.set_index(["from", "to"])["score"],
        read(save(frame.to_csv(index=False))),
        nx.DiGraph([(i, j, {"weight": weight}) for i, j, weight in arcs]),
        sparse.coo_array((frame["score"], (frame["from"], frame["to"])), (4, 4)),
    ]


@pytest.mark.parametrize("missing", [0, -1.5])
@pytest.mark.parametrize("way", COMBINED)
def test_a_list_equals_the_matrix_with_missing_in_its_gaps(save, way, missing):
    full = np.full((4, 4), float(missing))
    for i, j, weight in ARCS:
        full[i, j] = weight
    expected = by_pair(range(4), COMBINED[way]([full, full.T], axis=0))
    original = full.copy()
    for data in (full, pd.DataFrame(full), read(save(pd.DataFrame(full).to_csv()))):
        assert weights_by_pair(data, symmetrize=way) == expected
    assert np.array_equal(full, original)
    for data in lists(save, ARCS):
        omitted = prepare(data, symmetrize=way, missing=missing).missing
        listed = weights_by_pair(data, symmetrize=way, missing=missing)
        assert dict.fromkeys(expected, omitted) | listed == expected


@pytest.mark.parametrize(
    ("arcs", "options", "cause"),
    [
        (ARCS, {}, "two weights, 2 one way and 5 the other.*--symmetrize"),
        (ARCS[2:], {}, "listed both ways, but .* only one way.*--symmetrize"),
        (ARCS, {"symmetrize": "sum"}, "only one way.*--missing"),
        (ARCS, {"symmetrize": "avg"}, "no way to symmetrize 'avg'"),
    ],
)
def test_directions_are_never_combined_on_a_guess(save, arcs, options, cause):
    for data in lists(save, arcs):
        with pytest.raises(InputError, match=cause):
            prepare(data, **options)


def test_a_pair_is_forbidden_if_either_direction_is(save):
    weights = weights_by_pair(lists(save, ARCS)[0], symmetrize="max", missing="forbid")
    assert weights == {frozenset("01"): 5, frozenset("23"): -4}


def test_zeros_in_one_half_are_weights_once_symmetrize_is_given():
    assert prepare([[0, 4], [0, 0]]).matrix[1, 0] == 4
    assert prepare([[0, 4], [0, 0]], symmetrize="mean").matrix[1, 0] == 2


def test_symmetrize_is_refused_where_a_pair_has_one_weight(save):
    for data in (nx.path_graph(3), [1, 2, 3], [[0, 1], [None, 0]], read(save("a\nb,1\nc,2,3"))):
        with pytest.raises(InputError, match="symmetrize does not apply"):
            prepare(data, symmetrize="sum")
    with pytest.raises(InputError, match="symmetrize does not apply"):
        prepare([[0], [1]], metric="euclidean", symmetrize="sum")


def test_parallel_edges_add_up():
    assert prepare(nx.MultiGraph([(0, 1), (1, 0), (0, 1)])).pairs.weight.tolist() == [3]


def test_the_nan_that_stack_keeps_is_no_weight():
    upper = pd.DataFrame([[None, 1, 2], [None, None, 3], [None] * 3], [*"abc"], [*"abc"], float)
    for data in (upper.stack(), upper.stack().reset_index()):
        assert weights_by_pair(data) == by_pair("abc", upper.to_numpy())
    instance = prepare(pd.Series({("a", "b"): None, ("a", "c"): None, ("b", "c"): 3}))
    assert (instance.names, instance.pairs.weight.tolist()) == (["b", "c", "a"], [3])
