"""`explain`: a method on the user's data, step by step."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cpp_solver.analysis.items import Items, refuse_options
from cpp_solver.analysis.wording import LP_DIGITS
from cpp_solver.api import solve_request
from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath
from cpp_solver.core.text import number
from cpp_solver.methods.table import NotServed
from cpp_solver.model.building import build
from cpp_solver.model.result import Result
from cpp_solver.model.trace import FirstPartition, Greedy, Round
from cpp_solver.teaching.greedy import FirstPartitionStep, GreedyStep
from cpp_solver.teaching.nodes import tree_steps
from cpp_solver.teaching.rounds import round_steps
from cpp_solver.teaching.steps import Step
from cpp_solver.teaching.textbook import EXPLAINED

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
        from cpp_solver.report.notebook import explanation_html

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
