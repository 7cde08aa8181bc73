"""Must-links and cannot-links: the groups that they make, and the conflicts that can be named."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.errors import Infeasible
from cpp_solver.io.names import listing
from cpp_solver.model.groups import connected, merge
from cpp_solver.model.problem import Problem
from cpp_solver.model.request import Request
from cpp_solver.model.rules import SIZE, Rules

CLIQUE_STARTS = 50


def make_groups(request: Request, rules: Rules) -> Ints:
    """Each item's group. Raises `Infeasible` if the groups alone break a rule."""
    group_of = np.arange(request.n)
    if len(request.together):
        group_of = connected(request.n, *request.together.T.copy())
    for a, b in request.apart[group_of[request.apart[:, 0]] == group_of[request.apart[:, 1]]]:
        raise chain_conflict(request, int(a), int(b), "cannot-link")
    size = np.bincount(group_of, request.item_weights)
    if size.max() > rules.max_size:
        members = np.flatnonzero(group_of == size.argmax())
        who = _listed(request, members) + (" must be together and" if len(members) > 1 else "")
        counts = "count" if len(members) > 1 else "counts"
        raise Infeasible(
            f"{who} {counts} for {size.max():.0f}, but a cluster holds at most {rules.max_size}"
        )
    if len(size) < rules.min_clusters:
        raise Infeasible(
            f"the must-links leave {len(size)} groups, too few for {rules.min_clusters} clusters"
        )
    if len(size) < request.n:
        _require_room_for_groups(request, rules, group_of)
    _require_someone_wanted(request, group_of)
    return group_of


class GroupConflict(NamedTuple):
    """Groups that no partition can hold within the bounds on one resource."""

    groups: Ints
    resource: int
    fault: str  # such as "too much"


def group_conflict(rules: Rules, group_of: Ints) -> GroupConflict | None:
    """Look for groups that break a rule by arithmetic alone. The rules have no cases."""
    totals = rules.merged(group_of).usage
    room = rules.max_size - totals[:, SIZE]
    for resource in range(totals.shape[1]):
        usage, total = rules.usage[:, resource], totals[:, resource]
        if usage.min() < 0:  # then other items can make up for any excess
            continue
        low, high = max(0, int(rules.low[:, resource].min())), rules.high[:, resource].max()
        if total.max() > high:
            return GroupConflict(total.argmax(0, keepdims=True), resource, "too much")
        # What the clusters hold above `low` adds up to no more than this.
        surplus = int(total.sum()) - rules.min_clusters * low
        if (total - low).clip(0).sum() > surplus >= 0:
            return GroupConflict(np.flatnonzero(total > low), resource, "too much")
        lacking = low - total - room * float(usage.max())  # every item has a size of 1 or more
        if lacking.max() > 0:
            return GroupConflict(lacking.argmax(0, keepdims=True), resource, "too little")
    return None


def _require_room_for_groups(request: Request, rules: Rules, group_of: Ints) -> None:
    first, *others = rules.cases or (rules,)
    conflict = group_conflict(first, group_of)
    if conflict is None or not all(group_conflict(case, group_of) for case in others):
        return
    who = _listed(request, np.flatnonzero(np.isin(group_of, conflict.groups)))
    clusters = "cluster" if len(conflict.groups) == 1 else "clusters"
    raise Infeasible(
        f"with the must-links, {who} give their {clusters} {conflict.fault} of "
        f"{first.titles[conflict.resource]} for its rule to hold"
    )


def _require_someone_wanted(request: Request, group_of: Ints) -> None:
    if not request.roster.wanted:
        return
    conflicts = {frozenset(pair) for pair in group_of[request.apart].tolist()}
    for item, wanted in request.roster.wanted.items():
        if all({group_of[item], group} in conflicts for group in group_of[wanted]):
            raise Infeasible(f"{request.name(item)} must be apart from all who could grant a wish")


def chain_conflict(request: Request, a: int, b: int, cause: str) -> Infeasible:
    import networkx as nx

    graph = nx.Graph(request.together.tolist())
    graph.add_node(a)
    path = [request.name(item) for item in nx.shortest_path(graph, a, b)]
    if a == b:
        return Infeasible(f"cannot-link {path[0]}-{path[0]} parts an item from itself")
    chain = " and ".join(f"{one}-{other}" for one, other in pairwise(path))
    return Infeasible(f"must-link {chain} contradicts {cause} {path[0]}-{path[-1]}")


def require_room_for_apart(request: Request, problem: Problem) -> None:
    """Look greedily for more mutually apart groups than there may be clusters."""
    most = problem.rules.max_clusters
    if most >= problem.n or not problem.has_apart:
        return
    apart = merge(problem, problem.group_of).apart
    degree = apart.sum(axis=1)
    for start in np.argsort(-degree)[:CLIQUE_STARTS].tolist():
        clique, common = [start], apart[start] & (degree >= most)
        while common.any() and len(clique) <= most:
            clique.append(int((degree * common).argmax()))
            common &= apart[clique[-1]]
        if len(clique) > most:
            items = np.unique(problem.group_of, return_index=True)[1][sorted(clique)]
            linked = ", with the items linked to them," if problem.has_groups else ""
            raise Infeasible(
                f"{_listed(request, items)}{linked} must all be apart, which takes "
                f"{len(clique)} clusters, but there can be only {most}"
            )


def _listed(request: Request, items: Iterable[int]) -> str:
    return listing(map(request.name, items))
