"""Solve apart each case of rules that leave a choice, so that no method need know of them."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.errors import Infeasible
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.links import misfit_of_groups
from cpp_solver.model.run import Run
from cpp_solver.model.siting import sited_rules
from cpp_solver.relaxations.combinatorial import raise_combinatorial_bound
from cpp_solver.tree.alternatives import Alternative, settle, take_turn


def solve_cases(run: Run, solve: Callable[[Run], None]) -> None:
    run.context.count("cases of the rules")
    problem = run.problem
    cases = []
    for choice in problem.rules.cases:
        if misfit_of_groups(choice, problem.group_of):
            continue
        with suppress(Infeasible):  # the centres may rule out its numbers of clusters
            own, rules = sited_rules(choice, problem.siting)
            unsited = problem.unsited and problem.unsited._replace(rules=own)
            if rules.min_clusters <= problem.n_groups:
                cases.append(Alternative(partial(replace, problem, rules=rules, unsited=unsited)))
    with run.budget.share(SETUP_SHARE):
        raise_combinatorial_bound(run)
        for place, case in enumerate(cases):
            case.lower = run.lower
            if run.goes_on():
                with run.budget.share(1 / (len(cases) - place)):
                    take_turn(run, case, -math.inf, _glance)
    settle(run, cases, solve)


def _glance(run: Run) -> None:
    raise_combinatorial_bound(run)
    if not run.finished:
        LocalSearch(run).improve()
