"""A view of an instance that does not depend on its layout or on the order of its items."""

from itertools import combinations

from cpp_solver.io.preparing import prepare


def weights_by_pair(data, **options):
    instance = prepare(data, **options)
    names = [str(name) for name in instance.names]
    if instance.pairs is not None:
        return {frozenset((names[i], names[j])): w for i, j, w in zip(*instance.pairs, strict=True)}
    return by_pair(names, instance.matrix)


def by_pair(names, matrix):
    return {
        frozenset((str(names[i]), str(names[j]))): matrix[i][j]
        for i, j in combinations(range(len(names)), 2)
    }
