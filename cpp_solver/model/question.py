"""The question that a result answers, in words: "optimal" means nothing without it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cpp_solver.core.text import number, printable, shortened
from cpp_solver.criteria import criterion_named
from cpp_solver.io.names import counted

SHOWN_VALUES = 6


class Question(NamedTuple):
    goal: str  # a sentence
    rules: list[str]  # a phrase each

    def rows(self) -> list[list[str]]:
        return [["goal", self.goal], ["rules", "; ".join(self.rules) or "none"]]

    def __str__(self) -> str:
        return f"{self.goal} Rules: {'; '.join(self.rules) or 'none'}."


def question(criterion: str, maximize: bool, options: Mapping[str, Any]) -> Question:
    """`options` are those of a result.

    >>> print(question("radius", False, {"aggregate": "worst", "n_clusters": 3}))
    Minimise the worst cluster's radius. Rules: exactly 3 clusters.
    """
    verb = "Maximise" if maximize else "Minimise"
    if criterion == "modularity":
        resolution = options.get("resolution")
        goal = "the modularity" + f" at resolution {number(resolution)}" * (resolution is not None)
    elif options.get("aggregate") == "worst":
        goal = f"the worst cluster's {_value(criterion, options)}"
    elif "wishes" in options:
        goal = f"the number of {_value(criterion, options)}"
    else:
        goal = f"the sum of each cluster's {_value(criterion, options)}"
    rules = [*_sizes(options), *_members(options), *_centers(options)]
    return Question(", ".join([f"{verb} {goal}", *_weights(options)]) + ".", rules)


def _value(criterion: str, options: Mapping[str, Any]) -> str:
    if "wishes" in options:
        return f"wishes met, from {_listed(options['wishes'])}"
    meaning = criterion_named(criterion).meaning
    return meaning if meaning == criterion else f"{meaning} ({criterion})"


def _column_or(values: Any, otherwise: str) -> str:
    return f"the column {printable(values)}" if isinstance(values, str) else otherwise


def _listed(values: Any, separator: str = ", ") -> str:
    values = [values] if isinstance(values, str | int) else values
    return shortened(values, SHOWN_VALUES, separator)


def _weights(options: Mapping[str, Any]) -> Iterator[str]:
    if metric := options.get("metric"):
        columns = f" on {_listed(options['columns'])}" if "columns" in options else ""
        yield f"with {metric} distances{columns}{' (standardised)' * ('standardize' in options)}"
    if how := options.get("symmetrize"):
        yield f"taking the {how} of a pair's two directions"
    if options.get("missing", "forbid") != "forbid":
        yield f"where an omitted pair weighs {number(options['missing'])}"
    if threshold := options.get("threshold"):
        yield f"after {number(threshold)} is taken off each weight"
    if "demand" in options:
        yield f"with each item's cost multiplied by {_column_or(options['demand'], 'its demand')}"


def _sizes(options: Mapping[str, Any]) -> Iterator[str]:
    if "n_clusters" in options:
        yield f"exactly {counted(options['n_clusters'], 'cluster')}"
    if "max_clusters" in options:
        yield f"at most {counted(options['max_clusters'], 'cluster')}"
    if "min_size" in options or "max_size" in options:
        yield f"each cluster's size is {_range(options.get('min_size'), options.get('max_size'))}"
    if "balanced" in options:
        yield "sizes differ by at most one"
    if "sizes" in options:
        yield f"the sizes are {_listed(options['sizes'])}"
    if named := options.get("named_clusters"):
        each = (f"{name} ({_range(*ends)})" for name, ends in named.items())
        yield f"the clusters, with their sizes, are {_listed(each)}"
    if "item_weights" in options:
        yield f"a size is the total of {_column_or(options['item_weights'], 'the item weights')}"


def _members(options: Mapping[str, Any]) -> Iterator[str]:
    for name, verdict in (("must_link", "together"), ("cannot_link", "apart")):
        if pairs := options.get(name):
            yield f"{verdict}: {_listed(f'{a} + {b}' for a, b in pairs)}"
    if options.get("missing") == "forbid":
        yield "omitted pairs are apart"
    if columns := options.get("apart"):
        yield f"each item is apart from those it names in {_listed(columns)}"
    if "grant_one" in options:
        yield "each item that wished for others is with at least one of them"
    if columns := options.get("spread"):
        yield f"each category of {_listed(columns)} is spread evenly, to within one"
    for column, ends in options.get("limits", {}).items():
        amount = "count" if "=" in str(column) else "total"
        yield f"each cluster's {amount} of {printable(column)} is {_range(*ends)}"
    if pins := options.get("pinned"):
        yield f"pinned: {_listed(f'{item} in {cluster}' for item, cluster in pins.items())}"


def _centers(options: Mapping[str, Any]) -> Iterator[str]:
    if "candidates" in options:
        yield f"centres are chosen from {_column_or(options['candidates'], 'the candidates')}"
    if fixed := options.get("fixed_centers"):
        yield f"the centres include {_listed(fixed)}"


def _range(least: float | None, most: float | None) -> str:
    if least is None and most is None:
        return "any"
    if least is None or most is None:
        return f"at least {number(least)}" if most is None else f"at most {number(most)}"
    return number(least) if least == most else f"from {number(least)} to {number(most)}"
