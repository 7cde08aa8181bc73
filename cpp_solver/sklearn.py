"""`solve` as a scikit-learn clusterer."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from cpp_solver.api import solve
from cpp_solver.core.errors import InputError
from cpp_solver.io.distances import CATEGORY_METRICS, MIXED_METRICS
from cpp_solver.model.result import Progress, Status

Links = Sequence[tuple[Hashable, Hashable]]


class CliquePartition(ClusterMixin, BaseEstimator):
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

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        criterion: str = "clique",
        aggregate: str = "sum",
        maximize: bool | None = None,
        threshold: float = 0,
        metric: str = "euclidean",
        columns: Sequence[Hashable] | None = None,
        standardize: bool = False,
        nominal: Sequence[Hashable] | None = None,
        ordinal: Any = None,
        missing: float | str | None = None,
        max_clusters: int | None = None,
        min_size: int = 1,
        max_size: int | None = None,
        balanced: bool = False,
        sizes: Sequence[int] | None = None,
        item_weights: Any = None,
        must_link: Links | None = None,
        cannot_link: Links | None = None,
        method: str = "auto",
        time_limit: float = 60,
        gap: float = 0,
        initial: Any = None,
        seed: int = 0,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.criterion = criterion
        self.aggregate = aggregate
        self.maximize = maximize
        self.threshold = threshold
        self.metric = metric
        self.columns = columns
        self.standardize = standardize
        self.nominal = nominal
        self.ordinal = ordinal
        self.missing = missing
        self.max_clusters = max_clusters
        self.min_size = min_size
        self.max_size = max_size
        self.balanced = balanced
        self.sizes = sizes
        self.item_weights = item_weights
        self.must_link = must_link
        self.cannot_link = cannot_link
        self.method = method
        self.time_limit = time_limit
        self.gap = gap
        self.initial = initial
        self.seed = seed
        self.on_progress = on_progress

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
        options = {name: getattr(self, name) for name in self._get_param_names()}
        result = solve(X, **{name: value for name, value in options.items() if value is not None})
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
