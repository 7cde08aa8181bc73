"""The rules that go by a roster's columns and by clusters' names, and the wishes in it."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from numbers import Real
from operator import ne
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.criteria.criterion import Criterion
from cpp_solver.io.instance import Instance, require_dense_limit
from cpp_solver.io.names import is_collection, titles
from cpp_solver.io.preparing import dataset_of_weights, table_of
from cpp_solver.io.table import Table
from cpp_solver.model.names import Names
from cpp_solver.model.options import Options, suggestion, whole_number

# --------------------------------------------------------------------------------------------------
# Who wants to be with whom: by a roster's columns, or by the weights as they were given.

ON_OTHER_WEIGHTS = (
    "metric",
    "columns",
    "standardize",
    "nominal",
    "ordinal",
    "missing",
    "symmetrize",
)


def wishes_in(table: Table, titles: Sequence[str]) -> Ints:
    """Each item with each other item that it names. To name one twice is one wish."""
    if not titles:
        raise InputError("wishes names no column")
    named = {(owner, other) for owner, other in table.mentions(titles) if owner != other}
    return np.array(sorted(named), np.int64).reshape(-1, 2)


def wish_instance(table: Table, wishes: Ints, options: Options, criterion: Criterion) -> Instance:
    """A pair weighs the number of wishes that it meets."""
    given = [name for name in options.asked() if name in ON_OTHER_WEIGHTS]
    if {column.title for column in table.columns} >= set(map(str, table.names)):
        given.append("a matrix")
    for other in given:
        raise InputError(f"wishes are the weights, so {other} cannot apply: leave out one of them")
    if not criterion.sums_pairs or options.maximize is False:
        raise InputError("the wishes met are maximised: leave out criterion and minimize")
    require_dense_limit(n := len(table.names))
    matrix, (owner, wanted) = np.zeros((n, n)), wishes.T
    matrix[owner, wanted] = 1.0
    matrix[wanted, owner] += 1.0
    return Instance(table.names, matrix, maximize=True)


def wanted_by_item(
    data: Any, instance: Instance, wishes: Ints | None, options: Options
) -> dict[int, Ints]:
    """For each item that gave any, those to whom it gave a wish or a positive weight."""
    owner, wanted = _positive_weights(data, instance, options) if wishes is None else wishes.T
    pairs = np.unique(np.column_stack((owner, wanted))[owner != wanted], axis=0)
    owners, first = np.unique(pairs[:, 0], return_index=True)
    return dict(zip(owners.tolist(), np.split(pairs[:, 1], first[1:]), strict=False))


def _positive_weights(data: Any, instance: Instance, options: Options) -> tuple[Ints, ...]:
    given = dataset_of_weights(data) if options.symmetrize else instance
    if given.matrix is not None:
        return np.nonzero(given.matrix > 0)
    assert given.pairs is not None
    first, second, weight = given.pairs
    if not options.symmetrize:
        first, second, weight = np.r_[first, second], np.r_[second, first], np.r_[weight, weight]
    if not (isinstance(instance.missing, float) and instance.missing > 0):
        return first[weight > 0], second[weight > 0]
    require_dense_limit(n := len(instance.names))
    is_positive = np.ones((n, n), np.bool_)
    is_positive[first, second] = weight > 0
    return np.nonzero(is_positive)


# --------------------------------------------------------------------------------------------------
# The rules that go by columns and by clusters' names, as the user gave them, but by index.

DIGITS = 15  # that a double holds


class Spread(NamedTuple):
    title: str
    categories: list[str | None]  # by item

    @property
    def members(self) -> dict[str, list[int]]:
        """By `title=category`."""
        items: dict[str, list[int]] = {}
        for item, category in enumerate(self.categories):
            if category is not None:
                items.setdefault(f"{self.title}={category}", []).append(item)
        return dict(sorted(items.items()))


class Limit(NamedTuple):
    """Bounds on each cluster's total of the amounts. A missing one is infinite."""

    title: str
    is_count: bool
    amounts: list[Decimal]  # by item
    least: Decimal
    most: Decimal
    slack: Decimal  # what a total may be off by, if the amounts had to be rounded


class Room(NamedTuple):
    """The size bounds of a named cluster."""

    least: int
    most: int | None


@dataclass(frozen=True, eq=False)
class Roster:
    table: Table | None = None  # with the items' rows
    spreads: Sequence[Spread] = ()
    limits: Sequence[Limit] = ()
    wanted: Mapping[int, Ints] = field(default_factory=dict)  # each must be with one of these
    rooms: Mapping[Hashable, Room] = field(default_factory=dict)
    pins: Mapping[int, Hashable] = field(default_factory=dict)
    wishes: Ints | None = None  # each item with each one that it names

    @property
    def has_rules(self) -> bool:
        return bool(self.spreads or self.limits or self.wanted or self.rooms)

    @cached_property
    def pinned_to(self) -> dict[Hashable, list[int]]:
        items: dict[Hashable, list[int]] = {}
        for item, room in self.pins.items():
            items.setdefault(room, []).append(item)
        return items


def rule_columns(options: Options, *others: Any) -> list[str]:
    """Every title that the rules may name. `others` count if they are text."""
    limited = titles(options.limits)
    named = [*titles(options.spread), *titles(options.apart), *titles(options.wishes), *limited]
    named += [title.partition("=")[0] for title in limited]
    return named + [each for each in (options.item_weights, *others) if isinstance(each, str)]


def attributes_table(data: Any, options: Options, names: Sequence[Hashable]) -> Table:
    """The data's own columns and the attributes'. With no names, the data are the roster."""
    from cpp_solver.io.side_files import roster

    attributes = None if options.attributes is data else options.attributes
    mentions = [*titles(options.wishes), *titles(options.apart)]
    if not len(names):
        own = roster(data, (), mentions)
    elif attributes is None:
        return roster(table_of(data), names)
    elif options.metric == "precomputed" or (points := table_of(data)) is None:
        return roster(attributes, names, mentions)
    else:
        own = roster(points, names)
    if attributes is None:
        return own
    given = roster(attributes, own.names, mentions)
    others = [column for column in own.columns if given.find(column.title) is None]
    return Table(own.names, [*given.columns, *others])


def make_roster(
    data: Any,
    instance: Instance,
    table: Table | None,
    wishes: Ints | None,
    options: Options,
    names: Names,
) -> Roster:
    spreads, limits, rooms = list[Spread](), list[Limit](), _rooms(options.named_clusters)
    if table is not None:
        columns = dict.fromkeys(table.column(title).title for title in titles(options.spread))
        spreads = [Spread(title, table.categories(title)) for title in columns]
        limits = [_limit(table, *each) for each in _entries(options.limits, "limits", "kg")]
    wanted = wanted_by_item(data, instance, wishes, options) if options.grant_one else {}
    return Roster(
        table, spreads, limits, wanted, rooms, _pins(options.pinned, names, rooms), wishes
    )


def _entries(given: Any, option: str, example: str) -> list[tuple[Any, Any, Any]]:
    """The keys of a mapping, each with its least and most."""
    wanted = f"{option} must give (least, most) by name, such as {{{example!r}: (None, 6)}}"
    if not isinstance(given, Mapping | None):
        raise InputError(f"{wanted}, not {given!r}")
    entries = []
    for key, bounds in (given or {}).items():
        if not is_collection(bounds) or len(ends := list(bounds)) != 2:
            raise InputError(f"{wanted}; found {bounds!r} for {key!r}")
        if any(not isinstance(end, Real | Decimal | None) or end != end for end in ends):
            raise InputError(f"{option}: the bounds of {key!r} must be numbers or None: {bounds!r}")
        if None not in ends and ends[0] > ends[1]:
            raise InputError(f"{option}: the least of {key!r}, {ends[0]}, is above its most")
        entries.append((key, *ends))
    return entries


def _limit(table: Table, key: object, least: Any, most: Any) -> Limit:
    title, is_count, category = str(key).partition("=")
    least, most = -math.inf if least is None else least, math.inf if most is None else most
    bounds = _decimal(least), _decimal(most)
    if not is_count or table.find(key):
        amounts, slack = _amounts(table.numbers(key))
        return Limit(table.column(key).title, False, amounts, *bounds, slack)
    title, categories = table.column(title).title, table.categories(title)
    known = dict.fromkeys(filter(None, categories))
    chosen = _spelled(category.strip(), known, f"limits: the column {title!r} has no category")
    amounts = [Decimal(each == chosen) for each in categories]
    return Limit(f"{title}={chosen}", True, amounts, *bounds, Decimal(0))


def _decimal(value: Any) -> Decimal:
    """As it was typed."""
    return Decimal(repr(float(value)))


def _amounts(values: Floats) -> tuple[list[Decimal], Decimal]:
    """Exact decimals, unless their total would need more digits than a double holds."""
    given = list(map(_decimal, values))
    step = Decimal(1).scaleb(sum(map(abs, given), Decimal(0)).adjusted() + 1 - DIGITS)
    amounts = [amount.quantize(step).normalize() for amount in given]
    return amounts, step * sum(map(ne, amounts, given))


def _spelled(word: object, known: Mapping[Any, Any], complaint: str) -> Any:
    """The key that this word means: itself, or else the one with its text in any letter case."""
    if isinstance(word, Hashable) and word in known:
        return word
    alike = [key for key in known if str(key).casefold() == str(word).casefold()]
    if len(alike) != 1:
        raise InputError(f"{complaint} {word!r}{suggestion(word, known)}")
    return alike[0]


def _rooms(given: Any) -> dict[Hashable, Room]:
    rooms = {
        name: Room(
            whole_number(f"the least size of {name!r}", least or 0, 0),
            None if most in (None, math.inf) else whole_number(f"the size of {name!r}", most, 0),
        )
        for name, least, most in _entries(given, "named_clusters", "Hall")
    }
    if given is not None and not rooms:
        raise InputError("named_clusters is empty: name each cluster that there may be")
    return rooms


def _pins(given: Any, names: Names, rooms: Mapping[Hashable, Room]) -> dict[int, Hashable]:
    given = given.to_dict() if hasattr(given, "to_dict") else given
    if not isinstance(given, Mapping | None):
        raise InputError(
            f"pinned must give a cluster by item, such as {{'Ann': 'Hall'}}: {given!r}"
        )
    if given and not rooms:
        raise InputError("pinned (--pin) needs named_clusters (--named-clusters) to pin items to")
    return {
        names.find(name, "pinned"): _spelled(room, rooms, "pinned: there is no named cluster")
        for name, room in (given or {}).items()
    }
