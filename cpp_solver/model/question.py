"""The question that a result answers, in words: "optimal" means nothing without it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cpp_solver.core.text import number, printable, shortened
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
    Minimise the worst cluster's radius value. Rules: exactly 3 clusters.
    """
    verb = "Maximise" if maximize else "Minimise"
    if criterion == "modularity":
        resolution = options.get("resolution")
        goal = "the modularity" + f" at resolution {number(resolution)}" * (resolution is not None)
    elif options.get("aggregate") == "worst":
        goal = f"the worst cluster's {criterion} value"
    else:
        goal = f"the sum of the clusters' {criterion} values"
    return Question(", ".join([f"{verb} {goal}", *_weights(options)]) + ".", list(_rules(options)))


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


def _rules(options: Mapping[str, Any]) -> Iterator[str]:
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
    if (weights := options.get("item_weights")) is not None:
        counts = f"the column {printable(weights)}" if isinstance(weights, str) else "item weights"
        yield f"a size is the total of {counts}"
    for name, verdict in (("must_link", "together"), ("cannot_link", "apart")):
        if pairs := options.get(name):
            yield f"{verdict}: {_listed((f'{a} + {b}' for a, b in pairs))}"
    if options.get("missing") == "forbid":
        yield "omitted pairs are apart"


def _range(least: float | None, most: float | None) -> str:
    if least is None or most is None:
        return f"at least {number(least)}" if most is None else f"at most {number(most)}"
    return number(least) if least == most else f"from {number(least)} to {number(most)}"
