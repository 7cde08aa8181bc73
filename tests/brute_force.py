"""Every partition, scored exactly from the definitions. Shares no code with the package."""

from fractions import Fraction
from functools import cache
from itertools import combinations
from math import lcm

SEPARATION = ("split", "cut", "normalized-cut")


@cache
def partitions(n):
    """All partitions of range(n), as tuples of clusters."""
    if n == 0:
        return [()]
    return [
        (*rest[:at], (*(rest[at] if at < len(rest) else ()), n - 1), *rest[at + 1 :])
        for rest in partitions(n - 1)
        for at in range(len(rest) + 1)
    ]


def cluster_value(criterion, d, cluster):
    inside = [d[i][j] for i, j in combinations(cluster, 2)]
    if criterion == "clique":
        return sum(inside)
    outside = [d[i][j] for i in cluster for j in range(len(d)) if j not in cluster]
    rows = [[d[c][j] if j != c else 0 for j in cluster] for c in cluster]
    return {
        "p-median": lambda: min(map(sum, rows)),
        "radius": lambda: min(map(max, rows)),
        "diameter": lambda: max(inside, default=0),
        "k-means": lambda: Fraction(sum(x * x for x in inside), len(cluster)),
        "variance": lambda: Fraction(sum(x * x for x in inside), len(cluster) ** 2),
        "split": lambda: min(outside),
        "cut": lambda: sum(outside),
        "normalized-cut": lambda: Fraction(sum(outside), len(outside)),
        "dispersion": lambda: min(inside),
    }[criterion]()


def is_maximised(options):
    return bool(options.get("maximize")) or options.get("criterion") in (*SEPARATION, "dispersion")


def validator(options):
    """A function from a partition to whether it meets every rule."""
    weights = options.get("item_weights")

    @cache
    def size_if_allowed(cluster):
        size = sum(weights[i] for i in cluster) if weights else len(cluster)
        allowed = (
            options.get("min_size", 1) <= size <= options.get("max_size", size)
            and all((a in cluster) == (b in cluster) for a, b in options.get("must_link", ()))
            and not any(a in cluster and b in cluster for a, b in options.get("cannot_link", ()))
        )
        return size if allowed else 0

    def is_valid(clusters):
        k = len(clusters)
        if options.get("n_clusters", k) != k or k > options.get("max_clusters", k):
            return False
        sizes = sorted(size_if_allowed(tuple(cluster)) for cluster in clusters)
        return (
            sizes[0] > 0
            and (not options.get("balanced") or sizes[-1] - sizes[0] <= 1)
            and sorted(options.get("sizes", sizes)) == sizes
            and (k > 1 or options.get("criterion") not in SEPARATION)
        )

    return is_valid


def is_valid(clusters, options):
    return validator(options)(clusters)


def _whole_scorer(matrix, options):
    """Values as whole numbers, which add up far quicker than fractions; and their unit."""
    n, threshold = len(matrix), Fraction(options.get("threshold", 0))
    criterion = options.get("criterion", "clique")
    exact = [[Fraction(value) - threshold for value in row] for row in matrix.tolist()]
    scale = lcm(*(value.denominator for row in exact for value in row))
    d, shares = [[int(value * scale) for value in row] for row in exact], lcm(*range(1, n + 1)) ** 2
    value = cache(lambda cluster: int(shares * cluster_value(criterion, d, cluster)))
    combine = sum
    if options.get("aggregate") == "worst":
        combine = min if is_maximised(options) else max
    unit = Fraction(1, shares * scale ** (2 if criterion in ("k-means", "variance") else 1))
    return lambda clusters: combine(value(tuple(cluster)) for cluster in clusters), unit


def scorer(matrix, options):
    score, unit = _whole_scorer(matrix, options)
    return lambda clusters: score(clusters) * unit


def ranking(matrix, options, count):
    """The values and partitions of so many of the best."""
    score, unit = _whole_scorer(matrix, options)
    valid = filter(validator(options), partitions(len(matrix)))
    ranked = sorted(valid, key=score, reverse=is_maximised(options))[:count]
    return [(score(clusters) * unit, clusters) for clusters in ranked]


def optimum(matrix, options):
    """None if no partition is valid."""
    return next((value for value, _ in ranking(matrix, options, 1)), None)
