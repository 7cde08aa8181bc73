"""What a released version stored still opens, whole."""

import json
import shutil
from zipfile import ZipFile

import pytest

import cpp_solver as cpp
from cpp_solver.tree import parallel
from tests.released.requests import CERTIFICATES, CHECKPOINTS, FILES, RESULT, data_in
from tests.switches import switched_off

OPTIMA = {
    "pairs": -24,
    "linked": -24,
    "listed": 30.5,
    "means": pytest.approx(21257.24945054945),
    "wishes": 19,
    "regions": 154,
    "services": 568,
    "centers": 36,
}


def search_in(path):
    with ZipFile(path) as archive:
        return json.loads(archive.read("search.json"))


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_of_format_1_gives_its_open_nodes_to_the_search(name, tmp_path, monkeypatch):
    path = shutil.copy(FILES / f"{name}.checkpoint", tmp_path)
    stored, taken, from_the_root = search_in(path), [], parallel._from_the_root

    def noted(search, root, outline):
        taken.append(outline)
        return from_the_root(search, root, outline)

    monkeypatch.setattr(parallel, "_from_the_root", noted)
    file, options = CHECKPOINTS[name]
    with switched_off(["dual ascent"]):  # which would close the root before the tree is reached
        result = cpp.solve(data_in(file), checkpoint=path, workers=1, **options)
    assert (result.status, result.objective) == ("optimal", OPTIMA[name])
    assert "from the checkpoint" in result.message
    trees = [state["nodes"] for state in stored["states"].values() if "nodes" in state]
    assert trees and all(tree in taken for tree in trees)
    assert (stored["format"], search_in(path)["format"]) == (1, 2)


def test_a_checkpoint_of_format_1_is_refused_for_other_rules(tmp_path):
    path = shutil.copy(FILES / "pairs.checkpoint", tmp_path)
    with pytest.raises(cpp.InputError, match="other data"):
        cpp.solve(data_in("signs.csv"), checkpoint=path, min_size=2)


@pytest.mark.parametrize(("name", "optimum"), [("pairs", -24), ("sizes", 808), ("median", 2462)])
def test_a_certificate_of_format_1_is_valid(name, optimum):
    verdict = cpp.verify(data_in(CERTIFICATES[name][0]), FILES / f"{name}.certificate")
    assert (verdict.valid, verdict.lower_bound, verdict.upper_bound) == (True, optimum, optimum)


@pytest.mark.parametrize(
    "name", ["result-1.json", "result-2.json", "result-2.csv", "result-2.xlsx"]
)
def test_a_result_gives_its_partition(command, name):
    shutil.copy(FILES / RESULT[0], ".")
    shutil.copy(FILES / name, ".")
    done = command(f"score {RESULT[0]} {name} --metric manhattan --columns x,y --json")
    assert json.loads(done.stdout)["objective"] == 808
