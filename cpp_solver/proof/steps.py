"""Turn the reasons behind a run's bound into the steps of a certificate."""

import base64
import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.rows import Rows
from cpp_solver.model.run import NO_BOUND, Bound, Evident, Restated, Run, Summed, Tree
from cpp_solver.presolve.merging import BONDS, MUST_LINKS
from cpp_solver.presolve.restatements import AS_CLIQUE, SPLITTING
from cpp_solver.solvers.edges import size_rows
from cpp_solver.solvers.edges.lp import RowForm
from cpp_solver.tree.pairs import ROOT, PairDecisions, subproblem_of
from cpp_solver.tree.search import Node

# --------------------------------------------------------------------------------------------------
# Arrays as a certificate holds them: a type, a colon, and their bytes in Base64.

Record = dict[str, Any]


def numbers(values: Any) -> str:
    return _encoded("f8", np.asarray(values))


def wholes(values: Any) -> str:
    array = np.asarray(values, np.int64)
    bits = int(np.maximum(array, ~array).max(initial=0)).bit_length()
    return _encoded(f"i{next(size for size in (1, 2, 4, 8) if bits < 8 * size)}", array)


def _encoded(kind: str, array: np.ndarray) -> str:
    return f"{kind}:{base64.b64encode(array.astype('<' + kind).tobytes()).decode()}"


# --------------------------------------------------------------------------------------------------
# Restate the multipliers behind a bound as a step of a certificate.


class Leaves:
    """For the reasons of one run. They go by name, so that no relaxation is imported in vain."""

    def __init__(self, run: Run) -> None:
        self.problem, self.labels = run.problem, run.labels

    def step(self, reason: Any, decisions: Any = ROOT.decisions, is_lemma: bool = False) -> Record:
        match type(reason).__name__:
            case "Evident":
                return {"step": "evident"}
            case "RowMultipliers":
                return self._on_edges(reason)
            case "SemidefiniteMultipliers":
                return self._semidefinite(reason, decisions)
            case "PricedDuals":
                return self._on_clusters(reason) | {"lists": is_lemma}
            case "SitePrices":
                return self._on_sites(reason.prices) | {"fixes": is_lemma}
        raise RuntimeError(f"no certificate covers {type(reason)}; please report this input")

    def _on_edges(self, reason: Any) -> Record:
        n, (rows, duals, is_ray, forms, serials) = self.problem.n, reason
        step: Record = defaultdict(list, step="multipliers", ray=is_ray)
        for form, which, entries in _alike(rows, forms, duals > 0):
            first, second = np.divmod(rows.edge[entries], n)
            if form == RowForm.SIGNED:
                members = _signed_members(first, second, rows.coefficient[entries])
                step["signed"].append(_block(members, duals[which]))
            elif form == RowForm.WHEEL:
                step["wheels"].append(
                    _block(_star_members(first[:, ::2], second[:, ::2]), duals[which])
                )
            else:
                step["forests"] += (
                    {"edges": wholes(edges), "prices": numbers([price])}
                    for edges, price in zip(np.stack((first, second), 2), duals[which], strict=True)
                )
        by_usage: dict[bytes, Floats] = defaultdict(lambda: np.zeros(n))
        for row in np.flatnonzero((forms == RowForm.OTHER) & (duals > 0)):
            usage, scale, center = self._size_rows[serials[row]]
            if center is None:
                step["squares"].append(_on_usage(usage, [-scale * duals[row] / 2]))
            else:
                by_usage[usage.tobytes()][center] += scale * duals[row]
        step["mates"] = [_on_usage(np.frombuffer(key, np.int64), p) for key, p in by_usage.items()]
        return step

    @cached_property
    def _size_rows(self) -> list[size_rows.Origin]:
        return size_rows.origins(self.problem)

    def _semidefinite(self, reason: Any, decisions: Any) -> Record:
        from scipy.linalg import lapack

        from cpp_solver.solvers.semidefinite.cone import cone_of

        subproblem = subproblem_of(self.problem, Node(decisions))
        assert subproblem is not None
        cone, n = cone_of(self.problem, subproblem.group_of, subproblem.groups), len(reason.slack)
        ends = np.cumsum([n * len(cone.limits), len(cone.squares)])
        of_limits, of_squares, of_cuts = np.split(reason.prices, ends)
        widths = np.count_nonzero(reason.cuts, axis=1) * (of_cuts > 0)
        return {
            "step": "multipliers",
            "merged": True,
            "normalised": cone.normalised,
            "signed": [
                _block(reason.cuts[widths == width, :width], of_cuts[widths == width])
                for width in np.unique(widths[widths > 0])
            ],
            "mates": [
                _on_usage(-limit.usage, prices)
                for limit, prices in zip(cone.limits, of_limits.reshape(-1, n), strict=True)
            ],
            "squares": [
                _on_usage(limit.usage, [np.sign(limit.least) * price])
                for limit, price in zip(cone.squares, of_squares, strict=True)
            ],
            "slack": numbers(lapack.dpotrf(reason.slack.T)[0].T[np.tril_indices(n)]),
            "row_sums": numbers(reason.row_sums),
            "trace": numbers([reason.trace]),
            "rank": reason.factor.shape[1],
            "factor": numbers(reason.factor),
        }

    def _on_clusters(self, reason: Any) -> Record:
        rules, duals = self.problem.rules, reason.duals
        inside, moduli, prices, items = np.empty((0, rules.n), np.bool_), [], [], duals.item
        if reason.cuts is not None:
            (inside, _, least, moduli), prices = reason.cuts
            # A tilted cut is the plain one, less a multiple of its items' rows.
            items = items - (prices * (1 - least) / (inside @ rules.size)) @ inside * rules.size
        return {
            "step": "prices",
            "items": numbers(items),
            "cluster_and_floor": numbers([duals.cluster, max(reason.floor, -1e300)]),
            "sizes": numbers(duals.by_type if rules.typed else []),
            "cuts": numbers(prices),
            "moduli": wholes(moduli),
            "sets": wholes(np.packbits(inside, 1, "little").view(np.int8)),
            "by_count": self._prices_by_count,
        }

    @cached_property
    def _prices_by_count(self) -> bool:
        from cpp_solver.solvers.columns.pricer_choice import pricer_for
        from cpp_solver.solvers.columns.signed_pricer import SignedPricer

        return pricer_for(self.problem, self.labels) is not SignedPricer

    def _on_sites(self, prices: Floats) -> Record:
        """A fixed centre serves itself, whatever its price: the solver bars all other sites."""
        fixed = self.problem.siting.fixed
        return {"step": "prices", "items": numbers(prices if fixed is None else prices * ~fixed)}


def _alike(rows: Rows, forms: Ints, used: Any) -> Iterator[tuple[int, Ints, Ints]]:
    """The cuts of each form and length: their numbers, and their entries as a matrix."""
    lengths = np.diff(rows.start)
    for form in (RowForm.SIGNED, RowForm.WHEEL, RowForm.FOREST):
        of_form = np.flatnonzero(used & (forms == form))
        for length in np.flatnonzero(np.bincount(lengths[of_form])):
            which = of_form[lengths[of_form] == length]
            yield form, which, rows.start[which, None] + np.arange(length)


def _star_members(first: Ints, second: Ints) -> Ints:
    """Each row's edges share an item: that item, and then their other ends."""
    is_shared = (first[:, 0] == first[:, -1]) | (first[:, 0] == second[:, -1])
    center = np.where(is_shared, first[:, 0], second[:, 0])[:, None]
    return np.hstack((center, first + second - center))


def _signed_members(first: Ints, second: Ints, coefficient: Floats) -> Ints:
    """Entry t(t - 1)/2 is the edge from member 0 to member t. The signs add up to 0 or more."""
    later = np.arange(1, int(np.sqrt(2 * first.shape[1])) + 1)
    spokes = later * (later - 1) // 2
    signs = np.pad(-coefficient[:, spokes].astype(np.int64), ((0, 0), (1, 0)), constant_values=1)
    signs[signs.sum(axis=1) < 0] *= -1
    return (_star_members(first[:, spokes], second[:, spokes]) + 1) * signs


def _block(members: Ints, prices: Floats) -> Record:
    return {"width": members.shape[1], "members": wholes(members), "prices": numbers(prices)}


def _on_usage(usage: Ints, prices: Any) -> Record:
    return {"usage": wholes(usage), "prices": numbers(prices)}


# --------------------------------------------------------------------------------------------------
# Follow the reasons behind a run's bound, through presolve and the tree, as a list of steps.


def claimed_bound(run: Run, margin: float) -> float | None:
    """None if there is no partition."""
    if run.lower == math.inf:
        return None
    lower = min(run.lower, run.upper) if run.bound is not NO_BOUND else -1e300
    return lower if run.pool.is_exact(lower) else lower - margin


def steps_of(run: Run, margin: float) -> Iterator[Record]:
    problem, reason = run.problem, run.bound.reason
    if isinstance(reason, Restated):
        yield from _restating(run, reason)
        yield from steps_of(reason.run, margin)
    elif isinstance(reason, Summed):
        margin /= 2 * max(1, len(reason.runs))
        bounds = [
            {"number": n, "bound": claimed_bound(part, margin)} for n, part in reason.runs.items()
        ]
        yield {"step": "parts", "part": wholes(reason.component_of), "bounds": bounds}
        for part in reason.runs.values():
            yield from steps_of(part, margin)
    else:
        if problem.is_clique and problem.rules.are_local:
            yield {"step": "loosen"}
        while isinstance(reason, Tree) and _suffices(run, reason.inherited):
            reason = reason.inherited.reason
        if isinstance(reason, Tree):
            yield from _tree(run, reason)
        else:
            yield Leaves(run).step(Evident() if run.bound is NO_BOUND else reason)


def _suffices(run: Run, bound: Bound) -> bool:
    return run.pool.rounded_up(bound.value) >= min(run.lower, run.upper)


def _restating(run: Run, reason: Restated) -> Iterator[Record]:
    if reason.step == MUST_LINKS.name:
        yield {"step": "links"}
    elif reason.step == BONDS.name:
        yield {"step": "bonds", "pairs": wholes(reason.merges)}
    elif reason.step == SPLITTING.name:
        yield {"step": "split", "min_size": run.problem.rules.min_size}
    elif reason.step != AS_CLIQUE.name:
        raise RuntimeError("no certificate covers a step of presolve; please report this input")
    elif run.problem.criterion.divides:  # to the checker, the cut is on pairs from the start
        yield {"step": "equal counts"}


def _tree(run: Run, tree: Tree) -> Iterator[Record]:
    """In preorder, down to the first nodes whose own bounds are good enough."""
    leaves, waiting = Leaves(run), [tree.root]
    while waiting:
        bound, lemmas, used, children = tree.visits[decisions := waiting.pop()]
        if _suffices(run, bound) or not children:
            lemmas, last, children = lemmas[:used], leaves.step(bound.reason, decisions), []
        elif isinstance(decisions, PairDecisions):
            last = {"step": "branch", "pair": wholes(children[0].apart[-1])}
        else:
            lemmas, last = lemmas[:-1], {"step": "branch", "site": lemmas[-1]}
        yield from (leaves.step(lemma, decisions, is_lemma=True) for lemma in lemmas)
        yield last
        waiting += reversed(children)
