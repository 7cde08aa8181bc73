"""Choose among the methods: each that serves and suits the problem gets a turn, in this order."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import suits
from cpp_solver.model.run import Run
from cpp_solver.tree.keeping import keeping

TREES = ("semidefinite", "branch_and_cut", "branch_and_price")  # a resumed run starts at one


class Turn(NamedTuple):
    module: str  # has `serves(problem)` and `solve(run, search)`, and is imported on demand
    suits: Callable[[Run], bool] = lambda run: True
    settings: Callable[[Run], dict[str, Any]] = lambda run: {}


RANKING = (
    Turn("enumeration", suits.enumeration),
    Turn("location", suits.location),
    Turn("diameter_sample", suits.diameter_sample),
    Turn("mean_cluster", suits.mean_cluster),
    Turn("samples", suits.samples, suits.sample_settings),
    Turn("without_rules", suits.dropping_rules),
    Turn("semidefinite", suits.cone),
    Turn("semidefinite_root", suits.early_cone, lambda run: {"patient": False}),
    Turn("branch_and_cut", suits.edges, suits.edge_settings),
    Turn("semidefinite_root", suits.late_cone),
    Turn("neighbourhoods", settings=suits.early_region_settings),
    Turn("branch_and_price", suits.columns, suits.node_limit),
    Turn("neighbourhoods"),
    Turn("enumeration"),
    Turn("heuristic"),
)


def solve(run: Run, search: LocalSearch) -> None:
    last_tree: int | None = None
    with keeping(run, "turn", lambda: last_tree) as resumed:
        for place, turn in enumerate(RANKING[resumed:], resumed or 0):
            if run.finished or (run.labels is not None and not run.budget.remains()):
                return
            if place == resumed or turn.suits(run):
                method = import_module(f"{__package__}.{turn.module}")
                if method.serves(run.problem):
                    last_tree = place if turn.module in TREES else last_tree
                    method.solve(run, search, **turn.settings(run))
