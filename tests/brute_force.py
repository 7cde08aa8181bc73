"""Every partition, scored from the definitions. Shares no code with the package."""

from functools import cache
from itertools import combinations

MAXIMISED = ("split", "cut", "normalized-cut")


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
        "k-means": lambda: sum(x * x for x in inside) / len(cluster),
        "variance": lambda: sum(x * x for x in inside) / len(cluster) ** 2,
        "split": lambda: min(outside),
        "cut": lambda: sum(outside),
        "normalized-cut": lambda: sum(outside) / len(outside),
    }[criterion]()


def is_maximised(options):
    return bool(options.get("maximize")) or options.get("criterion") in MAXIMISED


def is_valid(clusters, options):
    weights, k = options.get("item_weights"), len(clusters)
    sizes = sorted(sum(weights[i] for i in c) if weights else len(c) for c in clusters)

    def together(pair):
        return any(pair[0] in c and pair[1] in c for c in clusters)

    return (
        options.get("n_clusters", k) == k
        and k <= options.get("max_clusters", k)
        and options.get("min_size", 1) <= sizes[0]
        and sizes[-1] <= options.get("max_size", sizes[-1])
        and (not options.get("balanced") or sizes[-1] - sizes[0] <= 1)
        and sorted(options.get("sizes", sizes)) == sizes
        and (k > 1 or options.get("criterion") not in MAXIMISED)
        and all(map(together, options.get("must_link", ())))
        and not any(map(together, options.get("cannot_link", ())))
    )


def scorer(matrix, options):
    d = [[value - options.get("threshold", 0) for value in row] for row in matrix.tolist()]
    value = cache(lambda cluster: cluster_value(options.get("criterion", "clique"), d, cluster))
    combine = sum
    if options.get("aggregate") == "worst":
        combine = min if is_maximised(options) else max
    return lambda clusters: combine(value(tuple(cluster)) for cluster in clusters)


def optimum(matrix, options):
    """None if no partition is valid."""
    score, best = scorer(matrix, options), max if is_maximised(options) else min
    valid = (clusters for clusters in partitions(len(matrix)) if is_valid(clusters, options))
    return best(map(score, valid), default=None)
