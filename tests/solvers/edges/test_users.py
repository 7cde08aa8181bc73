from itertools import combinations, permutations

import numpy as np
import pytest

import cpp_solver as cpp
from tests import brute_force
from tests.claims import check
from tests.problems import random_problem

STAR = [[0, 1, 1, 1], [1, 0, -1, -1], [1, -1, 0, -1], [1, -1, -1, 0]]


def claws(x, scale=1.0):
    for hub in range(len(x)):
        for leaves in combinations(set(range(len(x))) - {hub}, 3):
            terms = {(hub, leaf): scale for leaf in leaves}
            terms |= dict.fromkeys(combinations(leaves, 2), -scale)
            if sum(c * x[pair] for pair, c in terms.items()) > 1.01 * scale:
                yield terms, scale


@pytest.mark.parametrize("scale", [1, 0.3, 1e-9, 1e12])
def test_bounds_has_a_row_for_what_the_cuts_add(scale):
    found = cpp.bounds(STAR, maximize=True, separators=[lambda x: claws(x, scale)])
    assert found["triangles"].value == 1.5
    assert found["your cuts"].value == pytest.approx(1)
    assert "separators" not in found.result.message


@pytest.mark.parametrize("method", ["auto", "branch-and-cut", "cutting-plane"])
def test_the_result_says_that_it_rests_on_them(method):
    signed = np.triu(np.random.default_rng(2).choice([-1, 1], (14, 14)), 1)
    result = cpp.solve(signed + signed.T, method=method, separators=[claws])
    assert result.objective == cpp.solve(signed + signed.T).objective
    assert result.statistics["cuts"]["user"] > 0
    assert "from your separators" in result.message


@pytest.mark.parametrize("method", ["branch-and-cut", "cutting-plane"])
def test_explain_shows_them(method):
    story = cpp.explain(STAR, maximize=True, method=method, separators=claws)
    assert story.result.objective == 1
    assert method != "cutting-plane" or "x(0,1)" in repr(story)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(25))
def test_they_see_the_users_own_items(seed):
    matrix, step, options = random_problem(seed, (5, 7), criteria=("clique", "cut"))

    def all_triangles(x):
        assert x.shape == matrix.shape
        x[:] = 0  # it is a copy
        return [({(i, j): 1, (k, i): 1, (j, k): -1}, 1) for i, j, k in permutations(range(5), 3)]

    result = cpp.solve(matrix, separators=[all_triangles, claws], **options)
    check(result, matrix, step, options, brute_force.optimum(matrix, options))


@pytest.mark.parametrize("function", [cpp.solve, cpp.bounds, cpp.explain])
def test_a_cut_that_cuts_off_a_partition_is_rejected(function):
    def wrong(x):
        return [({(0, 1): 1, (0, 2): 1, (0, 3): 1}, 0.5)]

    with pytest.raises(cpp.InputError, match="separator wrong gave .* not valid"):
        function(STAR, maximize=True, separators=[wrong])


@pytest.mark.parametrize(
    "returned",
    [3, [1], ({(0, 1): 1}, 1), [({(0, 0): 1}, 1)], [({(0, 9): 1}, 1)], [({(0, -1): 1}, 1)],
     [({(0, 1): np.nan}, 1)], [({(0, 1): 1}, "1")], [({}, 1)]],
)  # fmt: skip
def test_a_malformed_cut_is_an_error(returned):
    with pytest.raises(cpp.InputError, match="the separator"):
        cpp.bounds(STAR, maximize=True, separators=[lambda x: returned])


@pytest.mark.parametrize(
    "options", [{"method": "branch-and-price"}, {"criterion": "diameter"}, {"workers": 2}]
)
def test_they_are_never_ignored(options):
    with pytest.raises(cpp.InputError, match="separators"):
        cpp.solve(np.abs(STAR), n_clusters=2, separators=[claws], **options)
