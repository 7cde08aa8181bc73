"""What the analyses share: views of the user's data, and words for a value beside the best."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import finite, number, percent, shortened
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.distances import coordinates
from cpp_solver.io.instance import MAX_DENSE_ITEMS
from cpp_solver.io.names import require_distinct
from cpp_solver.io.preparing import attributes_of, points_table
from cpp_solver.io.table import Column, Table
from cpp_solver.model.building import given_matrix, omitted_pairs, require_missing
from cpp_solver.model.options import Options
from cpp_solver.model.question import Question, question
from cpp_solver.model.request import Request, make_request
from cpp_solver.model.result import Result
from cpp_solver.model.roster import rule_columns

# --------------------------------------------------------------------------------------------------
# The user's data, seen as a request, a matrix or points. Each view is made only if asked for.

LEAST_SECONDS = 1e-3  # for a search whose time is spent: a limit must be positive


@dataclass(frozen=True, eq=False)
class Items:
    data: Any
    options: Options
    partition: str | None = None  # the title of a column that holds one, and so is no attribute

    @classmethod
    def of(cls, data: Any, keywords: dict[str, Any]) -> "Items":
        return cls(data, Options.from_keywords(keywords))

    @cached_property
    def request(self) -> Request:
        return make_request(self.data, self.options, self.partition)

    @cached_property
    def matrix(self) -> Floats:
        """The weights as given, before any threshold."""
        require_missing(self.request)
        return given_matrix(self.request)

    @property
    def fits_a_matrix(self) -> bool:
        return self.request.n <= MAX_DENSE_ITEMS

    @property
    def question(self) -> Question:
        request = self.request
        return question(request.criterion.name, request.maximize, request.options.asked())

    @property
    def metric(self) -> str:
        if self.options.metric == "precomputed" and isinstance(self.data, Dataset):
            return self.data.metric or "precomputed"
        return self.options.metric

    @property
    def holds_similarities(self) -> bool:
        """Whether a large weight means alike, as far as the options tell."""
        return (
            self.metric == "precomputed"
            and self.options.criterion == "clique"
            and self.request.maximize
        )

    @property
    def has_unknown_pairs(self) -> bool:
        return self.options.missing == "forbid" and omitted_pairs(self.request) > 0

    @cached_property
    def table(self) -> Table | None:
        has_own = isinstance(self.data, Dataset) and self.data.table is not None
        if self.options.wishes is not None or (self.metric == "precomputed" and not has_own):
            return None
        table = points_table(self.data, self.metric)
        require_distinct(table.names, "rows")
        return table

    @property
    def names(self) -> Sequence[Hashable]:
        return self.request.instance.names if self.table is None else self.table.names

    @cached_property
    def attributes(self) -> list[Column]:
        """The columns on which the items are compared; none for a matrix."""
        if self.table is None:
            return []
        options = self.options
        as_read = self.data.columns if isinstance(self.data, Dataset) else None
        chosen = as_read if options.columns is None else options.columns
        others = self.partition, options.initial, options.demand, options.candidates
        of_rules = rule_columns(options, *others)
        return attributes_of(self.table, chosen, of_rules, options.nominal, options.ordinal)

    @cached_property
    def points(self) -> Floats:
        """The attributes as coordinates, with no matrix computed."""
        return coordinates(self.names, self.attributes, "euclidean", self.options.standardize)

    def with_options(self, **changes: Any) -> "Items":
        return replace(self, options=replace(self.options, **changes))


def refuse_options(keywords: Mapping[str, Any], names: Sequence[str], reason: str) -> None:
    """No option is ignored in silence."""
    for name in names:
        if keywords.get(name) is not None:
            raise InputError(f"{name} (--{name.replace('_', '-')}) does not apply: {reason}")


# --------------------------------------------------------------------------------------------------
# How a value stands beside the best one, in words.

LP_DIGITS = 7  # CBC gives eight, and the last is noise
LARGEST_DENOMINATOR = 24
ZERO = 1e-6  # a variable below this counts as 0


def fraction(value: float) -> str:
    """`2/3` where a simple fraction fits, and decimals otherwise."""
    simple = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    return str(simple) if abs(simple - value) < ZERO else number(value, 4)


def braces(names: Iterable[object], most: int | None = None) -> str:
    return "{" + shortened(names, most) + "}"


def standing(result: Result) -> str:
    """A solve's value, and how far it is proved."""
    if result.objective is None:
        return f"none ({result.status}: {result.message})"
    if result.status == "optimal":
        return f"{number(result.objective)} (proved optimal)"
    bounds = f"{number(result.lower_bound)} to {number(result.upper_bound)}"
    return f"{number(result.objective)} (not proved: the optimum lies in {bounds})"


def shortfall(value: float, reference: float | None, maximize: bool) -> float | None:
    """By how much the value is worse than the reference. Rounding noise counts as nothing."""
    if reference is None or not math.isfinite(reference) or not math.isfinite(value):
        return None
    if math.isclose(value, reference, rel_tol=1e-9):
        return 0.0
    return reference - value if maximize else value - reference


def verdict(value: float, reference: float | None, maximize: bool) -> str:
    """Such as `0.3 worse (2.73%)`. The share is of the larger magnitude, as in a gap."""
    excess = shortfall(value, reference, maximize)
    if excess is None or reference is None:
        return "-"
    if excess == 0:
        return "equal"
    share = percent(abs(excess) / max(abs(value), abs(reference)))
    return f"{number(abs(excess), LP_DIGITS)} {'worse' if excess > 0 else 'better'} ({share})"


def proved_bound(result: Result) -> float | None:
    """No valid partition is better than this."""
    return finite(result.upper_bound if result.maximize else result.lower_bound)


def beside_the_best(value: float, best: Result) -> str:
    """The verdict on a value, which claims no more than the search has proved."""
    found = verdict(value, best.objective, best.maximize)
    if best.status == "optimal" or best.objective is None:
        return found
    most = verdict(value, proved_bound(best), best.maximize)
    if found == "equal":
        return "none better was found, but not proved" + f": up to {most}" * ("worse" in most)
    return f"{found} than the best found, which is not proved optimal"
