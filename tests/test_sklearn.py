"""`CliquePartition` behaves as scikit-learn expects of a clusterer."""

import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from cpp_solver.model.options import Parameters
from cpp_solver.sklearn import CliquePartition

SHOPS = pd.DataFrame({"x": [0, 1, 8, 9], "kind": list("ppqq")}, index=list("abcd"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([CliquePartition(method="heuristic")])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_parameters_are_the_keywords_of_solve():
    defaults = {field.name: field.default for field in fields(Parameters)}
    assert CliquePartition().get_params() == defaults | {"metric": "euclidean"}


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
