"""`explain` and `seminar`: a method on the user's data, or on the worked example, step by step."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cpp_solver.analysis.items import LP_DIGITS, Items, refuse_options
from cpp_solver.api import solve_request
from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath
from cpp_solver.core.text import number, table
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.io.dataset import Dataset
from cpp_solver.model.building import build
from cpp_solver.model.problem import Problem
from cpp_solver.model.result import Result
from cpp_solver.model.run import Run
from cpp_solver.model.trace import FirstPartition, Greedy, Round
from cpp_solver.portfolio.methods import METHODS, Method, NotServed
from cpp_solver.solvers.columns.branch_and_price import ClusterRelaxation
from cpp_solver.solvers.edges.branch_and_cut import EdgeRelaxation
from cpp_solver.solvers.greedy import farthest_pair_greedy
from cpp_solver.teaching.nodes import tree_steps
from cpp_solver.teaching.rounds import FirstPartitionStep, GreedyStep, RoundStep, round_steps
from cpp_solver.teaching.steps import Step
from cpp_solver.tree.pairs import ROOT, Relaxation, RyanFoster
from cpp_solver.tree.search import explore

# --------------------------------------------------------------------------------------------------
# Branch-and-cut and branch-and-price without their shortcuts, which would hide the idea.

MAX_ITEMS = 250
MAX_GREEDY_START = 30  # items; more need a good partition, or the tree would never end
SHORTCUTS = (
    *("dual box", "column enumeration", "strong branching"),
    *("Gomory cuts", "2-partition cuts", "odd wheel cuts"),
)
CUTS_ON_NUMBER = ("pigeon cuts", "forest cuts")  # only these tell the LP on edges of -k


@dataclass(frozen=True, kw_only=True)
class Textbook(Method):
    serves: Callable[[Problem], bool]
    relax: Callable[[Run], Relaxation]

    def require_served(self, problem: Problem) -> None:
        super().require_served(problem)
        if not self.serves(problem):
            raise NotServed(f"the method {self.name} cannot show its steps on this objective")

    def run(self, run: Run, **settings: Any) -> None:
        run.journal.methods.append(self.name)
        _start(run)
        off = SHORTCUTS + (() if run.problem.rules.bind_number else CUTS_ON_NUMBER)
        run.context = run.context.without(off)
        explore(run, RyanFoster(self.relax(run)), ROOT)


def _start(run: Run) -> None:
    """A modest first partition leaves the tree something to find."""
    problem = run.problem
    if run.labels is None:
        if problem.n <= MAX_GREEDY_START and not METHODS["greedy"].objection(problem):
            farthest_pair_greedy(run)
        if run.labels is not None:
            return
        with run.budget.share(SETUP_SHARE):
            LocalSearch(run).improve()
    if run.labels is not None:
        run.journal.trace.append(FirstPartition(run.labels, run.upper))


def _textbook(name: str, **parts: Any) -> Method:
    usual = Textbook(**vars(METHODS[name]), **parts)
    return replace(usual, max_groups=MAX_ITEMS, presolves=False, keeps_steps=True)


EXPLAINED = {
    method.name: method
    for method in (
        METHODS["cutting-plane"],
        _textbook(
            "branch-and-price",
            serves=ClusterRelaxation.serves,
            relax=ClusterRelaxation,
        ),
        _textbook(
            "branch-and-cut",
            serves=EdgeRelaxation.serves,
            relax=lambda run: EdgeRelaxation(run.problem, run.labels),
        ),
    )
}


# --------------------------------------------------------------------------------------------------
# `explain`: a method on the user's data, step by step.

MAX_STEPS_TOLD = 24  # of a longer run, the middle steps get a line each
MAX_STEPS_LISTED = 200  # of a longer run, the middle steps are left out
MAX_CHAIN = 6


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """A `result`, and the `steps` that led to it."""

    items: Items
    result: Result

    @cached_property
    def steps(self) -> list[Step]:
        items, trace = self.items, self.result.trace
        steps: list[Step] = []
        for event in trace:
            if isinstance(event, Greedy):
                steps.append(GreedyStep("Greedy", event.value, items, event))
            elif isinstance(event, FirstPartition):
                steps.append(FirstPartitionStep("First partition", event.value, items, event))
        return [*steps, *round_steps(items, trace), *tree_steps(items, self.result)]

    @property
    def terms(self) -> dict[str, str]:
        """The words and symbols that the steps use, each with its meaning."""
        return {term: meaning for step in self.steps for term, meaning in step.TERMS.items()}

    @property
    def lp_values(self) -> list[float]:
        return [e.value for e in self.result.trace if isinstance(e, Round) and e.stage == "lp"]

    @property
    def chain(self) -> str:
        """The LP bounds, the best value and the greedy's: `1.8 < 6.25 < 7.833 < 10.7 <= 11`."""
        best, lps = self.result.objective, self.lp_values
        if best is None or not lps:
            return ""
        sign = " >" if self.result.maximize else " <"
        by_text = {number(value, LP_DIGITS): value for value in lps}
        by_text.pop(number(best, LP_DIGITS), None)
        texts = [number(value, 4) for value in by_text.values()]
        if len({*texts, number(best, 4)}) <= len(texts):  # four digits do not tell them apart
            texts = list(by_text)
        if len(texts) > MAX_CHAIN:
            texts[2:-2] = ["..."]
        greedy = [f"{sign}= {number(e.value)}" for e in self.result.trace if isinstance(e, Greedy)]
        return f"{sign} ".join([*texts, number(best)]) + "".join(greedy)

    def key_steps(self, most: int = MAX_STEPS_TOLD) -> list[Step]:
        """All steps, or the first and last ones of a long run."""
        steps = self.steps
        return steps if len(steps) <= most else steps[: most // 2] + steps[-(most // 2) :]

    def summary(self, *, whole: bool = False) -> str:
        """Unless `whole`, long lists and long runs are cut short."""
        told = set(self.steps if whole else self.key_steps())
        listed = self.steps if whole else self.key_steps(MAX_STEPS_LISTED)
        parts = [s.summary(whole=whole) + "\n" if s in told else s.heading for s in listed]
        if left_out := len(self.steps) - len(listed):
            parts.insert(len(listed) // 2, f"... {left_out:,} more steps, which --full lists")
        parts.append(self.result.summary(whole=whole))
        if self.chain:
            parts.append(f"in order   {self.chain}")
        return "\n".join(parts)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from cpp_solver.report.markup import explanation_html

        return explanation_html(self)

    def to_dict(self, *, whole: bool = False) -> dict[str, Any]:
        steps = [step.to_dict(whole=whole) for step in self.steps]
        return self.result.to_dict() | {"chain": self.chain, "steps": steps}

    def write_lp(self, path: FilePath) -> None:
        """Write the final model, with every cut, as an LP file in the user's units and sense."""
        from cpp_solver.teaching.lp_file import write_lp

        write_lp(self.items.request, self.result, path)


def explain(data: Any, *, method: str = "cutting-plane", **options: Any) -> Explanation:
    """Solve by cutting-plane, branch-and-cut or branch-and-price, and keep every step.

    The keywords are those of `solve`. `start_triples` names the triples whose triangles the
    first LP of cutting-plane has.

    >>> star = [[0, 1, 1, 1], [1, 0, -1, -1], [1, -1, 0, -1], [1, -1, -1, 0]]
    >>> explain(star, maximize=True).lp_values
    [3.0, 1.5, 1.0]
    """
    refuse_options(options, ["scheduler", "checkpoint"], "explain follows one run in this process")
    refuse_options(options, ["certificate"], "it is for solve")
    items = Items.of(data, options | {"method": method})
    if (items.options.workers or 1) > 1:
        refuse_options(options, ["workers"], "explain follows one run on one core")
    if items.options.method not in EXPLAINED:
        raise InputError(f"explain shows the methods {', '.join(EXPLAINED)}, and not {method}")
    try:
        return Explanation(items, solve_request(items.request, EXPLAINED[items.options.method]))
    except NotServed as refusal:
        raise InputError(f"{refusal.reason}. {_advice(items)}") from None


def _advice(items: Items) -> str:
    problem, _ = build(items.request, keeps_pairs=False)
    for name, method in EXPLAINED.items():
        with suppress(NotServed):
            method.require_served(problem)
            return f"Use --method {name}"
    return "No method can explain this, but the command solve takes it"


# --------------------------------------------------------------------------------------------------
# `seminar`: the worked example of S. Canale's seminar on data clustering (Sapienza, 2013-14).

MIN_SIZE = 2


def seminar_data() -> Dataset:
    """The example's six items, named 1 to 6."""
    from cpp_solver.textbook.seminar import EXAMPLE  # which brings PuLP, so not for a report

    return Dataset("matrix", range(1, 7), matrix=EXAMPLE.copy())


def seminar() -> Explanation:
    """Run the example from the seminar's own first LP.

    >>> seminar().chain
    '1.8 < 6.25 < 7.833 < 10.7 <= 11'
    """
    from cpp_solver.textbook.seminar import FIRST_TRIPLES

    triples = [(i + 1, j + 1, k + 1) for i, j, k in FIRST_TRIPLES]
    return explain(seminar_data(), min_size=MIN_SIZE, start_triples=triples)


def introduction() -> str:
    matrix = np.asarray(seminar_data().matrix)
    rows = [[f"  {item}", *map(number, row)] for item, row in enumerate(matrix.tolist(), 1)]
    return (
        f"Split six items into clusters of at least {MIN_SIZE}, so that the distances inside\n"
        "clusters add up to the least.\n\n"
        + table([["", *"123456"], *rows])
        + "\n\n"
        + table(list(RoundStep.TERMS.items()))
    )
