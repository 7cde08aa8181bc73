"""Follow the reasons behind a run's bound, through presolve and the tree, as a list of steps."""

import math
from collections.abc import Iterator

from cpp_solver.model.evidence import Evident, Restated, Summed, Tree
from cpp_solver.model.run import NO_BOUND, Bound, Run
from cpp_solver.presolve.as_clique import AS_CLIQUE
from cpp_solver.presolve.merging import BONDS, MUST_LINKS
from cpp_solver.presolve.splitting import SPLITTING
from cpp_solver.proof.arrays import Record, wholes
from cpp_solver.proof.leaves import Leaves
from cpp_solver.tree.pairs import PairDecisions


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
