"""A solver gets only what it has declared, and `bounds` lists what each can prove."""

import re
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.model.building import build
from cpp_solver.model.options import Options
from cpp_solver.model.problem import Problem
from cpp_solver.model.request import make_request
from cpp_solver.model.rules import Rules
from cpp_solver.portfolio import registry
from cpp_solver.portfolio.methods import METHODS, NotServed
from tests import brute_force
from tests.claims import check_bounds
from tests.problems import CRITERIA, planar, random_problem, random_rules, roster_rules, signed
from tests.runs import new_run


@dataclass(frozen=True, eq=False)
class RulesWithQuorum(Rules):
    quorum: int | None = None


@dataclass(frozen=True, eq=False)
class ProblemWithTax(Problem):
    tax: float | None = None  # on each cluster


def as_kind(kind, record, **more):
    return kind(**{field.name: getattr(record, field.name) for field in fields(record)}, **more)


def with_rule(problem, value):
    return replace(problem, rules=as_kind(RulesWithQuorum, problem.rules, quorum=value))


def with_term(problem, value):
    return as_kind(ProblemWithTax, problem, tax=value)


def problems():
    """Among them they reach each kind of presolve, heuristic and solver."""
    two_blocks = np.kron(np.eye(2), signed(12))
    linked = {"must_link": [(0, 1)], "cannot_link": [(2, 3)], "n_clusters": 2}
    requests = [(two_blocks, {}), (signed(24), linked), (planar(24), {"min_size": 3})]
    for criterion in CRITERIA:
        for aggregate in ("sum", "worst"):
            options = {"criterion": criterion, "aggregate": aggregate, "n_clusters": 3}
            options |= {"min_size": 2} if criterion == "dispersion" else {}
            requests.append((planar(24), options))
    return [build(make_request(data, Options(**options)))[0] for data, options in requests]


@pytest.mark.parametrize(("add", "name"), [(with_rule, "quorum"), (with_term, "tax")])
def test_no_solver_takes_a_made_up_rule_or_term(add, name):
    for plain in problems():
        problem = add(plain, 2)
        assert (
            problem.features == plain.features | {name}
            and add(plain, None).features == plain.features
        )
        assert not any(
            registry.solver_named(each).support.covers(problem) for each in registry.SOLVERS
        )
        for method in METHODS.values():
            with pytest.raises(NotServed):
                method.require_served(problem)
        # Nor does a heuristic, a presolve step or a bound, if it is run in spite of that.
        METHODS["auto"].run(run := new_run(problem))
        assert (run.labels, run.lower, +run.context.counts) == (None, -np.inf, {})
        assert not list(registry.root_bounds(run))


def test_every_solver_is_registered():
    package = Path(cpp.__file__).parent
    declared = {
        f"{'.'.join(file.relative_to(package).with_suffix('').parts)}:{name}"
        for file in package.rglob("*.py")
        for name in re.findall(r"^(\w+) = (?:Solver|own_solver)\(", file.read_text("utf-8"), re.M)
    }
    assert declared == set(registry.SOLVERS.values())
    assert {turn.solver for turn in registry.SCHEDULE} <= set(registry.SOLVERS)


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"criterion": "p-median"}, ["combinatorial", "Lagrangian", "cluster LP"]),
        (
            {"criterion": "p-median", "balanced": True},
            ["combinatorial", "Lagrangian", "knapsacks", "cluster LP"],
        ),
        ({"criterion": "radius", "aggregate": "worst"}, ["combinatorial", "covering"]),
        ({"criterion": "diameter", "aggregate": "worst"}, ["combinatorial", "colouring"]),
        ({"criterion": "split", "aggregate": "worst"}, ["combinatorial", "spanning tree"]),
    ],
)
def test_bounds_lists_each_solvers_bound(options, rows):
    found = cpp.bounds(planar(12), n_clusters=3, **options)
    assert [row.name for row in found.rows] == [*rows, "optimum", "local search"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(120))
def test_every_listed_bound_meets_the_brute_force(seed):
    rules = (random_rules, roster_rules)[seed % 2]
    matrix, _, options = random_problem(seed, (4, 7), rules, CRITERIA, worst=0.3)
    optimum, found = brute_force.optimum(matrix, options), cpp.bounds(matrix, **options)
    names = [row.name for row in found.rows]
    if optimum is None:
        assert found.result.status == "infeasible"
        return
    for row in found.rows[: names.index("optimum" if "optimum" in names else "best found")]:
        if row.value is not None:
            slack = 1e-8 + 1e-10 * abs(row.value)  # a row's value is tidied
            ends = (
                (row.value - slack, np.inf) if row.side == "lower" else (-np.inf, row.value + slack)
            )
            check_bounds(*ends, matrix, options, optimum)
