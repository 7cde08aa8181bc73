"""The rules that are named cannot all hold, and each of them is needed for that."""

import math

import cpp_solver as cpp
from cpp_solver.core.budget import Budget
from cpp_solver.model.checking import broken_rules
from cpp_solver.model.options import Options
from cpp_solver.model.request import make_request
from cpp_solver.portfolio.infeasibility import conflict, with_only
from tests import brute_force
from tests.problems import random_problem, roster_rules


def can_hold(request, rules):
    """Pins with no named clusters still say who is together, and who apart."""
    part = with_only(request, rules)
    for clusters in brute_force.partitions(request.n):
        labels = request.names.labels(list(clusters), "labels")
        linked = all(labels[a] == labels[b] for a, b in part.together)
        parted = all(labels[a] != labels[b] for a, b in part.apart)
        if linked and parted and not broken_rules(part, labels):
            return True
    return False


def test_a_conflict_is_true_and_minimal():
    sizes = []
    for seed in range(60):
        matrix, _, options = random_problem(seed, (4, 5), roster_rules)
        if brute_force.optimum(matrix, options) is None:
            request = make_request(matrix, Options(**options))
            rules = conflict(request, Budget(math.inf))
            assert not can_hold(request, rules)
            assert all(can_hold(request, rules[:at] + rules[at + 1 :]) for at in range(len(rules)))
            sizes.append(len(rules))
    assert len(sizes) > 8 and max(sizes) > 2


def test_a_conflict_is_told_in_the_users_words():
    roster = {
        "name": ["Ann", "Bea", "Cat", "Dan", "Eli", "Fay"],
        "sex": ["F", "F", "F", "M", "M", "M"],
        "friend": ["Bea", "Cat", None, None, "Dan", None],
    }
    result = cpp.solve(roster, wishes=["friend"], spread=["sex"], grant_one=True, n_clusters=2)
    assert result.status == "infeasible"
    assert result.message == (
        "these rules cannot all hold: exactly 2 clusters; sex is spread evenly; "
        "Ann is with Bea; Bea is with Cat"
    )
