"""Who wants to be with whom: by a roster's columns, or by the weights as they were given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.errors import InputError
from cpp_solver.criteria.criterion import Criterion
from cpp_solver.io.instance import Instance, require_dense_limit
from cpp_solver.io.preparing import dataset_of_weights
from cpp_solver.io.table import Table
from cpp_solver.model.options import Options

ON_OTHER_WEIGHTS = (
    "metric",
    "columns",
    "standardize",
    "nominal",
    "ordinal",
    "missing",
    "symmetrize",
)


def wishes_in(table: Table, titles: Sequence[str]) -> Ints:
    """Each item with each other item that it names. To name one twice is one wish."""
    if not titles:
        raise InputError("wishes names no column")
    named = {(owner, other) for owner, other in table.mentions(titles) if owner != other}
    return np.array(sorted(named), np.int64).reshape(-1, 2)


def wish_instance(table: Table, wishes: Ints, options: Options, criterion: Criterion) -> Instance:
    """A pair weighs the number of wishes that it meets."""
    given = [name for name in options.asked() if name in ON_OTHER_WEIGHTS]
    if {column.title for column in table.columns} >= set(map(str, table.names)):
        given.append("a matrix")
    for other in given:
        raise InputError(f"wishes are the weights, so {other} cannot apply: leave out one of them")
    if not criterion.sums_pairs or options.maximize is False:
        raise InputError("the wishes met are maximised: leave out criterion and minimize")
    require_dense_limit(n := len(table.names))
    matrix, (owner, wanted) = np.zeros((n, n)), wishes.T
    matrix[owner, wanted] = 1.0
    matrix[wanted, owner] += 1.0
    return Instance(table.names, matrix, maximize=True)


def wanted_by_item(
    data: Any, instance: Instance, wishes: Ints | None, options: Options
) -> dict[int, Ints]:
    """For each item that gave any, those to whom it gave a wish or a positive weight."""
    owner, wanted = _positive_weights(data, instance, options) if wishes is None else wishes.T
    pairs = np.unique(np.column_stack((owner, wanted))[owner != wanted], axis=0)
    owners, first = np.unique(pairs[:, 0], return_index=True)
    return dict(zip(owners.tolist(), np.split(pairs[:, 1], first[1:]), strict=False))


def _positive_weights(data: Any, instance: Instance, options: Options) -> tuple[Ints, ...]:
    given = dataset_of_weights(data) if options.symmetrize else instance
    if given.matrix is not None:
        return np.nonzero(given.matrix > 0)
    assert given.pairs is not None
    first, second, weight = given.pairs
    if not options.symmetrize:
        first, second, weight = np.r_[first, second], np.r_[second, first], np.r_[weight, weight]
    if not (isinstance(instance.missing, float) and instance.missing > 0):
        return first[weight > 0], second[weight > 0]
    require_dense_limit(n := len(instance.names))
    is_positive = np.ones((n, n), np.bool_)
    is_positive[first, second] = weight > 0
    return np.nonzero(is_positive)
