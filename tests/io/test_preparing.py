"""What `solve` accepts in memory."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

from cpp_solver import InputError, read
from cpp_solver.io.preparing import prepare
from tests.io.weights import by_pair, weights_by_pair

MATRIX = np.array([[0.0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]])
NAMES = ["a", "b", "c", "d"]
FRAME = pd.DataFrame(MATRIX, NAMES, NAMES)


@pytest.mark.parametrize(
    "data",
    [
        MATRIX.tolist(),
        MATRIX.astype(np.int8),
        MATRIX.astype(object),
        np.asfortranarray(MATRIX),
        np.broadcast_to(MATRIX, (4, 4)),
        MATRIX + np.eye(4),
        np.triu(MATRIX),
        squareform(MATRIX),
        pd.DataFrame(MATRIX),
    ],
)
def test_a_matrix_becomes_clean_and_the_original_stays(data):
    original = np.array(data)
    instance = prepare(data)
    assert np.array_equal(instance.matrix, MATRIX)
    assert instance.matrix.dtype == np.float64
    assert instance.matrix.flags.c_contiguous and instance.matrix.flags.writeable
    assert list(instance.names) == [0, 1, 2, 3]
    assert np.array_equal(data, original)


def test_a_clean_matrix_is_not_copied():
    assert prepare(MATRIX).matrix is MATRIX


def test_noise_is_averaged_across_blocks_of_rows():
    random = np.random.default_rng(0)
    exact = squareform(random.uniform(1, 2, 600 * 599 // 2))
    matrix = prepare(exact + 1e-11 * random.random(exact.shape)).matrix
    assert np.array_equal(matrix, matrix.T)
    assert np.allclose(matrix, exact, rtol=1e-10, atol=0)


@pytest.mark.parametrize(
    "data",
    [
        FRAME,
        FRAME[NAMES[::-1]],
        FRAME.reset_index(),
        FRAME.reset_index(drop=True),
        FRAME.astype("Float64"),
        FRAME.stack().reset_index(),
        nx.from_pandas_adjacency(FRAME),
        nx.from_pandas_adjacency(FRAME, nx.DiGraph),
    ],
)
def test_frames_and_graphs_bring_their_names(data):
    assert weights_by_pair(data) == by_pair(NAMES, MATRIX)


def test_a_graph_keeps_the_callers_own_nodes():
    assert prepare(nx.grid_2d_graph(1, 2)).names == [(0, 0), (0, 1)]


def test_a_sparse_matrix_of_any_order_stays_a_list_with_its_stored_zeros():
    n = 200_000
    instance = prepare(sparse.coo_array(([2.0, 0.0], ([n - 1, 1], [5, 2])), (n, n)))
    assert [column.tolist() for column in instance.pairs] == [[1, 5], [2, n - 1], [0, 2]]
    assert instance.pairs.first.dtype == np.int64


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ([[0, 1], [2, 0]], {}, "row 0, column 1 holds 1, but row 1, column 0 holds 2"),
        (1e-12 * np.array([[0, 1], [2, 0]]), {}, "not symmetric"),
        (np.where(MATRIX == 4, np.nan, MATRIX), {}, "row 1, column 2 is missing"),
        (np.ma.masked_equal(MATRIX, 4), {}, "row 1, column 2 is missing"),
        ([1, 2, np.inf], {}, "row 1, column 2 is infinite"),
        ([[0, 1], [1]], {}, "row 1 has 1 entries"),
        ([[0, "x"], [1, 0]], {}, "row 0, column 1 holds 'x'"),
        (MATRIX * 1j, {}, "no real number"),
        (MATRIX[:3], {}, "3 rows and 4 columns.*metric"),
        ([1, 2, 3, 4], {}, "4 numbers fill no triangle"),
        (np.zeros((2, 2, 2)), {}, "shape"),
        (None, {}, "NoneType"),
        ("towns.csv", {}, r"cpp_solver.read\('towns.csv'\)"),
        (FRAME.rename(index={"d": "e"}), {}, "row 'e' has no column"),
        (nx.DiGraph([(0, 1, {"weight": 1}), (1, 0, {"weight": 2})]), {}, "two weights"),
        (nx.Graph([(0, 1, {"weight": "far"})]), {}, "from 0 to 1 has the weight 'far'"),
        (nx.path_graph(2), {"metric": "euclidean"}, "graph"),
        (MATRIX, {"standardize": True}, "needs a metric"),
        (MATRIX, {"metric": "euclidian"}, "Did you mean 'euclidean'"),
        (np.broadcast_to(1, (10**6, 10**6)), {}, "past the limit"),
        (np.zeros(10_001), {"metric": "euclidean"}, "past the limit"),
    ],
)
def test_unusable_data_is_refused_with_the_cause(data, options, cause):
    with pytest.raises(InputError, match=cause):
        prepare(data, **options)


def test_distances_passed_as_points_are_refused_until_their_columns_are_listed():
    with pytest.raises(InputError, match="look like a matrix of distances.*columns"):
        prepare(MATRIX, metric="euclidean")
    assert prepare(MATRIX, metric="manhattan", columns=range(4)).matrix[0, 1] == 6


def test_a_series_indexed_by_pairs_is_no_condensed_matrix():
    instance = prepare(pd.Series({("a", "b"): 1, ("b", "c"): 2, ("c", "d"): 3}))
    assert list(instance.names) == NAMES
    assert instance.pairs.weight.tolist() == [1, 2, 3]


def test_text_is_set_aside_whenever_the_metric_is_given(save):
    path = save("name,side,x,y\na,west,1,0\nb,west,2,1\nc,east,5,4\nd,east,8,3\ne,east,7,3\n")
    late = prepare(read(path), metric="euclidean")
    assert np.array_equal(late.matrix, prepare(read(path, metric="euclidean")).matrix)
    assert "compared on x, y (quantitative)" in late.notes
