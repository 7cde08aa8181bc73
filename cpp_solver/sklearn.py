"""`solve` as a scikit-learn clusterer."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from cpp_solver.api import solve
from cpp_solver.core.errors import InputError
from cpp_solver.io.distances import CATEGORY_METRICS, MIXED_METRICS
from cpp_solver.model.options import ENTRIES, Parameters
from cpp_solver.model.result import Status


@dataclass(eq=False, repr=False)
class CliquePartition(ClusterMixin, BaseEstimator, Parameters):
    """Exact clustering. The parameters are those of `cpp_solver.solve`, but `X` holds points.

    With plain distances, give `n_clusters`, `min_size` or `threshold`: otherwise every
    sample is best left alone. A DataFrame's index names the samples in links and in `result_`.

    Attributes
    ----------
    labels_ : the cluster of each sample, from 0.
    n_clusters_ : the number of clusters.
    objective_ : the value of the criterion.
    result_ : the whole `Result`, with its status and bounds.

    Examples
    --------
    >>> CliquePartition(min_size=2).fit_predict([[0], [1], [10], [11]]).tolist()
    [0, 0, 1, 1]
    """

    n_clusters: int | None = None
    _: KW_ONLY
    metric: str = "euclidean"

    def fit(self, X: Any, y: object = None) -> Self:
        """Partition the samples. Warns if the partition is not proved optimal."""
        is_frame = hasattr(X, "iloc")  # its index and dtypes must reach the solver
        X = validate_data(
            self,
            X,
            skip_check_array=is_frame,
            accept_sparse=("csr", "csc", "coo"),
            dtype=None if self.metric in CATEGORY_METRICS else "numeric",
            ensure_all_finite=self.metric not in MIXED_METRICS,
        )
        if is_frame and not X.index.is_unique:  # as after resampling
            X = X.reset_index(drop=True)
        options = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if value is not None and value is not ENTRIES[name].default
        }
        result = solve(X, **options)
        if result.labels is None:
            raise InputError(
                f"no partition of n_samples={len(result.names)} ({result.status}): {result.message}"
            )
        self.result_ = result
        self.labels_ = result.labels
        self.n_clusters_ = len(result.clusters or ())
        self.objective_ = result.objective
        if result.status != Status.OPTIMAL:
            warnings.warn(
                f"the partition is not proved optimal (gap {result.gap:.2%}): {result.message}",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric in MIXED_METRICS
        tags.input_tags.sparse = True
        return tags
