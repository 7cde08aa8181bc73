"""The hunt's data, in each form that a user may give it."""

from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd

from tests.claims import net_weights
from tests.problems import (
    CRITERIA,
    DIVIDING,
    distances,
    random_problem,
    random_rules,
    roster_rules,
    seminar_variant,
    with_wishes,
)


def as_pair_list(matrix, rng):
    """In random order, and without the pairs of the commonest weight."""
    first, second = np.triu_indices(len(matrix), 1)
    commonest = Counter(matrix[first, second].tolist()).most_common(1)[0][0]
    graph = nx.empty_graph(len(matrix))
    for pair in rng.permutation(len(first)).tolist():
        if (weight := matrix[first[pair], second[pair]]) != commonest:
            graph.add_edge(int(second[pair]), int(first[pair]), weight=weight)
    return graph, {"missing": commonest}


def random_points(rng, n):
    """Perhaps with duplicates, with far outliers, or far from the origin."""
    points = rng.normal(size=(n, rng.integers(1, 4))).round(rng.choice([0, 1, 9]))
    points[: rng.choice([0, 0, 1, 2]), 0] += 10.0 ** rng.integers(2, 13)
    return rng.permutation(points) + rng.choice([0, 0, 1e6, 1e10])


def measured(points, criterion):
    """The distances and their step. On a line, tenths are tenths apart, whatever doubles do."""
    in_tenths = points.shape[1] == 1 and np.abs(10 * points - np.rint(10 * points)).max() < 0.01
    if in_tenths and criterion not in ("k-means", "variance"):
        return distances(np.rint(10 * points)) / 10, 0.1 * (criterion not in DIVIDING)
    return distances(points), 0.0


def random_input(seed, rng, sizes, criteria, worst, rules=random_rules):
    """The data and the options that say how to take them; then their matrix, step and options."""
    matrix, step, options = random_problem(seed, sizes, rules, criteria, worst)
    form = rng.random()
    if form < (0.5 if options["criterion"] == "k-means" else 0.15):
        points = random_points(rng, len(matrix))
        options.pop("threshold", None)
        matrix, step = measured(points, options["criterion"])
        return points, {"metric": "euclidean"}, matrix, step, options
    return *(as_pair_list(matrix, rng) if form > 0.85 else (matrix, {})), matrix, step, options


def roster_input(seed, rng, sizes, criteria, worst):
    """As `random_input`, with the rules on columns, named clusters and centres."""
    data, form, matrix, step, options = random_input(
        seed, rng, sizes, criteria, worst, roster_rules
    )
    if options["criterion"] == "clique" and rng.random() < 0.4:
        matrix, options = with_wishes(rng, options)
        return pd.DataFrame({"place": range(len(matrix))}), {}, matrix, 1.0, options
    return data, form, matrix, step, options


def past_exactness(seed, rng):
    """Whole numbers on levels so high that doubles round their sums; their step; and options."""
    rules = seminar_variant if rng.random() < 0.5 else random_rules
    drawn, _, options = random_problem(seed, (4, 8), rules, (*CRITERIA, *["clique"] * 10), 0.1)
    n, level = len(drawn), rng.choice([3e13, 2e14, 1e15, 4e15, 8e15, 3e16, 1e17])
    shape, block, is_odd = (n, n), rng.integers(3, size=n), np.arange(n) == rng.integers(n)
    patterns = (
        np.ones(shape),
        ~(is_odd[:, None] | is_odd),
        1 + (is_odd[:, None] | is_odd),
        block[:, None] == block,
        block[:, None] + block,
        rng.choice([-1, 1], (n, 1)),
        rng.choice([-3, -1, 0, 0, 1], shape),
    )
    multiples = rng.choice([-1, 1]) * patterns[rng.integers(len(patterns))]
    jitter = rng.choice([0, 1024]) * rng.integers(-1, 2, shape) * (multiples != 0)
    upper = np.triu(level * multiples + jitter + rng.integers(-3, 4, shape), 1)
    matrix = upper + upper.T if drawn.min() < 0 else np.abs(upper + upper.T)
    if "threshold" in options:
        options["threshold"] = float(rng.choice([3, 1e13, -1e15]))
    if options["criterion"] != "dispersion" and rng.random() < 0.25:
        options["must_link"] = [[item, item + 1] for item in range(0, n - 1, 2)]
    sizes = np.abs(net_weights(matrix, options))
    is_whole = sizes.min(initial=np.inf, where=sizes > 0) < 2**53  # or they are measurements
    return matrix, float(is_whole and options["criterion"] not in DIVIDING), options


def network(seed, rng):
    """A graph, perhaps directed or weighted, and a resolution."""
    n, resolution = int(rng.integers(4, 9)), float(rng.choice([1, 1, 0.5, 1.7]))
    graph = nx.gnm_random_graph(n, rng.integers(2, 2 * n), seed=seed, directed=seed % 3 == 0)
    for *_, edge in graph.edges(data=True):
        edge["weight"] = [1, int(rng.integers(1, 9)), rng.random()][seed % 5 % 3]
    return graph, resolution


def even_clusters(seed, rng):
    n, criterion = int(rng.integers(11, 15)), (*CRITERIA, "radius", "radius", "diameter")[seed % 13]
    matrix = distances(rng.random((n, 2)))
    options = {"criterion": criterion, "n_clusters": int(rng.integers(3, 5)), "balanced": True}
    options["aggregate"] = "worst" if seed % 13 >= 10 or rng.random() < 0.4 else "sum"
    if rng.random() < 0.5:
        options |= {"attributes": {"band": rng.choice(list("abc"), n).tolist()}, "spread": ["band"]}
    return matrix, options


def blobs(rng):
    n, criterion = int(rng.integers(40, 111)), str(rng.choice(["clique", "clique", *CRITERIA]))
    points = rng.normal(size=(n, 2)) + 3 * rng.normal(size=(5, 2))[rng.integers(5, size=n)]
    matrix, options = distances(points), {"criterion": criterion, **seminar_variant(rng, n)}
    if criterion == "clique" and rng.random() < 0.5:
        matrix = (matrix - 3) * (1 - np.eye(n))
    elif "n_clusters" not in options:
        options |= {"n_clusters": 5, "min_size": 2, "max_size": n}
    return matrix, options
