"""The other solvers. Each returns labels, and whether it proved them optimal.

The clique peers take weights to minimise. Their imports happen in a warm-up call.
"""

import numpy as np


def _labels(n, together):
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first, second = np.array(list(together), int).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(first)), (first, second)), (n, n)))[1]


def _edge_model(weights, min_size):
    """Pairs, their costs, triangles as triples of columns, and each item's columns."""
    n = len(weights)
    first, second = np.triu_indices(n, 1)
    column = np.zeros((n, n), int)
    column[first, second] = column[second, first] = np.arange(len(first))
    triangles = []
    for apex in range(n):
        keep = (first != apex) & (second != apex)
        if min_size == 1:  # a triangle binds only if one of its legs attracts
            keep &= (weights[apex, first] < 0) | (weights[apex, second] < 0)
        j, k = first[keep], second[keep]
        triangles.append(np.column_stack((column[apex, j], column[apex, k], column[j, k])))
    stars = [np.delete(column[i], i) for i in range(n)] if min_size > 1 else []
    return np.column_stack((first, second)), weights[first, second], np.vstack(triangles), stars


def _read_off(weights, min_size, pairs, x):
    """Without the dropped triangles, the clusters are the components of attracting pairs."""
    inside = np.asarray(x) > 0.5
    if min_size == 1:
        inside &= weights[pairs[:, 0], pairs[:, 1]] < 0
    return _labels(len(weights), pairs[inside])


def _highs(cost):
    import highspy

    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("mip_rel_gap", 0.0)
    model.addVars(len(cost), np.zeros(len(cost)), np.ones(len(cost)))
    model.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost)
    return model


def _add_rows(model, columns, coefficients, lower, upper):
    columns = np.asarray(columns, np.int32)
    count, width = columns.shape
    values = (np.ones((count, width)) * coefficients).ravel()
    starts = np.arange(count, dtype=np.int32) * width
    ends = np.full(count, lower, float), np.full(count, upper, float)
    model.addRows(count, *ends, columns.size, starts, columns.ravel(), values)


def _make_integer(model, count):
    model.changeColsIntegrality(count, np.arange(count, dtype=np.int32), np.ones(count, np.uint8))


def _run(model):
    import highspy

    model.run()
    proved = model.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return np.array(model.getSolution().col_value), proved


def highs(weights, min_size=1):
    pairs, cost, triangles, stars = _edge_model(weights, min_size)
    model = _highs(cost)
    _add_rows(model, triangles, [1, 1, -1], -np.inf, 1)
    if stars:
        _add_rows(model, stars, 1, min_size - 1, np.inf)
    _make_integer(model, len(cost))
    x, proved = _run(model)
    return _read_off(weights, min_size, pairs, x), proved


def lazy_highs(weights, min_size=1):
    """Add each pair's most violated triangle to the LP, and then to the MIP."""
    n = len(weights)
    first, second = np.triu_indices(n, 1)
    column = np.zeros((n, n), int)
    column[first, second] = column[second, first] = np.arange(len(first))
    model, integer = _highs(weights[first, second]), False
    if min_size > 1:
        _add_rows(model, [np.delete(column[i], i) for i in range(n)], 1, min_size - 1, np.inf)
    while True:
        values, proved = _run(model)
        x = values[column] * (1 - np.eye(n))
        cuts = []
        for j in range(n - 1):
            legs = x[j] + x[j + 1 :]
            apex = legs.argmax(axis=1)
            k = j + 1 + np.flatnonzero(legs.max(axis=1) - x[j, j + 1 :] > 1 + 1e-6)
            apex = apex[k - j - 1]
            cuts.append(np.column_stack((column[apex, j], column[apex, k], column[j, k])))
        if len(cuts := np.vstack(cuts)):
            _add_rows(model, cuts, [1, 1, -1], -np.inf, 1)
        elif integer or np.abs(values - values.round()).max() < 1e-6:
            return _labels(n, np.argwhere(x > 0.5)), proved
        else:
            _make_integer(model, len(values))
            integer = True


def cbc(weights, min_size=1):
    import pulp

    from cpp_solver.textbook.seminar import CBC

    pairs, cost, triangles, stars = _edge_model(weights, min_size)
    model = pulp.LpProblem()
    x = [model.add_variable(f"x{e}", cat="Binary") for e in range(len(cost))]
    model += pulp.lpDot(cost.tolist(), x)
    for a, b, c in triangles.tolist():
        model += x[a] + x[b] - x[c] <= 1
    for star in stars:
        model += pulp.lpSum(x[e] for e in star) >= min_size - 1
    outcome = model.solve(pulp.COIN_CMD(path=CBC, msg=False, gapRel=0))
    values = [variable.value() or 0 for variable in x]
    return _read_off(weights, min_size, pairs, values), getattr(outcome, "status", outcome) == 1


def scip(weights, min_size=1):
    import pyscipopt

    pairs, cost, triangles, stars = _edge_model(weights, min_size)
    model = pyscipopt.Model()
    model.hideOutput()
    x = [model.addVar(vtype="B", obj=each) for each in cost.tolist()]
    for a, b, c in triangles.tolist():
        model.addCons(x[a] + x[b] - x[c] <= 1)
    for star in stars:
        model.addCons(pyscipopt.quicksum(x[e] for e in star) >= min_size - 1)
    model.optimize()
    values = [model.getVal(variable) for variable in x]
    return _read_off(weights, min_size, pairs, values), model.getStatus() == "optimal"


def cp_sat(weights, min_size=1):
    from ortools.sat.python import cp_model

    pairs, cost, triangles, stars = _edge_model(weights, min_size)
    model = cp_model.CpModel()
    x = [model.new_bool_var("") for _ in cost]
    for a, b, c in triangles.tolist():
        model.add_bool_or(~x[a], ~x[b], x[c])
    for star in stars:
        model.add(sum(x[e] for e in star) >= min_size - 1)
    model.minimize(cp_model.LinearExpr.weighted_sum(x, cost.astype(int).tolist()))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 8  # with fewer, it leaves out its LP-based searches
    proved = solver.solve(model) == cp_model.OPTIMAL
    return _read_off(weights, min_size, pairs, [solver.value(each) for each in x]), proved


def _assignment_model(distances, k, cost):
    """x[i, c] serves item i from centre c, and x[c, c] opens c."""
    n = len(distances)
    model, x = _highs(cost), np.arange(n * n).reshape(n, n)
    item, centre = np.nonzero(~np.eye(n, dtype=bool))
    _add_rows(model, x, 1, 1, 1)
    _add_rows(model, np.column_stack((x[item, centre], x[centre, centre])), [1, -1], -np.inf, 0)
    _add_rows(model, [x.diagonal()], 1, k, k)
    _make_integer(model, n * n)
    return model, x


def highs_p_median(distances, n_clusters):
    model, x = _assignment_model(distances, n_clusters, distances.ravel())
    values, proved = _run(model)
    return values[x].argmax(axis=1), proved


def highs_p_center(distances, n_clusters):
    n = len(distances)
    model, x = _assignment_model(distances, n_clusters, np.append(np.zeros(n * n), 1.0))
    model.changeColBounds(n * n, 0, np.inf)
    columns = np.column_stack((x, np.full(n, n * n)))
    _add_rows(model, columns, np.column_stack((distances, -np.ones(n))), -np.inf, 0)
    values, proved = _run(model)
    return values[x].argmax(axis=1), proved


def igraph(graph):
    import igraph

    return np.array(
        igraph.Graph.from_networkx(graph).community_optimal_modularity().membership
    ), True


def lazy_highs_modularity(graph):
    import networkx as nx

    links = nx.to_numpy_array(graph, weight=None)
    degree = links.sum(axis=1)
    return lazy_highs(np.outer(degree, degree) - degree.sum() * links)


def pycombo(weights):
    import pycombo

    n = len(weights)
    by_item, _ = pycombo.execute((-weights).tolist(), treat_as_modularity=True, random_seed=1)
    return np.array([by_item[item] for item in range(n)]), False


def k_means_constrained(points, n_clusters):
    from k_means_constrained import KMeansConstrained

    size = len(points) // n_clusters
    return KMeansConstrained(n_clusters, size, size, random_state=0).fit_predict(points), False
