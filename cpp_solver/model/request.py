"""The user's data and options, checked together, with names turned into indices."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.errors import InputError
from cpp_solver.criteria import CRITERION_NAMES, criterion_named
from cpp_solver.criteria.criterion import Criterion, Siting
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import Instance
from cpp_solver.io.names import titles
from cpp_solver.io.preparing import prepare
from cpp_solver.model.names import Names
from cpp_solver.model.options import Options, whole_number
from cpp_solver.model.roster import (
    Roster,
    attributes_table,
    make_roster,
    rule_columns,
    wish_instance,
    wishes_in,
)
from cpp_solver.model.siting import make_siting

MAX_TOTAL_ITEM_WEIGHT = 10**12  # times the number of clusters, it must fit in 64 bits


@dataclass(frozen=True, eq=False)
class Request:
    instance: Instance
    options: Options
    names: Names
    criterion: Criterion
    maximize: bool  # also true of a separation criterion
    item_weights: Ints
    must_link: Ints  # pairs
    cannot_link: Ints  # with those that the roster keeps apart
    roster: Roster
    siting: Siting

    @property
    def n(self) -> int:
        return len(self.instance.names)

    def name(self, item: int) -> str:
        return str(self.instance.names[item])

    @cached_property
    def together(self) -> Ints:
        """The must-links, and those that follow from the pins."""
        pinned = self.roster.pinned_to.values()
        return _joined(self.must_link, [(first, item) for first, *rest in pinned for item in rest])

    @cached_property
    def apart(self) -> Ints:
        """The cannot-links, and those that follow from the pins."""
        firsts = [items[0] for items in self.roster.pinned_to.values()]
        return _joined(self.cannot_link, list(combinations(firsts, 2)))

    def partition(self, given: Any, where: str) -> tuple[Ints, list[Hashable]]:
        """Labels and the clusters' own names. `given` may be the title of a column."""
        if isinstance(given, str) and self.roster.table is not None:
            given = self.roster.table.categories(given)
        return self.names.partition(given, where)


def make_request(data: Any, options: Options, partition: Any = None) -> Request:
    """If `partition` is the title of a column, that column is no part of the distances."""
    criterion = criterion_named(options.criterion)
    if isinstance(data, Dataset):
        options = _as_read(data, options)
    if criterion.squares and options.metric == "sqeuclidean":
        raise InputError(f"{criterion.name} squares the distances itself: use the metric euclidean")
    columns = rule_columns(options, partition, options.initial, options.demand, options.candidates)
    table = wishes = None
    if options.wishes is not None:
        wishes = wishes_in(table := attributes_table(data, options, ()), titles(options.wishes))
        instance = wish_instance(table, wishes, options, criterion)
    else:
        instance = prepare(
            data,
            metric=options.metric,
            columns=options.columns,
            standardize=options.standardize,
            nominal=options.nominal,
            ordinal=options.ordinal,
            symmetrize=options.symmetrize,
            missing=options.missing,
            rule_columns=columns,
            wants_points=criterion.squares,
        )
    if not len(instance.names):
        raise InputError("there are no items to partition")
    names, weights = Names(instance.names), options.item_weights
    if table is None and (columns or options.attributes is not None):
        table = attributes_table(data, options, instance.names)
    cannot_link = names.tuples(options.cannot_link, 2, "cannot_link")
    demand, candidates = options.demand, options.candidates
    if table is not None:
        cannot_link = _joined(cannot_link, table.mentions(titles(options.apart)))
        weights, demand = (
            table.numbers(each).tolist() if isinstance(each, str) else each
            for each in (weights, demand)
        )
        if isinstance(candidates, str):
            from cpp_solver.io.side_files import truth_values

            place = partial(table.place, title=candidates)
            candidates = truth_values(table.column(candidates).cells, place)
    return Request(
        instance,
        options,
        names,
        criterion,
        is_maximised(criterion, options.maximize, instance),
        _item_weights(names, weights),
        names.tuples(options.must_link, 2, "must_link"),
        cannot_link,
        make_roster(data, instance, table, wishes, options, names),
        make_siting(criterion, names, demand, candidates, options.fixed_centers),
    )


def _as_read(data: Dataset, options: Options) -> Options:
    """With what the reader was told, so that the result states it."""
    if options.metric == "precomputed" and data.metric:
        options = replace(options, metric=data.metric)
    if options.columns is None and data.columns and data.table is not None:
        options = replace(options, columns=list(data.columns))
    return options


def _joined(pairs: Ints, more: list[tuple[int, int]]) -> Ints:
    return np.concatenate((pairs, np.array(more, np.int64))) if more else pairs


def is_maximised(criterion: Criterion, asked: bool | None, instance: Instance) -> bool:
    if asked is None:  # a file's format may say that its weights are similarities
        return criterion.maximised or (criterion.sums_pairs and instance.maximize)
    if asked and not (criterion.maximised or criterion.either_sense):
        able = " and ".join(name for name in CRITERION_NAMES if criterion_named(name).either_sense)
        raise InputError(f"maximize is for {able} only: {criterion.name} is minimised")
    return criterion.maximised or bool(asked)


def _item_weights(names: Names, given: Any) -> Ints:
    if given is None:
        return np.ones(len(names.names), np.int64)
    weights = [
        whole_number(f"the item weight of {name!r}", value)
        for name, value in zip(names.names, names.values(given, "item_weights", 1), strict=True)
    ]
    if sum(weights) > MAX_TOTAL_ITEM_WEIGHT:
        raise InputError(f"item_weights may add up to {MAX_TOTAL_ITEM_WEIGHT:,}: use a larger unit")
    return np.array(weights, np.int64)
