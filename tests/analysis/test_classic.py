import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import cpp_solver as cpp
from cpp_solver.analysis.choices import LINKAGES, METHODS, STARTS

GROUPS = [0] * 4 + [1] * 4 + [2] * 4


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_clear_groups_and_none_beats_the_optimum(blobs, method):
    found = cpp.run_classic(blobs, method, 3, compare=True)
    assert found.labels.tolist() == GROUPS
    assert found.best.status == "optimal"
    assert found.from_best >= 0


@pytest.mark.parametrize("method", ["k-means", "cosine", "fuzzy"])
@pytest.mark.parametrize("start", STARTS)
def test_every_start_serves(blobs, method, start):
    assert cpp.run_classic(blobs, method, 3, start=start).labels.tolist() == GROUPS


@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_a_linkage_of_a_matrix_is_cut_as_scipy_cuts_it(method):
    distances = np.random.default_rng(2).random(190)
    found = cpp.run_classic(distances, method, 5, metric="precomputed")
    expected = fcluster(linkage(distances, method), 5, "maxclust")
    assert adjusted_rand_score(expected, found.labels) == 1


@pytest.mark.parametrize("method", LINKAGES)
def test_tied_merges_still_give_k_clusters(method):
    assert cpp.run_classic(np.arange(8.0)[:, None], method, 3).n_clusters == 3


def test_the_widest_gap_and_the_elbow_find_k(blobs):
    assert cpp.run_classic(blobs, "average").n_clusters == 3
    assert cpp.elbow(blobs, 8).bend == 3


def test_cosine_ignores_lengths():
    found = cpp.run_classic([[1, 0], [100, 0], [0, 1], [0, 100]], "cosine", 2)
    assert found.labels.tolist() == [0, 0, 1, 1]
    assert found.cohesion == pytest.approx(4)


def test_an_item_halfway_belongs_half_to_each_fuzzy_cluster():
    found = cpp.run_classic([[0.0], [0.0], [5.0], [10.0], [10.0]], "fuzzy", 2)
    assert found.memberships[2] == pytest.approx([0.5, 0.5], abs=0.01)
    assert found.memberships.argmax(axis=1).tolist() == found.labels.tolist()


@pytest.mark.parametrize(
    ("method", "k", "options", "message"),
    [
        ("kmeans", 2, {}, "Did you mean 'k-means'"),
        ("k-means", None, {}, "needs n_clusters"),
        ("k-means", 5, {}, "5 clusters need 5 items"),
        ("k-means", 4, {}, "fewer than 4 points differ"),
        ("k-means", 2, {"min_size": 2}, "no option 'min_size'"),
        ("k-means", 2, {"metric": "manhattan"}, "the metric euclidean"),
        ("k-means", 2, {"time_limit": 1}, "only compare"),
        ("single", 2, {"restarts": 3}, "no such setting"),
        ("fuzzy", 2, {"fuzziness": 1}, "above 1"),
        ("cosine", 2, {}, "item 0 is all zeros"),
    ],
)
def test_bad_input_is_named(method, k, options, message):
    with pytest.raises(cpp.InputError, match=message):
        cpp.run_classic([[0, 0], [1, 2], [1, 2], [5, 1]], method, k, **options)


def test_distances_are_not_taken_for_points():
    with pytest.raises(cpp.InputError, match="look like distances"):
        cpp.run_classic(cpp.seminar_data().matrix, "single", 2)


def test_the_elbow_marks_what_is_not_proved(blobs):
    found = cpp.elbow(blobs, 3)
    assert found.proved == [False] * 3 and "not proved" in found.summary()
    assert not any(point["proved_optimal"] for point in found.to_dict()["curve"])
    compared = cpp.elbow(blobs, 3, compare=True)
    assert compared.proved == [True] * 3 and "not proved" not in compared.summary()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_elbow_is_no_higher_than_scikit_learns_on_outliers(seed):
    rng = np.random.default_rng(seed)
    points = np.vstack((rng.normal(size=(300, 2)), 60 * rng.normal(size=(6, 2))))
    for k, found in enumerate(cpp.elbow(points, 8).clusterings, 1):
        theirs = KMeans(k, n_init=10, random_state=seed).fit(points).inertia_
        assert found.objective <= theirs * (1 + 1e-9)
