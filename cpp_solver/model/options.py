"""Every option, listed once, with its type. Imports nothing heavy, so that `--help` stays quick."""

import inspect
import math
import os
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from numbers import Real
from os import PathLike
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from cpp_solver.core.errors import InputError
from cpp_solver.criteria import CRITERION_NAMES
from cpp_solver.io.choices import METRICS, SYMMETRIZE

# --------------------------------------------------------------------------------------------------
# Whatever users pass as an option, as plain lists and dicts that a result can keep.


def plain(value: Any) -> Any:
    """A copy that means the same to `solve`. Anything else, such as a client, becomes text."""
    if type(value) in (str, int, float, bool, type(None)):
        return value
    if hasattr(value, "status") and hasattr(value, "clusters"):  # a result
        return plain(value.clusters)
    if hasattr(value, "iloc"):
        return _plain_pandas(value)
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, Collection) and not isinstance(value, str | bytes):
        return (tuple if isinstance(value, tuple) else list)(map(plain, value))
    return str(value)


def _plain_pandas(value: Any) -> Any:
    if value.ndim == 2 and {"item", "cluster"} <= set(value.columns):
        return plain(dict(zip(value["item"], value["cluster"], strict=True)))
    if value.index.tolist() == list(range(len(value))):
        return plain(value.to_numpy())
    return plain(value.to_dict() if value.ndim == 1 else value.to_numpy())


def for_json(value: Any) -> Any:
    """Strict JSON has only text for keys, and no infinity."""
    if isinstance(value, Mapping):
        return {str(key): for_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


# --------------------------------------------------------------------------------------------------
# The forms that an option's value takes: how it is checked, and how a command line spells it.


class Form(NamedTuple):
    check: Callable[[str, Any], Any] = lambda name, value: value  # gives the value to keep
    parse: Callable[..., Any] = str  # takes the words that follow the option
    words: int = 1
    metavar: str = ""
    adds_up: bool = False  # it may be repeated, and `parse` gives a list or a dict
    names_file: bool = False
    choices: Sequence[str] = ()
    recorded: Callable[[Any], Any] = plain  # what a result keeps of it


def suggestion(word: object, known: Iterable[object]) -> str:
    """The end of an error message that names the nearest match, if there is one."""
    by_text = {str(name).casefold(): name for name in known}
    nearest = get_close_matches(str(word).casefold(), by_text, n=1, cutoff=0.5)
    return f"; the nearest is {by_text[nearest[0]]!r}" if nearest else ""


def whole_number(name: str, value: Any, least: int = 1) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value < math.inf and value == int(value)):
        shown = value if is_number else repr(value)
        raise InputError(f"{name} must be a whole number of at least {least}, not {shown}")
    return int(value)


def whole(least: int = 1) -> Form:
    return Form(lambda name, value: whole_number(name, value, least), _numeric, metavar="N")


def number(wanted: str, fits: Callable[[float], bool], metavar: str = "NUMBER") -> Form:
    def check(name: str, value: Any) -> float:
        if not isinstance(value, Real) or not fits(float(value)):
            raise InputError(f"{name} must be a number ({wanted}), not {value!r}")
        return float(value)

    return Form(check, _numeric, metavar=metavar)


def one_of(choices: Sequence[str]) -> Form:
    def check(name: str, value: object) -> str:
        spelled = str(value).lower().replace("_", "-")
        if spelled not in choices:
            known = ", ".join(choices)
            raise InputError(
                f"{name} must be one of {known}, not {value!r}{suggestion(value, choices)}"
            )
        return spelled

    return Form(check, metavar="NAME", choices=choices)


def item_tuples(metavar: str) -> Form:
    """A list of pairs or triples of names, which are looked up once the data are read."""
    return Form(_lasting, lambda *names: [names], len(metavar.split()), metavar, adds_up=True)


def side_file(metavar: str = "FILE", *, adds_up: bool = False) -> Form:
    """On the command line, a file that holds what Python takes as a sequence or a mapping."""
    parse = (lambda path: [path]) if adds_up else str
    return Form(_lasting, parse, metavar=metavar, adds_up=adds_up, names_file=True)


def _numeric(word: str) -> int | float | str:
    """A word that is no number stays as it is, for the check to refuse."""
    try:
        return int(word) if word.isdecimal() else float(word)
    except ValueError:
        return word


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _lasting(name: str, value: Any) -> Any:
    """An iterator could be read only once."""
    return list(value) if isinstance(value, Iterator) else value


def _flag(name: str, value: Any) -> bool:
    if isinstance(value, Iterable) or value not in (True, False, None):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _function(name: str, value: Any) -> Any:
    if not callable(value):
        raise InputError(f"{name} must be a function, not {value!r}")
    return value


def _functions(name: str, value: Any) -> tuple[Any, ...] | None:
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(_function(f"each of {name}", each) for each in several) or None


def _their_names(functions: Sequence[Any]) -> list[str]:
    return [getattr(each, "__name__", type(each).__name__) for each in functions]


def _path(name: str, value: Any) -> Any:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise InputError(f"{name} must be the path of a file, not {value!r}")
    return value


def _scheduler(name: str, value: Any) -> Any:
    if not (value and isinstance(value, str)) and not hasattr(value, "submit"):
        raise InputError(f"{name} must be a Dask client or its scheduler's address, not {value!r}")
    return value


def _sizes(name: str, value: Any) -> list[int]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of whole numbers, not {value!r}")
    if not (sizes := [whole_number(f"each of {name}", size) for size in value]):
        raise InputError(f"{name} is empty: give one size for each cluster")
    return sizes


def _weight_or_forbid(name: str, value: Any) -> float | str:
    if isinstance(value, str) and value.lower() == "forbid":
        return "forbid"
    return number("finite, or 'forbid'", math.isfinite).check(name, value)


def _levels(text: str) -> dict[str, list[str] | None]:
    column, _, levels = text.partition("=")
    return {column: _split(levels) if levels else None}


def _limit(column: str, *ends: str) -> dict[str, tuple[object, ...]]:
    return {column: tuple(None if end.lower() == "none" else _numeric(end) for end in ends)}


FLAG = Form(_flag, bool, words=0)
FUNCTION = Form(_function)
FUNCTIONS = Form(_functions, recorded=_their_names)
PATH = Form(_path, metavar="FILE")
SCHEDULER = Form(_scheduler, metavar="ADDRESS")
COLUMNS = Form(_lasting, _split, metavar="A,B", adds_up=True)
LEVELS = Form(_lasting, _levels, metavar="A[=LOW,HIGH]", adds_up=True)
SIZES = Form(_sizes, lambda text: [*map(_numeric, _split(text))], metavar="3,4,4", adds_up=True)
WEIGHT_OR_FORBID = Form(_weight_or_forbid, _numeric, metavar="WEIGHT|forbid")
ITEMS = Form(_lasting, lambda name: [name], metavar="NAME", adds_up=True)
LIMITS = Form(parse=_limit, words=3, metavar="COLUMN LEAST MOST", adds_up=True)
PINS = Form(parse=lambda item, to: {item: to}, words=2, metavar="ITEM CLUSTER", adds_up=True)
# A roster may be large or private, so a result does not copy it.
TABLE = side_file()._replace(recorded=lambda table: "a table")


# --------------------------------------------------------------------------------------------------
# Every option, listed once. Imports nothing heavy, so that `--help` stays quick.
#
# The checks, the command's options, the estimator's parameters and the signature of `solve` all
# derive from this list.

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

    criterion: str = _objective(one_of(CRITERION_NAMES), "What a cluster costs.", "clique")
    aggregate: str = _objective(
        one_of(("sum", "worst")), "How the clusters' values combine.", "sum"
    )
    maximize: bool | None = _objective(
        FLAG, "Maximise for similarities or diverse groups.", flags="--maximize/--minimize"
    )
    threshold: float = _objective(
        number("finite", math.isfinite), "Subtract this from each weight.", 0.0
    )
    wishes: Columns | None = _objective(
        COLUMNS, "Columns of a roster that name other items. Each wish met counts 1."
    )
    demand: Any = _objective(
        side_file("FILE_OR_COLUMN"), "What multiplies each item's cost in p-median, k-means."
    )

    metric: str = _data(
        one_of(METRICS)._replace(choices=()),
        "The rows are points: euclidean, manhattan, haversine, gower, regnier or one of SciPy's.",
        "precomputed",
    )
    columns: Columns | None = _data(COLUMNS, "The columns to use.")
    standardize: bool = _data(FLAG, "Give each column the same spread.", False)
    nominal: Columns | None = _data(COLUMNS, "Columns that hold categories.")
    ordinal: Any = _data(LEVELS, "A column of ranks, with its levels in order.")
    missing: float | str | None = _data(
        WEIGHT_OR_FORBID, "The weight of a pair that a list or graph omits, or forbid."
    )
    symmetrize: str | None = _data(one_of(SYMMETRIZE), "How the two directions of a pair combine.")

    n_clusters: int | None = _rule(whole(), "Exactly this many clusters.", flags="-k --n-clusters")
    max_clusters: int | None = _rule(whole(), "At most this many clusters.")
    min_size: int = _rule(whole(), "The least size of a cluster.", 1, "-s --min-size")
    max_size: int | None = _rule(whole(), "The greatest size of a cluster.")
    balanced: bool = _rule(FLAG, "Sizes differ by at most one.", False)
    sizes: Sequence[int] | None = _rule(SIZES, "Exactly these sizes.")
    item_weights: Any = _rule(side_file("FILE_OR_COLUMN"), "What each item counts for in sizes.")
    must_link: ItemTuples | None = _rule(item_tuples("A B"), "Keep these together.")
    cannot_link: ItemTuples | None = _rule(item_tuples("A B"), "Keep these apart.")
    attributes: Any = _rule(TABLE, "A table by item name, whose columns the rules may name.")
    spread: Columns | None = _rule(
        COLUMNS, "Each category's count differs by at most one between clusters."
    )
    limits: Ranges | None = _rule(
        LIMITS,
        "Bounds (or none) on each cluster's total of a column, or count of COLUMN=CATEGORY.",
        flags="--limit",
    )
    apart: Columns | None = _rule(COLUMNS, "Columns that name items to keep apart from.")
    grant_one: bool = _rule(
        FLAG, "An item that gave wishes or positive weights is with one of those.", False
    )
    named_clusters: Ranges | None = _rule(
        side_file(), "These clusters and no others, each with its name, min and max size."
    )
    pinned: Mapping[Any, Hashable] | None = _rule(
        PINS, "This item is in this named cluster.", flags="--pin"
    )
    candidates: Any = _rule(side_file("FILE_OR_COLUMN"), "The items that may be centres.")
    fixed_centers: Iterable[Hashable] | None = _rule(
        ITEMS, "This item must be a centre.", flags="--fixed-center"
    )

    method: str = _search(one_of(METHOD_NAMES), "How to search.", "auto")
    time_limit: float = _search(
        number("positive", lambda seconds: seconds > 0, "SECONDS"),
        "Stop after this many seconds; inf for never.",
        60.0,
    )
    gap: float = _search(
        number("from 0 to 1, where 0.05 is 5%", lambda gap: 0 <= gap <= 1),
        "Stop at this relative gap (0.05 is 5%).",
        0.0,
    )
    initial: Any = _search(side_file("FILE_OR_COLUMN"), "A partition to start from.")
    seed: int = _search(whole(least=0), "A run that finishes repeats with one seed.", 0)
    scheduler: Any = _search(SCHEDULER, "Search on Dask: a scheduler's address, or a client.")
    checkpoint: str | PathLike[str] | None = _search(
        PATH, "Save the search here now and then, and go on from it if it exists."
    )
    on_progress: Callable[[Any], object] | None = _search(
        FUNCTION, "Called with the bounds whenever they change.", flags=None
    )


class SharedLimit(float):
    """The user's time limit, where the search gets only a part, since its caller has work too."""

    for_search: float

    @classmethod
    def of(cls, limit: float, for_search: float) -> "SharedLimit":
        shared = cls(limit)
        shared.for_search = for_search
        return shared


@dataclass(kw_only=True)
class Options(Parameters):
    """All the options, checked. Those that depend on the data are checked with the data."""

    workers: int | None = _search(whole(), "How many cores to use, if not all.")
    certificate: str | PathLike[str] | None = _search(
        PATH, "Write a proof of the result's bound here, which verify checks."
    )
    separators: Sequence[Callable[[Any], Any]] | None = _search(
        FUNCTIONS,
        "Your own cuts: functions from the LP's point to violated inequalities.",
        flags=None,
    )
    start_triples: ItemTuples | None = _search(
        item_tuples("A B C"),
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
            name: entry.form.recorded(float(value) if isinstance(value, SharedLimit) else value)
            for name, entry in ENTRIES.items()
            if (value := getattr(self, name)) is not entry.default and not callable(value)
        }
        return {name: value for name, value in copies.items() if value != ENTRIES[name].default}

    @property
    def search_seconds(self) -> float:
        limit = self.time_limit
        return limit.for_search if isinstance(limit, SharedLimit) else limit

    def __post_init__(self) -> None:
        for name, entry in ENTRIES.items():
            value = getattr(self, name)
            if value is not entry.default and not isinstance(value, SharedLimit):
                setattr(self, name, entry.form.check(name, value))
        if self.balanced and not (self.n_clusters or self.sizes or self.named_clusters):
            raise InputError("balanced needs n_clusters (-k): how many clusters to balance")
        if self.scheduler is not None and self.method not in TREE_METHODS:
            able = ", ".join(TREE_METHODS)
            raise InputError(f"scheduler is for the methods that search a tree: {able}")
        if self.start_triples is not None and self.method != "cutting-plane":
            raise InputError("start_triples is for the method cutting-plane only")


ENTRIES: dict[str, Entry] = {each.name: each.metadata["entry"] for each in fields(Options)}


# --------------------------------------------------------------------------------------------------
# Shows the options that a function takes as `**options` to `help` and to type checkers.

Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned")
Function = TypeVar("Function", bound=Callable[..., Any])


def documents_options(function: Function) -> Function:
    """Spell the options out in the signature and the docstring."""
    signature, options = inspect.signature(function), inspect.signature(Options).parameters
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    unannotated = [each.replace(annotation=each.empty) for each in options.values()]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *unannotated])
    lines = [f"{name}\n    {entry.described}" for name, entry in ENTRIES.items()]
    parts = inspect.getdoc(function) or "", "", "Other Parameters", "-" * 16, *lines
    function.__doc__ = "\n".join(parts)
    return function


def takes_keywords_of(
    _: Callable[Keywords, object],
) -> Callable[[Callable[..., Returned]], Callable[Concatenate[Any, Keywords], Returned]]:
    """For a function of the data and the options, whose types are then checked too."""
    return cast(Any, documents_options)
