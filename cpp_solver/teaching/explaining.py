"""`explain`: the seminar's method on the user's data, step by step."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cpp_solver.analysis.items import Items, refuse_options
from cpp_solver.analysis.wording import LP_DIGITS
from cpp_solver.api import solve_request
from cpp_solver.core.text import number
from cpp_solver.io.formats.source import FilePath
from cpp_solver.model.result import Result
from cpp_solver.model.trace import Greedy, Round
from cpp_solver.teaching.greedy import GreedyStep
from cpp_solver.teaching.rounds import round_steps
from cpp_solver.teaching.steps import Step

MAX_STEPS_TOLD = 24  # of a longer run, the middle steps get a line each
MAX_CHAIN = 6


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """A `result`, and the `steps` that led to it."""

    items: Items
    result: Result

    @cached_property
    def steps(self) -> list[Step]:
        items, trace = self.items, self.result.trace
        greedy = [GreedyStep("Greedy", e.value, items, e) for e in trace if isinstance(e, Greedy)]
        return [*greedy, *round_steps(items, trace)]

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
        told = self.steps if whole else self.key_steps()
        parts = [
            step.summary(whole=whole) + "\n" if step in told else step.heading
            for step in self.steps
        ]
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


def explain(data: Any, **options: Any) -> Explanation:
    """Solve by the seminar's cutting planes, and keep every step.

    The keywords are those of `solve`. `start_triples` names the triples whose triangles the
    first LP has.

    >>> star = [[0, 1, 1, 1], [1, 0, -1, -1], [1, -1, 0, -1], [1, -1, -1, 0]]
    >>> explain(star, maximize=True).lp_values
    [3.0, 1.5, 1.0]
    """
    refuse_options(options, ["method"], "explain always runs cutting-plane")
    items = Items.of(data, options | {"method": "cutting-plane"})
    return Explanation(items, solve_request(items.request))
