"""The methods by name, with what each one serves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module

from cpp_solver.core.errors import InputError
from cpp_solver.io.instance import MAX_DENSE_ITEMS
from cpp_solver.methods.subsets import MAX_GROUPS
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.presolve.components import solve_parts, sparse_parts
from cpp_solver.presolve.reductions import solve_reduced
from cpp_solver.relaxations.edges.inequalities.sizes import fixed_sizes

# Says what in a problem the method cannot serve, or nothing.
Objection = Callable[[Problem], str]


def _only(*criteria: str) -> Objection:
    def objection(problem: Problem) -> str:
        if problem.criterion.name not in criteria:
            return f"the criterion {problem.criterion.name}"
        return "the aggregate worst" if problem.worst else ""

    return objection


def _beyond_the_seminar(problem: Problem) -> str:
    if problem.rules.sizes:
        return "sizes that differ by more than one"
    if problem.has_number_rules and not fixed_sizes(problem):
        return "a number of clusters without balanced"
    return _only("clique")(problem)


def _beyond_the_greedy(problem: Problem) -> str:
    if problem.has_groups or problem.has_apart:
        return "links"
    if problem.size.max() > 1:
        return "item weights"
    if problem.rules.max_clusters < problem.n // problem.rules.min_size:
        return "fewer clusters than min_size allows"
    return _only("clique")(problem) or _beyond_the_seminar(problem)


@dataclass(frozen=True)
class Method:
    name: str
    module: str  # has `solve(run)`, and is imported on demand
    objection: Objection = lambda problem: ""
    max_items: int = MAX_DENSE_ITEMS
    counts_groups: bool = False  # towards `max_items`, in place of items
    by_components: bool = True  # and after the reductions; otherwise on the problem as given

    def require_room(self, count: int) -> None:
        if self.max_items < min(count, MAX_DENSE_ITEMS):
            raise InputError(
                f"the method {self.name} copes with at most {self.max_items} items, not "
                f"{count:,}. Use the method auto"
            )

    def require_served(self, problem: Problem) -> None:
        if objection := self.objection(problem):
            raise InputError(
                f"the method {self.name} cannot serve {objection}. Use the method auto"
            )


_ADDITIVE = ("clique", "k-means", "variance", "cut", "normalized-cut")
METHODS = {
    method.name: method
    for method in (
        Method("auto", "auto"),
        Method("branch-and-cut", "branch_and_cut", _only("clique", "cut")),
        Method("branch-and-price", "branch_and_price", _only(*_ADDITIVE)),
        Method("heuristic", "heuristic"),
        Method("cutting-plane", "cutting_plane", _beyond_the_seminar, 250, by_components=False),
        Method("greedy", "greedy", _beyond_the_greedy, by_components=False),
        Method(
            "enumerate",
            "enumeration",
            max_items=MAX_GROUPS,
            counts_groups=True,
            by_components=False,
        ),
    )
}


def run_method(name: str, run: Run, start_triples: Sequence[Sequence[int]] = ()) -> None:
    method = METHODS[name]
    solve = import_module(f"{__package__}.{method.module}").solve
    run.methods.append("reductions" if name == "auto" else name)
    if start_triples:
        solve(run, start_triples)
    elif not method.by_components:
        solve(run)
    elif isinstance(run.problem, SparseProblem):
        solve_parts(run, sparse_parts(run.problem), partial(solve_reduced, solve=solve))
    else:
        solve_reduced(run, solve)
