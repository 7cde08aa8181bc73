"""`CliquePartition` behaves as scikit-learn expects of a clusterer."""

import pickle
from dataclasses import fields

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from cpp_solver.model.options import Parameters
from cpp_solver.sklearn import CliquePartition

SHOPS = pd.DataFrame({"x": [0, 1, 8, 9], "kind": list("ppqq")}, index=list("abcd"))


def contradictory_checks(estimator):
    if estimator.metric != "precomputed":
        return {}
    return {"check_clustering": "it passes points, which check_nonsquare_error needs refused"}


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        CliquePartition(method="heuristic"),
        CliquePartition(method="heuristic", metric="precomputed"),
        CliquePartition(2, criterion="p-median"),
    ],
    expected_failed_checks=contradictory_checks,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_parameters_are_the_keywords_of_solve():
    defaults = {field.name: field.default for field in fields(Parameters)}
    assert CliquePartition().get_params() == defaults | {
        "metric": "euclidean",
        "random_state": None,
        "n_jobs": None,
    }


def test_a_frame_keeps_its_names_and_kinds_through_cloning_and_pickling():
    model = clone(CliquePartition(metric="gower", min_size=2, cannot_link=[("a", "c")]))
    model = pickle.loads(pickle.dumps(model.fit(SHOPS)))
    assert model.result_.clusters == [["a", "b"], ["c", "d"]]
    assert model.labels_.tolist() == [0, 0, 1, 1]
    assert (model.n_clusters_, model.objective_) == (2, pytest.approx(1 / 9))
    assert model.feature_names_in_.tolist() == ["x", "kind"]


def test_samples_whose_index_repeats_are_numbered():
    model = CliquePartition(2).fit(SHOPS[["x"]].iloc[[0, 0, 3]])
    assert model.result_.clusters == [[0, 1], [2]]


def test_distances_may_be_precomputed():
    x = SHOPS["x"].to_numpy()
    model = CliquePartition(2, metric="precomputed").fit(np.abs(x[:, None] - x))
    assert model.objective_ == 2


def test_an_unproved_partition_draws_a_warning():
    points = np.random.default_rng(0).random((40, 5))
    with pytest.warns(ConvergenceWarning, match="not proved"):
        CliquePartition(min_size=7, method="heuristic", time_limit=0.5).fit(points)


def test_no_partition_is_an_error_that_says_why():
    with pytest.raises(ValueError, match="infeasible"):
        CliquePartition(3, min_size=2, columns=["x"]).fit(SHOPS)


def test_numbers_beside_text_in_a_list_stay_numbers():
    rows = [[5, "x"], [70, "x"], [6, "x"], [71, "x"]]
    assert CliquePartition(2, metric="gower").fit_predict(rows).tolist() == [0, 1, 0, 1]


def test_precomputed_needs_a_square_frame():
    pairs = pd.DataFrame({"from": [0, 0, 1, 4], "to": [1, 2, 2, 5], "weight": [1.0, 2, 3, 4]})
    with pytest.raises(ValueError, match="square"):
        CliquePartition(2, metric="precomputed", missing=9).fit(pairs)


def test_radians_are_not_taken_for_degrees():
    places = np.array([[60, 179], [61, -179], [60, 10], [61, 12]])
    model = CliquePartition(2, metric="haversine")
    assert model.fit_predict(places).tolist() == [0, 0, 1, 1]
    with pytest.raises(ValueError, match="radians"):
        model.fit(np.radians(places))


def test_all_singletons_draw_a_warning(blobs):
    with pytest.warns(UserWarning, match="n_clusters"):
        CliquePartition().fit(blobs)


def test_random_state_is_the_seed(blobs):
    assert CliquePartition(3, random_state=7).fit(blobs).result_.options["seed"] == 7
    assert (
        CliquePartition(3, random_state=np.random.RandomState(0)).fit(blobs).result_.options["seed"]
    )
    with pytest.raises(ValueError, match="not both"):
        CliquePartition(3, random_state=7, seed=1).fit(blobs)


def test_k_means_predicts_and_scores_as_scikit_learns_does(blobs):
    ours, new = CliquePartition(3, criterion="k-means").fit(blobs), blobs[::-1] * 0.4 + 3
    theirs = KMeans(3, init=blobs[::4], n_init=1).fit(blobs)
    assert ours.cluster_centers_ == pytest.approx(theirs.cluster_centers_)
    assert ours.predict(new).tolist() == theirs.predict(new).tolist()
    assert ours.score(new) == pytest.approx(theirs.score(new))
    assert not hasattr(CliquePartition(3), "predict") and not hasattr(ours, "medoid_indices_")


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "manhattan", "standardize": True},
        {"metric": "cosine", "standardize": True},
        {"metric": "haversine"},
        {"metric": "gower"},
        {"metric": "gower", "ordinal": ["a"], "nominal": ["b"]},
        {"metric": "seuclidean"},
        {"metric": "mahalanobis", "criterion": "radius", "aggregate": "worst"},
        {"metric": "euclidean", "criterion": "k-means", "standardize": True},
    ],
)
def test_a_fitted_sample_costs_what_it_did_in_the_fit(options):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.integers(0, 60, 12), "b": rng.integers(0, 4, 12) * 9})
    if options["metric"] == "gower":
        X["kind"] = rng.choice(list("pqr"), 12)
    model = CliquePartition(3, **{"criterion": "p-median"} | options).fit(X)
    one_by_one = [-model.score(X.iloc[[row]]) for row in range(12)]
    combined = max(one_by_one) if model.aggregate == "worst" else sum(one_by_one)
    assert [combined, -model.score(X[::-1])] == pytest.approx([model.objective_] * 2)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_grid_search_finds_the_number_of_clusters(blobs, metric):
    X = cdist(blobs, blobs) if metric == "precomputed" else blobs
    model = CliquePartition(criterion="p-median", metric=metric)
    folds = KFold(4, shuffle=True, random_state=0)
    best = GridSearchCV(model, {"n_clusters": [1, 2, 3]}, cv=folds).fit(X).best_estimator_
    assert (best.medoid_indices_ // 4).tolist() == [0, 1, 2]
    assert best.predict(X).tolist() == best.labels_.tolist()


@pytest.mark.parametrize(("n_jobs", "workers"), [(None, 1), (2, 2), (-1, joblib.cpu_count())])
def test_n_jobs_has_scikit_learns_meaning(blobs, n_jobs, workers):
    assert CliquePartition(3, n_jobs=n_jobs).fit(blobs).result_.options["workers"] == workers


@pytest.mark.parametrize("criterion", ["k-means", "p-median"])
def test_a_weight_counts_as_that_many_samples(blobs, criterion):
    weights = np.arange(12) % 3 + 1
    weighted = CliquePartition(3, criterion=criterion).fit(blobs, sample_weight=weights)
    repeated = CliquePartition(3, criterion=criterion).fit(blobs.repeat(weights, axis=0))
    assert weighted.cluster_centers_ == pytest.approx(repeated.cluster_centers_)
    assert -weighted.score(blobs, sample_weight=weights) == pytest.approx(repeated.objective_)
    with pytest.raises(ValueError, match="p-median"):
        CliquePartition(3).fit(blobs, sample_weight=weights)


def test_one_sample_weight_serves_for_all(blobs):
    ours = CliquePartition(3, criterion="k-means").fit(blobs, sample_weight=2)
    theirs = KMeans(3, n_init=10, random_state=0).fit(blobs, sample_weight=2)
    assert ours.score(blobs, sample_weight=2) == pytest.approx(-theirs.inertia_)
    assert ours.result_.objective == pytest.approx(theirs.inertia_)
    with pytest.raises(ValueError, match="sample_weight"):
        ours.fit(blobs, sample_weight=[1, 2])


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_it_predicts_from_a_sparse_matrix(blobs, metric):
    new = blobs + 0.1
    known, new = (blobs, new) if metric == "euclidean" else (cdist(blobs, blobs), cdist(new, blobs))
    fitted = CliquePartition(3, criterion="p-median", metric=metric).fit(known)
    assert fitted.predict(csr_array(new)).tolist() == fitted.labels_.tolist()
    assert fitted.score(csr_array(new)) == pytest.approx(fitted.score(new))
