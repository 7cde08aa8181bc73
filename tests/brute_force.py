"""Every partition, scored exactly from the definitions. Shares no code with the package."""

from fractions import Fraction
from functools import cache
from itertools import combinations, permutations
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


def cluster_value(criterion, d, cluster, demand, centers):
    inside = [d[i][j] for i, j in combinations(cluster, 2)]
    if criterion == "clique":
        return sum(inside)
    outside = [d[i][j] for i in cluster for j in range(len(d)) if j not in cluster]
    rows = [[demand[j] * d[c][j] if j != c else 0 for j in cluster] for c in centers]
    return {
        "p-median": lambda: min(map(sum, rows)),
        "radius": lambda: min(map(max, rows)),
        "diameter": lambda: max(inside, default=0),
        "k-means": lambda: Fraction(
            sum(demand[i] * demand[j] * d[i][j] ** 2 for i, j in combinations(cluster, 2)),
            sum(demand[i] for i in cluster) or 1,
        ),
        "variance": lambda: Fraction(sum(x * x for x in inside), len(cluster) ** 2),
        "split": lambda: min(outside),
        "cut": lambda: sum(outside),
        "normalized-cut": lambda: Fraction(sum(outside), len(outside)),
        "dispersion": lambda: min(inside),
    }[criterion]()


def allowed_centers(cluster, options):
    fixed = [item for item in cluster if item in options.get("fixed_centers", ())]
    if fixed:
        return fixed * (len(fixed) == 1)
    return [item for item in cluster if item in options.get("candidates", cluster)]


def is_maximised(options):
    asked = options.get("maximize") or "wishes" in options
    return bool(asked) or options.get("criterion") in (*SEPARATION, "dispersion")


def named_in(options, option):
    """Each item with each one that it names in the option's columns."""
    columns = [options["attributes"][title] for title in options.get(option, ())]
    return [
        (i, int(cell)) for column in columns for i, cell in enumerate(column) if cell is not None
    ]


def wanted_by(matrix, options):
    if "wishes" in options:
        pairs = named_in(options, "wishes")
    else:
        pairs = [(i, j) for i, row in enumerate(matrix) for j, value in enumerate(row) if value > 0]
    return [{j for i, j in pairs if i == item != j} for item in range(len(matrix))]


def _within(value, least, most):
    return (least is None or Fraction(str(least)) <= value) and (
        most is None or value <= Fraction(str(most))
    )


def _amounts(options, key):
    title, is_count, category = key.partition("=")
    column = options["attributes"][title]
    return [cell == category if is_count else Fraction(str(cell)) for cell in column]


def fits_rooms(rooms, clusters, options):
    """Whether the rules hold if the clusters have these names, in this order."""
    weights, held = options.get("item_weights"), dict(zip(rooms, clusters, strict=True))
    return (
        len(held) == len(clusters)
        and held.keys() <= options["named_clusters"].keys()
        and all(item in held.get(room, ()) for item, room in options.get("pinned", {}).items())
        and all(
            least <= (size := sum(weights[i] if weights else 1 for i in held.get(room, ())))
            and (most is None or size <= most)
            for room, (least, most) in options["named_clusters"].items()
        )
    )


def validator(options, matrix=()):
    """A function from a partition to whether it meets every rule. `grant_one` needs the matrix."""
    weights, rooms = options.get("item_weights"), options.get("named_clusters")
    apart = [*options.get("cannot_link", ()), *named_in(options, "apart")]
    limits = [(_amounts(options, key), ends) for key, ends in options.get("limits", {}).items()]
    wanted = wanted_by(matrix, options) if options.get("grant_one") else None
    spread = [
        {i for i, cell in enumerate(options["attributes"][title]) if cell == category}
        for title in options.get("spread", ())
        for category in set(options["attributes"][title]) - {None}
    ]

    @cache
    def size_if_allowed(cluster):
        size = sum(weights[i] for i in cluster) if weights else len(cluster)
        allowed = (
            options.get("min_size", 1) <= size <= options.get("max_size", size)
            and all((a in cluster) == (b in cluster) for a, b in options.get("must_link", ()))
            and not any(a in cluster and b in cluster for a, b in apart)
            and all(_within(sum(amounts[i] for i in cluster), *ends) for amounts, ends in limits)
            and not (wanted and any(wanted[i] and wanted[i].isdisjoint(cluster) for i in cluster))
            and allowed_centers(cluster, options)
        )
        return size if allowed else 0

    def is_even(counts):
        return max(counts) - min(counts) <= 1

    def is_valid(clusters):
        k = len(clusters)
        if options.get("n_clusters", k) != k or k > options.get("max_clusters", k):
            return False
        sizes = sorted(size_if_allowed(tuple(cluster)) for cluster in clusters)
        return (
            sizes[0] > 0
            and (not options.get("balanced") or is_even(sizes))
            and sorted(options.get("sizes", sizes)) == sizes
            and (k > 1 or options.get("criterion") not in SEPARATION)
            and all(is_even([len(items.intersection(c)) for c in clusters]) for items in spread)
            and (not rooms or any(fits_rooms(r, clusters, options) for r in permutations(rooms, k)))
        )

    return is_valid


def is_valid(clusters, options, matrix=()):
    return validator(options, matrix)(clusters)


def _whole_scorer(matrix, options):
    """Values as whole numbers if there is no demand, which add up far quicker; and their unit."""
    n, threshold = len(matrix), Fraction(options.get("threshold", 0))
    criterion = options.get("criterion", "clique")
    exact = [[Fraction(value) - threshold for value in row] for row in matrix.tolist()]
    scale = lcm(*(value.denominator for row in exact for value in row))
    d, shares = [[int(value * scale) for value in row] for row in exact], lcm(*range(1, n + 1)) ** 2
    demand = list(map(Fraction, options["demand"])) if "demand" in options else [1] * n

    @cache
    def value(cluster):
        centers = allowed_centers(cluster, options)
        exact = shares * cluster_value(criterion, d, cluster, demand, centers)
        return exact if "demand" in options else int(exact)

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
    valid = filter(validator(options, matrix), partitions(len(matrix)))
    ranked = sorted(valid, key=score, reverse=is_maximised(options))[:count]
    return [(score(clusters) * unit, clusters) for clusters in ranked]


def optimum(matrix, options):
    """None if no partition is valid."""
    return next((value for value, _ in ranking(matrix, options, 1)), None)
