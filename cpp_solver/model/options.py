"""Every option, listed once. Imports nothing heavy, so that `--help` stays quick.

The checks, the command's options, the estimator's parameters and the signature of `solve` all
derive from this list.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, NamedTuple

from cpp_solver.core.errors import InputError
from cpp_solver.criteria import CRITERION_NAMES
from cpp_solver.io.choices import METRICS, SYMMETRIZE
from cpp_solver.model import forms
from cpp_solver.model.forms import Form, suggestion

TREE_METHODS = ("auto", "branch-and-cut", "branch-and-price", "semidefinite")
METHOD_NAMES = (*TREE_METHODS, "cutting-plane", "enumerate", "heuristic", "greedy")
SIZE_RULES = ("min_size", "max_size", "balanced", "sizes", "named_clusters")

Columns = Sequence[Hashable]
Ranges = Mapping[Any, tuple[float | None, float | None]]
ItemTuples = Iterable[Sequence[Hashable]]


class Entry(NamedTuple):
    topic: str
    form: Form
    meaning: str
    flags: str | None  # on the command line: "" spells the keyword, and None is for Python only
    default: Any

    @property
    def described(self) -> str:
        if not self.form.choices:
            return self.meaning
        return f"{self.meaning.removesuffix('.')}: {', '.join(self.form.choices)}."


def _topic(topic: str) -> Callable[..., Any]:
    def entry(form: Form, meaning: str, default: Any = None, flags: str | None = "") -> Any:
        return field(
            default=default, metadata={"entry": Entry(topic, form, meaning, flags, default)}
        )

    return entry


_data, _objective, _rule, _search = map(_topic, ("data", "objective", "rules", "search"))


@dataclass(kw_only=True, eq=False, repr=False)
class Parameters:
    """The options that the scikit-learn estimator takes too, as they were given."""

    criterion: str = _objective(forms.one_of(CRITERION_NAMES), "What a cluster costs.", "clique")
    aggregate: str = _objective(
        forms.one_of(("sum", "worst")), "How the clusters' values combine.", "sum"
    )
    maximize: bool | None = _objective(
        forms.FLAG, "Maximise for similarities or diverse groups.", flags="--maximize/--minimize"
    )
    threshold: float = _objective(
        forms.number("finite", math.isfinite), "Subtract this from each weight.", 0.0
    )
    wishes: Columns | None = _objective(
        forms.COLUMNS, "Columns of a roster that name other items. Each wish met counts 1."
    )
    demand: Any = _objective(
        forms.side_file("FILE_OR_COLUMN"), "What multiplies each item's cost in p-median, k-means."
    )

    metric: str = _data(
        forms.one_of(METRICS)._replace(choices=()),
        "The rows are points: euclidean, manhattan, haversine, gower, regnier or one of SciPy's.",
        "precomputed",
    )
    columns: Columns | None = _data(forms.COLUMNS, "The columns to use.")
    standardize: bool = _data(forms.FLAG, "Give each column the same spread.", False)
    nominal: Columns | None = _data(forms.COLUMNS, "Columns that hold categories.")
    ordinal: Any = _data(forms.LEVELS, "A column of ranks, with its levels in order.")
    missing: float | str | None = _data(
        forms.WEIGHT_OR_FORBID, "The weight of a pair that a list or graph omits, or forbid."
    )
    symmetrize: str | None = _data(
        forms.one_of(SYMMETRIZE), "How the two directions of a pair combine."
    )

    n_clusters: int | None = _rule(
        forms.whole(), "Exactly this many clusters.", flags="-k --n-clusters"
    )
    max_clusters: int | None = _rule(forms.whole(), "At most this many clusters.")
    min_size: int = _rule(forms.whole(), "The least size of a cluster.", 1, "-s --min-size")
    max_size: int | None = _rule(forms.whole(), "The greatest size of a cluster.")
    balanced: bool = _rule(forms.FLAG, "Sizes differ by at most one.", False)
    sizes: Sequence[int] | None = _rule(forms.SIZES, "Exactly these sizes.")
    item_weights: Any = _rule(
        forms.side_file("FILE_OR_COLUMN"), "What each item counts for in sizes."
    )
    must_link: ItemTuples | None = _rule(forms.item_tuples("A B"), "Keep these together.")
    cannot_link: ItemTuples | None = _rule(forms.item_tuples("A B"), "Keep these apart.")
    attributes: Any = _rule(forms.TABLE, "A table by item name, whose columns the rules may name.")
    spread: Columns | None = _rule(
        forms.COLUMNS, "Each category's count differs by at most one between clusters."
    )
    limits: Ranges | None = _rule(
        forms.LIMITS,
        "Bounds (or none) on each cluster's total of a column, or count of COLUMN=CATEGORY.",
        flags="--limit",
    )
    apart: Columns | None = _rule(forms.COLUMNS, "Columns that name items to keep apart from.")
    grant_one: bool = _rule(
        forms.FLAG, "An item that gave wishes or positive weights is with one of those.", False
    )
    named_clusters: Ranges | None = _rule(
        forms.side_file(), "These clusters and no others, each with its name, min and max size."
    )
    pinned: Mapping[Any, Hashable] | None = _rule(
        forms.PINS, "This item is in this named cluster.", flags="--pin"
    )
    candidates: Any = _rule(forms.side_file("FILE_OR_COLUMN"), "The items that may be centres.")
    fixed_centers: Iterable[Hashable] | None = _rule(
        forms.ITEMS, "This item must be a centre.", flags="--fixed-center"
    )

    method: str = _search(forms.one_of(METHOD_NAMES), "How to search.", "auto")
    time_limit: float = _search(
        forms.number("positive", lambda seconds: seconds > 0, "SECONDS"),
        "Stop after this many seconds; inf for never.",
        60.0,
    )
    gap: float = _search(
        forms.number("from 0 to 1, where 0.05 is 5%", lambda gap: 0 <= gap <= 1),
        "Stop at this relative gap (0.05 is 5%).",
        0.0,
    )
    initial: Any = _search(forms.side_file("FILE_OR_COLUMN"), "A partition to start from.")
    seed: int = _search(forms.whole(least=0), "A run that finishes repeats with one seed.", 0)
    scheduler: Any = _search(forms.SCHEDULER, "Search on Dask: a scheduler's address, or a client.")
    checkpoint: str | PathLike[str] | None = _search(
        forms.PATH, "Save the search here now and then, and go on from it if it exists."
    )
    on_progress: Callable[[Any], object] | None = _search(
        forms.FUNCTION, "Called with the bounds whenever they change.", flags=None
    )


@dataclass(kw_only=True)
class Options(Parameters):
    """All the options, checked. Those that depend on the data are checked with the data."""

    workers: int | None = _search(forms.whole(), "How many cores to use, if not all.")
    certificate: str | PathLike[str] | None = _search(
        forms.PATH, "Write a proof of the result's bound here, which verify checks."
    )
    separators: Sequence[Callable[[Any], Any]] | None = _search(
        forms.FUNCTIONS,
        "Your own cuts: functions from the LP's point to violated inequalities.",
        flags=None,
    )
    start_triples: ItemTuples | None = _search(
        forms.item_tuples("A B C"),
        "Start cutting-plane with the triangles of these items.",
        flags="--start-triple",
    )

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> "Options":
        for name in keywords.keys() - ENTRIES:
            meant = {"k": "n_clusters", "s": "min_size"}.get(name, name)
            raise InputError(f"there is no option {name!r}{suggestion(meant, ENTRIES)}")
        options = cls(**keywords)
        has_size_rule = any(getattr(options, name) for name in SIZE_RULES if name in keywords)
        if options.item_weights is not None and not has_size_rule:
            raise InputError(
                "item_weights (--item-weights) count only in sizes, and no rule is about sizes: "
                f"set one of {', '.join(SIZE_RULES)}"
            )
        return options

    def asked(self) -> dict[str, Any]:
        """A plain copy of the options that are not at their defaults, functions apart."""
        copies = {
            name: entry.form.recorded(value)
            for name, entry in ENTRIES.items()
            if (value := getattr(self, name)) is not entry.default and not callable(value)
        }
        return {name: value for name, value in copies.items() if value != ENTRIES[name].default}

    def __post_init__(self) -> None:
        for name, entry in ENTRIES.items():
            if (value := getattr(self, name)) is not entry.default:
                setattr(self, name, entry.form.check(name, value))
        if self.balanced and not (self.n_clusters or self.sizes or self.named_clusters):
            raise InputError("balanced needs n_clusters (-k): how many clusters to balance")
        if self.scheduler is not None and self.method not in TREE_METHODS:
            able = ", ".join(TREE_METHODS)
            raise InputError(f"scheduler is for the methods that search a tree: {able}")
        if self.start_triples is not None and self.method != "cutting-plane":
            raise InputError("start_triples is for the method cutting-plane only")


ENTRIES: dict[str, Entry] = {each.name: each.metadata["entry"] for each in fields(Options)}
