"""`solve` as a scikit-learn clusterer."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any, Self, TypedDict, Unpack

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from cpp_solver.analysis.classic_methods import means
from cpp_solver.analysis.items import Items
from cpp_solver.api import solve_request
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.criteria import criterion_named
from cpp_solver.io.choices import CATEGORY_METRICS, MIXED_METRICS
from cpp_solver.io.distances import coordinates, distances, gower_units
from cpp_solver.io.table import Column, Kind
from cpp_solver.model.building import omitted_pairs
from cpp_solver.model.options import ENTRIES, Options, Parameters
from cpp_solver.model.result import Status

# --------------------------------------------------------------------------------------------------
# The distances from new rows of a table to the centres that were found on the old ones.

ROWS_AT_ONCE = 128


def coded_like(old: Column, new: Column) -> Column:
    """The new column, with the codes that its categories and ranks have in the old one."""
    if old.kind is Kind.QUANTITATIVE or not (known := ~np.isnan(old.values)).any():
        return new
    if old.kind is Kind.NOMINAL:
        code = dict(zip(map(str, old.cells), old.values.tolist(), strict=True))
        values = np.array([code.get(str(cell), -1.0) for cell in new.cells])
    elif all(isinstance(cell, Real) for cell in (*old.cells, *new.cells)):
        levels, first = np.unique(np.array(old.cells)[known], return_index=True)
        values = np.interp(np.array(new.cells), levels, old.values[known][first])
    else:  # its levels are listed, so their ranks are the same in any table
        return new
    return replace(new, values=np.where(np.isnan(new.values), np.nan, values))


class Ruler:
    """A metric whose scales are fixed by the old rows, so that new rows cannot shift them."""

    def __init__(self, old: Floats, kinds: Sequence[Kind], metric: str, standardize: bool) -> None:
        self.metric, self.origin, self.units = metric, np.zeros(old.shape[1]), np.ones(old.shape[1])
        self.whitening: Floats | None = None
        if metric == "gower":
            self.units = gower_units(old, kinds)
        elif metric == "seuclidean":
            self.metric, self.units = "euclidean", old.std(axis=0, ddof=1)
        elif metric == "mahalanobis":
            precision = np.linalg.inv(np.atleast_2d(np.cov(old.T)))
            self.metric, self.whitening = "euclidean", np.linalg.cholesky(precision).astype(float)
        elif standardize:  # a constant column counts for nothing
            self.origin = old.mean(axis=0)
            self.units = np.where(np.ptp(old, axis=0) > 0, old.std(axis=0), np.inf)

    def between(self, rows: Floats, centers: Floats) -> Floats:
        """A row of distances for each of `rows`."""
        k, as_scaled = len(centers), [Kind.NOMINAL] * rows.shape[1]  # gower scales no category
        blocks = []
        for top in range(0, len(rows), ROWS_AT_ONCE):
            both = (np.vstack((centers, rows[top : top + ROWS_AT_ONCE])) - self.origin) / self.units
            if self.whitening is not None:
                both = both @ self.whitening
            with np.errstate(all="ignore"):
                blocks.append(distances(both, self.metric, as_scaled)[k:, :k])
        for row, _ in np.argwhere(~np.isfinite(found := np.vstack(blocks)))[:1]:
            raise InputError(f"the {self.metric} distance of row {row} to a centre is not defined")
        return found


# --------------------------------------------------------------------------------------------------
# `solve` as a scikit-learn clusterer.

SPARSE_ROWS_AT_ONCE = 1000  # that are made dense, to be measured


class _Weights(TypedDict, total=False):
    sample_weight: Any


@dataclass(eq=False, repr=False)
class CliquePartition(ClusterMixin, BaseEstimator, Parameters):
    """Exact clustering. The parameters are those of `cpp_solver.solve`, but `X` holds points.

    With plain distances, give `n_clusters`, `min_size` or `threshold`: otherwise every
    sample is best left alone. A DataFrame's index names the samples in links and in `result_`.
    `random_state` may stand for `seed`, and `n_jobs` does for `workers`.
    The criteria with centres (p-median, radius and Euclidean k-means) have `predict` and `score`.

    Attributes
    ----------
    labels_ : the cluster of each sample, from 0.
    n_clusters_ : the number of clusters.
    objective_ : the value of the criterion.
    result_ : the whole `Result`, with its status and bounds.
    medoid_indices_ : the row of each cluster's centre, for p-median and radius.
    cluster_centers_ : the coordinates of those centres, or the means of k-means and variance.

    Examples
    --------
    >>> CliquePartition(min_size=2).fit_predict([[0], [1], [10], [11]]).tolist()
    [0, 0, 1, 1]
    >>> CliquePartition(2, criterion="k-means").fit([[0], [1], [10], [11]]).predict([[8]]).tolist()
    [1]
    """

    n_clusters: int | None = None
    _: KW_ONLY
    metric: str = "euclidean"
    random_state: Any = None
    n_jobs: int | None = None

    # A named argument would tell scikit-learn that every criterion takes `sample_weight`.
    __metadata_request__fit = {"sample_weight": None}

    def fit(self, X: Any, y: object = None, **weights: Unpack[_Weights]) -> Self:
        """Partition the samples. Warns if the partition is not proved optimal.

        `sample_weight` is the option `demand`, for p-median and k-means.
        """
        keywords = self._keywords()
        for name in weights.keys() - {"sample_weight"}:
            raise TypeError(f"fit() got an unexpected keyword argument {name!r}")
        data = self._validated(X, reset=True)
        if (given := weights.get("sample_weight")) is not None:
            if "demand" in keywords:
                raise InputError("give sample_weight or demand, and not both")
            keywords["demand"] = _sample_weights(given, data.shape[0])
        items = Items.of(data, keywords)
        if items.metric == "haversine":
            _require_degrees(coordinates(items.names, items.attributes, items.metric))
        elif issparse(X) and self.missing is None and omitted_pairs(items.request):
            raise InputError(
                "a sparse matrix omits pairs: set missing to their weight, or 'forbid'"
            )
        result = solve_request(items.request)
        if result.labels is None:
            raise InputError(
                f"no partition of n_samples={len(result.names)} ({result.status}): {result.message}"
            )
        self.result_ = result
        self.labels_ = result.labels
        self.n_clusters_ = len(result.clusters or ())
        self.objective_ = result.objective
        self._keep_centers(items)
        if result.status != Status.OPTIMAL:
            warnings.warn(
                f"the partition is not proved optimal (gap {result.gap:.2%}): {result.message}",
                ConvergenceWarning,
                stacklevel=2,
            )
        elif self.n_clusters_ == len(result.names) > 1 and not (self.n_clusters or self.threshold):
            warnings.warn(
                "every sample is a cluster of its own: set n_clusters, min_size or threshold",
                stacklevel=2,
            )
        return self

    def _has_nearest_center(self) -> bool:
        options = Options(criterion=self.criterion, metric=self.metric)
        criterion = criterion_named(options.criterion)
        has_means = options.metric == "euclidean" and not (self.maximize or self.threshold)
        return criterion.center is not None or (criterion.sums_squares and has_means)

    @available_if(_has_nearest_center)
    def predict(self, X: Any) -> Ints:
        """The cluster of the nearest centre, whatever the rules say.

        With `precomputed`, `X` holds the distances to the samples that were fitted.
        """
        return self._to_centers(X).argmin(axis=1)

    @available_if(_has_nearest_center)
    def score(self, X: Any, y: object = None, sample_weight: Any = None) -> float:
        """The criterion's value when each sample goes to its nearest centre, negated."""
        distances, criterion = self._to_centers(X), criterion_named(self.result_.criterion)
        costs = (distances.min(axis=1) - self.threshold) ** (2 if criterion.squares else 1)
        if sample_weight is not None:
            costs *= _sample_weights(sample_weight, len(costs))
        values = np.zeros(self.n_clusters_)
        (criterion.center or np.add).at(values, distances.argmin(axis=1), costs)
        return -float(values.max() if "aggregate" in self.result_.options else values.sum())

    def _keywords(self) -> dict[str, Any]:
        keywords = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name in ENTRIES and value is not None and value is not ENTRIES[name].default
        }
        if (state := self.random_state) is not None:
            if keywords.get("seed"):
                raise InputError("give random_state or seed, and not both")
            is_seed = isinstance(state, Integral)
            keywords["seed"] = state if is_seed else check_random_state(state).randint(2**31 - 1)
        return keywords | {"workers": effective_n_jobs(self.n_jobs)}

    def _validated(self, X: Any, reset: bool) -> Any:
        is_frame = hasattr(X, "iloc")  # its index and dtypes must reach the solver
        if self.metric in CATEGORY_METRICS and isinstance(X, list | tuple):
            X = np.array(X, dtype=object)  # or numbers beside text would become text
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_frame,
            accept_sparse=("csr", "csc", "coo"),
            dtype=None if self.metric in CATEGORY_METRICS else "numeric",
            ensure_all_finite=self.metric not in MIXED_METRICS,
        )
        if self.metric == "precomputed":
            if reset and (X.ndim != 2 or X.shape[0] != X.shape[1]):
                raise InputError(f"precomputed needs a square matrix, and X has shape {X.shape}")
            if is_frame and not (X.index.is_unique and X.columns.is_unique):
                return X.to_numpy()
        elif is_frame and not X.index.is_unique:  # as after resampling
            return X.reset_index(drop=True)
        return X

    def _keep_centers(self, items: Items) -> None:
        for name in ("medoid_indices_", "cluster_centers_"):  # of an earlier fit
            self.__dict__.pop(name, None)
        request, centers = items.request, self.result_.centers
        if centers is not None:
            self.medoid_indices_ = np.array([request.names.find(c, "centre") for c in centers])
        has_means = request.criterion.squares and items.metric == "euclidean"
        if not items.attributes or (centers is None and not has_means):
            return
        points = coordinates(items.names, items.attributes, items.metric)
        if centers is None:
            self.cluster_centers_ = means(points, self.labels_, request.siting.demand)
        else:
            self.cluster_centers_ = points[self.medoid_indices_]
        self._columns, self._options = items.attributes, items.options
        kinds = [column.kind for column in items.attributes]
        self._ruler = Ruler(points, kinds, items.metric, items.options.standardize)

    def _to_centers(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        if self.metric == "precomputed" and issparse(X):
            return _sparse_columns(X, self.medoid_indices_, self.result_.options.get("missing"))
        if self.metric == "precomputed":
            return _columns_of(X, self.result_.centers, self.medoid_indices_)
        if not issparse(X):
            return self._from_points(X)
        rows, tops = X.tocsr(), range(0, X.shape[0], SPARSE_ROWS_AT_ONCE)
        blocks = (rows[top : top + SPARSE_ROWS_AT_ONCE].toarray() for top in tops)
        return np.vstack([self._from_points(block) for block in blocks])

    def _from_points(self, X: Any) -> Floats:
        items = Items(X, self._options)
        columns = [coded_like(*pair) for pair in zip(self._columns, items.attributes, strict=True)]
        rows = coordinates(items.names, columns, items.metric)
        return self._ruler.between(rows, self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric in MIXED_METRICS
        tags.input_tags.sparse = self.metric != "precomputed" or self.missing is not None
        return tags


def _sample_weights(given: Any, n: int) -> Floats:
    """Return a weight for each sample. As in scikit-learn, one number serves for all."""
    given = np.full(n, given) if isinstance(given, Real) else given
    weights = check_array(
        given, ensure_2d=False, dtype=float, ensure_non_negative=True, input_name="sample_weight"
    )
    if weights.shape != (n,):
        raise InputError(f"sample_weight has the shape {weights.shape}, and there are {n} samples")
    return weights


def _sparse_columns(X: Any, places: Ints, missing: float | str | None) -> Floats:
    """Return the distances to the centres. One that is not stored is `missing`, as in `fit`."""
    stored = X.tocsc()[:, places].tocoo()
    distances = np.full(stored.shape, missing if isinstance(missing, Real) else np.inf, float)
    distances[stored.row, stored.col] = stored.data
    is_unknown = np.isinf(distances)
    is_unusable = is_unknown.any(axis=1) if missing is None else is_unknown.all(axis=1)
    if is_unusable.any():
        raise InputError(
            f"row {is_unusable.argmax()} of the sparse matrix omits distances to the centres: "
            "store them, or set missing to their weight"
        )
    return distances


def _columns_of(X: Any, names: Any, places: Ints) -> Floats:
    """A frame's columns may be in another order than its rows were."""
    if hasattr(X, "iloc") and all(name in X.columns for name in names):
        return X[names].to_numpy(float)
    return np.asarray(X, float)[:, places]


def _require_degrees(places: Floats) -> None:
    if len(places) > 1 and (np.abs(places) <= (np.pi / 2, 2 * np.pi)).all():
        raise InputError(
            "these places look like radians, as scikit-learn's haversine takes them. Ours takes "
            "degrees: pass numpy.degrees(X). If they are degrees, call cpp_solver.solve"
        )
