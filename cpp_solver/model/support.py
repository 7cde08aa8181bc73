"""What a problem asks of a solver, and what a solver declares that it can take.

A solver's proof rests on what it knows of the problem: that splitting a cluster never costs, say.
One more rule or term can make that false. So each solver, heuristic and presolve step lists the
features that it knows, and a problem with any other never reaches it.
"""

from collections.abc import Callable
from dataclasses import MISSING, Field, fields
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from cpp_solver.model.problem import Problem

Features = frozenset[str]

# Never add a feature to one of these sets: every solver that names the set would then take it.
SUM, WORST = Features({"sum"}), Features({"worst"})  # the aggregate
DEMAND = Features({"demand"})
NUMBER = Features({"number of clusters"})
SIZES = Features({"sizes"})
RESOURCES = Features({"resources", "cluster types"})  # quotas, limits, exact sizes and pins
WISHES = Features({"wishes"})
LINKS = Features({"must-links", "cannot-links"})
SITES = Features({"candidates", "fixed centres"})
CASES = Features({"cases"})  # see `Rules`
PAIR_LIST = Features({"pair list"})  # the weights are no matrix

CLUSTER_RULES = SIZES | RESOURCES | WISHES
RULES = NUMBER | CLUSTER_RULES | LINKS

# The fields of `Problem` and `Rules` that `features_of` has looked into, or that ask for nothing.
KNOWN_FIELDS = {
    *("weights", "apart", "group_of", "rules", "criterion", "worst", "integral", "points"),
    *("siting", "unsited", "exact_weights", "pairs", "apart_pairs", "missing", "null_model"),
    *("usage", "low", "high", "fewest", "most", "min_clusters", "max_clusters", "wishes"),
    *("cases", "titles"),
}


class Support(NamedTuple):
    """The problems that a solver, a heuristic or a presolve step takes."""

    enforces: Features
    relaxes: Features = Features()  # with one of these, it gives only a bound or a start
    when: Callable[["Problem"], bool] = lambda problem: True  # on the criterion and the size

    def covers(self, problem: "Problem") -> bool:
        return self.when(problem) and not self.unknown(problem)

    def unknown(self, problem: "Problem") -> Features:
        return problem.features - self.enforces - self.relaxes

    def is_exact(self, problem: "Problem") -> bool:
        return problem.features <= self.enforces


def features_of(problem: "Problem") -> Features:
    """Name all that the problem asks for. A new field that is in use is a feature by itself."""
    rules, siting = problem.own_rules, problem.siting
    asked = {
        "worst" if problem.worst else "sum": True,
        "demand": siting.demand is not None,
        "number of clusters": rules.bind_number,
        "sizes": rules.bind_clusters,
        "resources": rules.usage.shape[1] > 1,
        "cluster types": rules.typed,
        "wishes": len(rules.wishes.owner) > 0,
        "must-links": problem.has_groups,
        "cannot-links": problem.has_apart,
        "candidates": siting.candidates is not None,
        "fixed centres": siting.fixed is not None,
        "cases": len(rules.cases) > 0,
        "pair list": hasattr(problem, "pairs"),
    }
    for owner in (problem, problem.rules, *problem.rules.cases[:1]):
        for field in _new_fields(type(owner)):  # type: ignore[arg-type]
            asked[field.name] = (
                field.default is MISSING or getattr(owner, field.name) is not field.default
            )
    return Features(name for name, is_asked in asked.items() if is_asked)


@cache
def _new_fields(kind: type) -> list[Field[Any]]:
    return [field for field in fields(kind) if field.name not in KNOWN_FIELDS]
