"""Name a small set of the user's rules that cannot all hold, by QuickXplain (Junker, 2004).

Only a proof lets a rule go, so a trial that runs out of time leaves a larger set, but a true one.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.core.errors import Infeasible
from cpp_solver.core.text import shortened
from cpp_solver.criteria import criterion_named
from cpp_solver.criteria.criterion import NO_SITING
from cpp_solver.model.checking import shown
from cpp_solver.model.links import make_groups
from cpp_solver.model.options import ENTRIES
from cpp_solver.model.problem import Problem
from cpp_solver.model.question import question
from cpp_solver.model.reporting import without_partition
from cpp_solver.model.request import Request
from cpp_solver.model.result import Result, Status
from cpp_solver.model.roster import Roster
from cpp_solver.model.rule_building import make_rules
from cpp_solver.model.run import Run
from cpp_solver.model.siting import sited_rules
from cpp_solver.model.sparse import apart_matrix
from cpp_solver.portfolio.methods import METHODS

SECONDS = 5.0  # at most, unless the proof itself took longer
TRIAL_SHARE = 0.2
MAX_ITEMS = 2000
SHOWN_RULES = 12
ON_SIZES = ("n_clusters", "max_clusters", "min_size", "max_size", "balanced", "sizes")


class Rule(NamedTuple):
    words: str
    kind: str
    value: Any = None


def infeasible_result(request: Request, budget: Budget, reason: str = "") -> Result:
    """`reason` is that of the arithmetic, which says enough unless a roster takes part."""
    if request.n <= MAX_ITEMS and (request.roster.has_rules or not reason):
        own = Budget(min(max(SECONDS, budget.elapsed()), budget.left()))
        with own.catching_interrupts():
            words = _words(request, conflict(request, own))
            more = f"; and {len(words) - SHOWN_RULES} more" * (len(words) > SHOWN_RULES)
            start = "these rules cannot all hold" if len(words) > 1 else "this rule cannot hold"
            reason = f"{start}: {'; '.join(words[:SHOWN_RULES])}{more}"
    reason = reason or "the search proved that no partition meets all constraints"
    return without_partition(request, budget, Status.INFEASIBLE, reason)


def _words(request: Request, rules: list[Rule]) -> list[str]:
    wishers = [request.name(rule.value[0]) for rule in rules if rule.kind == "wanted"]
    if len(wishers) <= SHOWN_RULES // 2:
        return [rule.words for rule in rules]
    words = [rule.words for rule in rules if rule.kind != "wanted"]
    return [f"a wish is granted to each of {shortened(wishers, SHOWN_RULES)}", *words]


def conflict(request: Request, budget: Budget) -> list[Rule]:
    """Of a request that is known to be infeasible."""

    def needed(kept: list[Rule], suspects: list[Rule], is_tried: bool) -> list[Rule]:
        if not budget.remains():
            return suspects
        if not is_tried and cannot_hold(with_only(request, kept), budget):
            return []
        if len(suspects) <= 1:
            return suspects
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        second = needed(kept + first, second, False)
        return needed(kept + second, first, not second) + second

    return needed([], list(_rules(request)), True)


def _rules(request: Request) -> Iterator[Rule]:
    """Those that come first are the likelier to be named."""
    roster, name, asked = request.roster, request.name, request.options.asked()
    for option in filter(asked.__contains__, ON_SIZES):
        yield Rule(question("clique", False, {option: asked[option]}).rules[0], option)
    if request.criterion.looks_outside:
        yield Rule(f"{request.criterion.name} needs two clusters", "criterion")
    if roster.rooms:
        rooms = (f"{room} ({_range(*bounds)})" for room, bounds in roster.rooms.items())
        yield Rule(f"the clusters are {shortened(list(rooms), SHOWN_RULES)}", "rooms")
    for spread in roster.spreads:
        yield Rule(f"{spread.title} is spread evenly", "spreads", spread)
    for limit in roster.limits:
        ends = (shown(end) if end.is_finite() else None for end in (limit.least, limit.most))
        measure = "count" if limit.is_count else "total"
        yield Rule(f"each cluster's {measure} of {limit.title} is {_range(*ends)}", "limits", limit)
    if request.siting.candidates is not None or request.siting.fixed is not None:
        yield Rule("each cluster has one of the allowed centres", "siting")
    if request.options.missing == "forbid":
        yield Rule("omitted pairs are apart", "missing")
    for item, room in roster.pins.items():
        yield Rule(f"{name(item)} is in {room}", "pins", (item, room))
    for kind, verdict in (("must_link", "together"), ("cannot_link", "apart")):
        for a, b in getattr(request, kind).tolist():
            yield Rule(f"{name(a)} and {name(b)} are {verdict}", kind, (a, b))
    for item, wanted in roster.wanted.items():
        others = shortened(list(map(name, wanted)), SHOWN_RULES // 2, " or ")
        yield Rule(f"{name(item)} is with {others}", "wanted", (item, wanted))


def _range(least: object, most: object) -> str:
    if least is None or most is None:
        return f"at least {least}" if most is None else f"at most {most}"
    return str(least) if least == most else f"{least} to {most}"


def with_only(request: Request, rules: Sequence[Rule]) -> Request:
    def values(kind: str) -> list[Any]:
        return [rule.value for rule in rules if rule.kind == kind]

    options, rooms = copy(request.options), request.roster.rooms if values("rooms") else {}
    for option in (*ON_SIZES, "missing"):
        if not values(option):
            setattr(options, option, ENTRIES[option].default)
    wanted, pins = dict(values("wanted")), dict(values("pins"))
    return replace(
        request,
        options=options,
        criterion=criterion_named("cut" if values("criterion") else "clique"),
        must_link=np.array(values("must_link"), np.int64).reshape(-1, 2),
        cannot_link=np.array(values("cannot_link"), np.int64).reshape(-1, 2),
        roster=Roster(None, values("spreads"), values("limits"), wanted, rooms, pins),
        siting=request.siting if values("siting") else NO_SITING,
    )


def cannot_hold(request: Request, budget: Budget) -> bool:
    """Whether that is proved. With no weights, the first partition ends the search."""
    listed = request.instance.pairs if request.options.missing == "forbid" else None
    apart = apart_matrix(request.n, request.apart, listed)
    try:
        rules = sited_rules(make_rules(request), request.siting)[1]
        group_of = make_groups(request, rules)
    except Infeasible:
        return True
    if (apart & (group_of[:, None] == group_of)).any():
        return True
    weights, clique = np.zeros(apart.shape), criterion_named("clique")
    problem = Problem(weights, apart, group_of, rules, clique, integral=True)
    with budget.share(TRIAL_SHARE):
        METHODS["auto"].run(run := Run(problem, Context(budget), np.random.default_rng(0)))
    return run.finished and run.labels is None
