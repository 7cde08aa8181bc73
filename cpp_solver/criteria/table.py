"""The criteria by name."""

from functools import partial

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.criteria import costs
from cpp_solver.model.problem import Criterion


def _row(name: str, code: int, sign: int = 1, **traits: bool) -> Criterion:
    return Criterion(name, code, partial(costs.cluster_costs, code), sign, **traits)


CRITERIA = {
    criterion.name: criterion
    for criterion in (
        _row("clique", costs.CLIQUE, additive=True),
        _row("p-median", costs.P_MEDIAN),
        _row("radius", costs.RADIUS),
        _row("diameter", costs.DIAMETER),
        _row("k-means", costs.K_MEANS, squares=True, divides=True, additive=True),
        _row("variance", costs.VARIANCE, squares=True, divides=True, additive=True),
        _row("split", costs.SPLIT, sign=-1),
        _row("cut", costs.CUT, sign=-1, additive=True),
        _row("normalized-cut", costs.NORMALIZED_CUT, sign=-1, divides=True, additive=True),
    )
}


def cluster_values(criterion: Criterion, distances: Floats, labels: Ints) -> Floats:
    """Each cluster's value, in the criterion's own sign."""
    if criterion.squares:
        return costs.costs_of_squares(criterion.code, distances, labels)
    return criterion.sign * criterion.costs(distances, labels) + 0.0


def partition_value(criterion: Criterion, distances: Floats, labels: Ints, worst: bool) -> float:
    values = cluster_values(criterion, distances, labels)
    if not worst:
        return float(values.sum())
    return float(values.max() if criterion.sign > 0 else values.min())


def centers(criterion: Criterion, distances: Floats, labels: Ints) -> list[int] | None:
    """Each cluster's medoid or centre, for the two criteria that have one."""
    if criterion.code not in (costs.P_MEDIAN, costs.RADIUS):
        return None
    start, members = costs.members_by_cluster(labels)
    return [
        int(costs.best_center(criterion.code, distances, members[begin:end])[0])
        for begin, end in zip(start[:-1], start[1:], strict=True)
    ]
