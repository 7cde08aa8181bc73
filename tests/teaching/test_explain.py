import shutil
import subprocess
from dataclasses import replace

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


@pytest.mark.skipif(shutil.which("glpsol") is None, reason="needs GLPK")
@pytest.mark.parametrize("matrix", [[[0]], [[0, 0], [0, 0]], [[0, -2], [-2, 0]], STAR])
def test_glpk_reads_a_model_that_needed_no_rows(matrix, tmp_path):
    explanation = cpp.explain(matrix)
    explanation.write_lp(tmp_path / "model.lp")
    subprocess.run(["glpsol", "--lp", "model.lp", "-o", "out.txt"], cwd=tmp_path, check=True)
    assert f"OBJ = {explanation.result.objective:g} " in (tmp_path / "out.txt").read_text()


def test_the_model_of_a_stopped_run_says_that_it_is_partial(seminar, tmp_path):
    stopped = replace(seminar.result, status=cpp.Status.FEASIBLE, trace=seminar.result.trace[:3])
    for result, is_partial in ((stopped, True), (seminar.result, False)):
        replace(seminar, result=result).write_lp(tmp_path / "model.lp")
        assert ("PARTIAL" in (tmp_path / "model.lp").read_text()) == is_partial


def test_the_lp_file_says_first_that_it_is_a_relaxation(seminar, tmp_path):
    seminar.write_lp(tmp_path / "model.lp")
    assert (tmp_path / "model.lp").read_text().startswith("\\ This is a RELAXATION")


def test_the_greedy_is_told_truly_when_maximising():
    greedy = cpp.explain(cpp.seminar_data(), maximize=True, min_size=2, max_size=2).steps[0]
    assert "u = 3, v = 6: {3, 1}" in repr(greedy)  # 0.2 is the least weight, and 20 the greatest
    assert "least weight" in repr(greedy)
    assert "farthest" not in repr(greedy) and "nearest" not in repr(greedy)


def test_a_notebook_shows_each_step_with_its_picture_and_names_as_text(awkward):
    explanation = cpp.explain(awkward, min_size=2)
    html = explanation._repr_html_()
    assert html.count("<img") == len(explanation.steps)
    assert "at least 2" in html and "&lt;script&gt;" in html and "<script" not in html
    assert explanation.steps[1].heading in explanation.steps[1]._repr_html_()


def test_impossible_sizes_are_explained_without_steps():
    explanation = cpp.explain(STAR, min_size=5)
    assert explanation.steps == []
    assert "infeasible" in repr(explanation)


def test_a_method_without_steps_is_refused():
    with pytest.raises(cpp.InputError, match="cutting-plane, branch-and-price, branch-and-cut"):
        cpp.explain(STAR, method="auto")


@pytest.mark.parametrize("options", ["-k 3", "-k 2 --criterion k-means", "--sizes 1,5"])
def test_the_advice_for_what_cutting_planes_cannot_serve_works(command, options):
    refusal = command(f"explain matrix.csv {options}")
    assert refusal.exit_code == 2
    advice = refusal.stderr.split("Use ")[1]
    assert "The tree" in command(f"explain matrix.csv {options} {advice}").stdout


def test_what_no_method_explains_is_sent_to_solve(command):
    options = "matrix.csv -k 2 --criterion split --aggregate worst"
    assert "the command solve" in command(f"explain {options}").stderr
    assert command(f"solve {options}").exit_code == 0


def test_a_tree_has_no_lp_file(command):
    refusal = command("explain matrix.csv --method branch-and-cut --lp model.lp")
    assert (refusal.exit_code, refusal.stdout) == (2, "")


def test_a_cut_of_the_users_is_written_with_its_factors():
    doubled = {(0, 1): 2, (0, 2): 2, (0, 3): 2, (1, 2): -2, (1, 3): -2, (2, 3): -2}
    explanation = cpp.explain(STAR, maximize=True, separators=[lambda x: [(doubled, 2)]])
    told = "2 x(0,1) + 2 x(0,2) + 2 x(0,3) - 2 x(1,2) - 2 x(1,3) - 2 x(2,3) <= 2"
    assert "cuts of yours" in explanation.summary() and told in explanation.summary()
    cuts = [cut for step in explanation.to_dict()["steps"] for cut in step.get("cuts", ())]
    assert [(cut["S"], cut["T"]) for cut in cuts if cut["inequality"] == told] == [([], [])]
    assert "cuts of yours" in explanation._repr_html_()
