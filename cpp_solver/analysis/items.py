"""The user's data, seen as a request, a matrix or points. Each view is made only if asked for."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.coordinates import coordinates
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import MAX_DENSE_ITEMS
from cpp_solver.io.names import require_distinct
from cpp_solver.io.preparing import attributes_of, points_table
from cpp_solver.io.table import Column, Table
from cpp_solver.model.building import given_matrix, omitted_pairs, require_missing
from cpp_solver.model.options import Options
from cpp_solver.model.question import Question, question
from cpp_solver.model.request import Request, make_request
from cpp_solver.model.roster import rule_columns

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
