"""Choose the pair to branch on, by trying the most fractional ones on the columns at hand."""

import numpy as np

from cpp_solver.core.bits import unpack
from cpp_solver.model.run import Run
from cpp_solver.relaxations.clusters.master import IN_USE, Master, MasterSolution
from cpp_solver.tree.pairs import Pair

CANDIDATES = 6
PIVOTS = 30


def _fractional_pairs(master: Master, solution: MasterSolution, most: int) -> list[Pair]:
    fractional = (solution.weight > IN_USE) & (solution.weight < 1 - IN_USE)
    members = unpack(master.columns.clusters[fractional], master.problem.n)
    items = np.flatnonzero(members.any(axis=0))
    support = members[:, items]
    x = (support.T * solution.weight[fractional]) @ support
    doubt = np.triu(x * (1 - x), 1)
    # Parting two items that are mostly together moves the bound more than the reverse.
    doubt *= 0.5 + x
    pairs: list[Pair] = []
    while len(pairs) < most and doubt.max(initial=0) > 1e-6:
        a, b = divmod(int(doubt.argmax()), len(items))
        pairs.append((int(items[a]), int(items[b])))
        for side in (a, b):  # an item that is nearly always with this one would tell the same
            doubt *= np.outer(1 - 0.9 * x[side] ** 2, 1 - 0.9 * x[side] ** 2)
        doubt[a, b] = 0
    return pairs


def best_pair(run: Run, master: Master, solution: MasterSolution) -> Pair | None:
    pairs = _fractional_pairs(master, solution, CANDIDATES)
    if len(pairs) < 2 or not run.context.is_on("strong branching"):
        return pairs[0] if pairs else None
    run.context.count("strong branching")
    members = unpack(master.columns.clusters, run.problem.n)
    allowed, basis, scores = master.allowed, master.highs.basis(), []
    gap = run.cutoff - solution.value
    for a, b in pairs:
        score = 1.0
        for broken in (members[:, a] != members[:, b], members[:, a] & members[:, b]):
            master.allow(allowed & ~broken)
            master.highs.solve(run.budget, pivots=PIVOTS)
            score *= min(max(master.highs.objective() - solution.value, 1e-4 * gap), gap)
            master.highs.restore(basis)
        scores.append(score)
        if not run.budget.remains():
            break
    master.allow(allowed)
    return pairs[int(np.argmax(scores))]
