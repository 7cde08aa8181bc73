"""Classes and teams from a roster of wishes, beside CP-SAT; diverse groups; the five best."""

import os

import numpy as np

import cpp_solver as cpp
from benchmarks.jobs import planar, shuffled
from benchmarks.measuring import Call, measure
from benchmarks.proofs import heading, row

FRIENDS = ["friend1", "friend2", "friend3"]
SPREAD = ["sex", "band"]
# Pupils, clusters, seconds, and how many rosters.
SCHOOLS = ((28, 7, 60, 5), (40, 8, 60, 3), (60, 10, 60, 3), (90, 4, 30, 3))


def pupils(n, seed, k=1):
    """Each names three others, most often from their own circle, and a few avoid someone.

    Small teams can seldom grant everyone a wish, so one wish follows a hidden valid partition.
    """
    import pandas as pd

    rng = np.random.default_rng([n, seed])
    names, hidden = np.array([f"pupil {i}" for i in range(n)]), rng.permutation(n) % k
    turn = np.empty(n, int)

    def dealt(categories):
        for cluster in range(k):
            turn[hidden == cluster] = rng.permutation(np.arange(cluster, n, k))
        return np.sort(rng.choice(categories, n))[turn]

    sex, band, circle = dealt(["F", "M"]), dealt(["low", "mid", "high"]), rng.integers(0, n // 7, n)
    odds = (1 + 2.0 * (sex[:, None] == sex)) * (1 + 8 * (circle[:, None] == circle))
    np.fill_diagonal(odds, 0)
    friends, avoid = np.empty((n, 3), int), np.full(n, None)
    for pupil, own in enumerate(odds):
        near = own * (hidden == hidden[pupil])
        friends[pupil, 0] = rng.choice(n, p=near / near.sum())
        own[friends[pupil, 0]] = 0
        friends[pupil, 1:] = rng.choice(n, 2, replace=False, p=own / own.sum())
    for pupil in rng.choice(n, n // 10, replace=False):
        others = np.flatnonzero((hidden != hidden[pupil]) | (k == 1))
        avoid[pupil] = names[rng.choice(np.setdiff1d(others, [pupil, *friends[pupil]]))]
    columns = {"sex": sex, "band": band, "avoid": avoid}
    return pd.DataFrame(columns | dict(zip(FRIENDS, names[friends].T, strict=True)), names)


def rules(k):
    on_columns = {"wishes": FRIENDS, "spread": SPREAD, "apart": ["avoid"], "grant_one": True}
    return {"n_clusters": k, "balanced": True, **on_columns}


def cp_sat(roster, k, seconds):
    """A variable for each pupil and cluster, and one for each wished pair, which implies that the
    two agree. Pupil i is in one of the first i + 1 clusters. Returns the value and the bound."""
    from ortools.sat.python import cp_model

    n, index = len(roster), {name: i for i, name in enumerate(roster.index)}
    model = cp_model.CpModel()
    x = [[model.new_bool_var("") for _ in range(k)] for _ in range(n)]
    for i in range(n):
        model.add_exactly_one(x[i])
        model.add_bool_and([~later for later in x[i][i + 1 :]])
    categories = [rows for title in SPREAD for rows in roster.groupby(title).indices.values()]
    for rows in (range(n), *categories):
        for c in range(k):
            count = sum(x[i][c] for i in rows)
            model.add_linear_constraint(count, len(rows) // k, -(-len(rows) // k))
    for name, other in roster["avoid"].dropna().items():
        for c in range(k):
            model.add_at_most_one(x[index[name]][c], x[index[other]][c])
    together, met = {}, []
    for i, friends in enumerate(roster[FRIENDS].to_numpy()):
        pairs = [tuple(sorted((i, index[friend]))) for friend in friends]
        for a, b in set(pairs) - together.keys():
            y = together[a, b] = model.new_bool_var("")
            for c in range(k):
                model.add_bool_or(~y, ~x[a][c], x[b][c])
                model.add_bool_or(~y, x[a][c], ~x[b][c])
                model.add_bool_or(y, ~x[a][c], ~x[b][c])
        met += [together[pair] for pair in pairs]
        model.add_bool_or(met[-len(pairs) :])
    model.maximize(sum(met))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = max(8, os.cpu_count())  # fewer leave out some of its searches
    status = solver.solve(model)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None, None if status == cp_model.INFEASIBLE else solver.best_objective_bound
    return solver.objective_value, solver.best_objective_bound


def _ours(data, **options):
    """Measured after a moment of the same job, and a small one for the later stages."""
    warm_ups = [
        Call(cpp.solve, data, options | {"time_limit": 1}),
        Call(cpp.solve, pupils(32, 0, 8), rules(8)),
    ]
    return measure(Call(cpp.solve, data, options), warm_ups, 700)


def _first_valid(result):
    found = (f"{at.seconds:.2g}" for at in result.history if at.objective is not None)
    return next(found, "never")


def _outcome(value, bound):
    if value is None:
        return "infeasible" if bound in (None, -np.inf) else "no partition"
    return f"{value:g}" if bound - value < 1e-6 else f"{value:g}, bound {bound:g}"


def wishes(folder, seed, peer_limit):
    heading("roster", "wishes met", "valid after (s)", "seconds", "CP-SAT", "its seconds")
    for n, k, seconds, count in SCHOOLS:
        for turn in range(count):
            roster, peer = pupils(n, 100 * seed + turn, k), ("", "")
            result, took, _ = _ours(roster, **rules(k), time_limit=seconds, seed=seed)
            if peer_limit:
                call = Call(cp_sat, roster, {"k": k, "seconds": min(seconds, peer_limit)})
                theirs = measure(call, [Call(cp_sat, pupils(14, 0), {"k": 2, "seconds": 1})], 700)
                if (theirs.answer[0] or -np.inf) > result.upper_bound:
                    raise AssertionError(f"{n} in {k}: CP-SAT finds {theirs.answer[0]}")
                peer = _outcome(*theirs.answer), f"{theirs.seconds:.3g}"
            outcome = _outcome(result.objective, result.upper_bound)
            row(f"{n} in {k}", outcome, _first_valid(result), f"{took:.3g}", *peer)


def diverse_rows(n, seed):
    import pandas as pd

    rng = np.random.default_rng([n, seed])
    categories = {"sex": rng.choice(["F", "M"], n), "band": rng.choice(["low", "mid", "high"], n)}
    return pd.DataFrame({f"x{i}": rng.normal(size=n) for i in range(4)} | categories)


def diverse(folder, seed, peer_limit):
    heading("500 rows in 5 groups, two spreads", "valid after (s)", "gap", "seconds")
    options = {"metric": "euclidean", "maximize": True, "n_clusters": 5, "balanced": True}
    options |= {"spread": SPREAD, "time_limit": 30, "seed": seed}
    for criterion in ("clique", "k-means"):
        result, took, _ = _ours(diverse_rows(500, seed), criterion=criterion, **options)
        row(criterion, _first_valid(result), f"{result.gap:.3%}", f"{took:.3g}")


def five_best(folder, seed, peer_limit):
    heading("32 teams in 8 divisions", "proved", "seconds")
    options = {"count": 5, "n_clusters": 8, "balanced": True, "seed": seed}
    for points in range(32, 37):
        call = Call(cpp.solve_best, shuffled(planar(32, points), seed), options)
        results, took, _ = measure(call, [call], 700)
        values = ", ".join(f"{result.objective:g}" for result in results)
        row(values, sum(result.status == "optimal" for result in results), f"{took:.3g}")


SUITES = {"rosters": wishes, "diverse": diverse, "five-best": five_best}
