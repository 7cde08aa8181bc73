import highspy
import numpy as np
import pytest

import cpp_solver as cpp
from tests.conftest import STAR


def point(step):
    return {(i, j): round(value, 6) for i, j, value in step["point"]}


def cuts(step):
    return [(cut["S"], cut["T"]) for cut in step["cuts"]]


def test_the_seminar_has_the_values_points_and_cuts_of_the_slides(seminar):
    greedy, first, second, _, last = steps = seminar.to_dict()["steps"]
    assert [step["value"] for step in steps] == pytest.approx([11, 1.8, 6.25, 47 / 6, 10.7])
    assert (greedy["pairs"], greedy["rest"]) == ([[[1, 6], [2, 5]]], [3, 4])
    assert point(first) == dict.fromkeys([(1, 6), (2, 5), (3, 5), (4, 5)], 1)
    assert cuts(first) == [([5], [2, 3]), ([5], [2, 4]), ([5], [3, 4])]
    halves = [(1, 4), (1, 6), (2, 5), (2, 6), (3, 5), (3, 6), (4, 5)]
    assert point(second) == dict.fromkeys(halves, 0.5)
    assert cuts(second) == [([5], [2, 3, 4]), ([6], [1, 2, 3])]
    assert point(last) == dict.fromkeys([(1, 4), (2, 5), (3, 6)], 1)
    assert "branch-and-bound takes over" in repr(seminar.steps[3])


def test_the_star_lesson_falls_from_three_to_one():
    explanation = cpp.explain(STAR, maximize=True)
    assert explanation.lp_values == pytest.approx([3, 1.5, 1])
    assert explanation.chain.startswith("3 > 1.5 > 1")


def test_a_round_with_hundreds_of_cuts_stays_short():
    star = -np.ones((25, 25)) + np.eye(25)
    star[0, 1:] = star[1:, 0] = 1
    step = next(s for s in cpp.explain(star, maximize=True).steps if s.title == "LP 0")
    assert len(step.cuts()) == step.to_dict()["cut_count"] == 276
    assert len(step.summary().splitlines()) < 20
    assert "and 266 more" in step.summary()
    assert step.summary(whole=True).count("<= 1") == 276


@pytest.mark.parametrize("options", [{"min_size": 2}, {"maximize": True, "threshold": 9.75}])
def test_another_solver_finds_the_same_optimum_in_the_lp_file(awkward, options, tmp_path):
    explanation = cpp.explain(awkward, **options)
    explanation.write_lp(tmp_path / "model.lp")
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(str(tmp_path / "model.lp")) == highspy.HighsStatus.kOk
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(explanation.result.objective)


def test_impossible_sizes_are_explained_without_steps():
    explanation = cpp.explain(STAR, min_size=5)
    assert explanation.steps == []
    assert "infeasible" in repr(explanation)


def test_no_other_method_is_explained():
    with pytest.raises(cpp.InputError, match="always runs cutting-plane"):
        cpp.explain(STAR, method="auto")
