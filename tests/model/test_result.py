"""A result says what was asked, in Python, in JSON, in words and in a notebook."""

import inspect
import json
import pickle
import time

import numpy as np
import pandas as pd
import pytest

import cpp_solver as cpp
from cpp_solver.model.options import ENTRIES
from cpp_solver.model.question import question
from tests.conftest import AWKWARD_NAMES

# A value for each option that changes the question, and what the words must then hold.
STATED = {
    "aggregate": ("worst", "worst cluster"),
    "threshold": (2.5, "2.5"),
    "wishes": (["friend"], "friend"),
    "demand": ("tons", "tons"),
    "metric": ("gower", "gower"),
    "missing": (-3.0, "-3"),
    "symmetrize": ("mean", "mean"),
    "n_clusters": (4, "exactly 4"),
    "max_clusters": (4, "at most 4"),
    "min_size": (3, "at least 3"),
    "max_size": (3, "at most 3"),
    "balanced": (True, "differ by at most one"),
    "sizes": ([2, 5], "2, 5"),
    "item_weights": ("seats", "seats"),
    "must_link": ([("A", "B")], "together: A + B"),
    "cannot_link": ([("A", "B")], "apart: A + B"),
    "spread": (["sex"], "sex"),
    "limits": ({"kg": (None, 120.5)}, "kg is at most 120.5"),
    "apart": (["avoid"], "avoid"),
    "grant_one": (True, "at least one"),
    "named_clusters": ({"Hall": (0, 6)}, "Hall (from 0 to 6)"),
    "pinned": ({"Ann": "Hall"}, "Ann in Hall"),
    "candidates": (["A"], "candidates"),
    "fixed_centers": (["Depot"], "Depot"),
}


def test_the_question_states_every_rule_and_objective():
    wanted = {name for name, entry in ENTRIES.items() if entry.topic in ("objective", "rules")}
    assert wanted - STATED.keys() == {"criterion", "maximize", "attributes"}
    for name, (value, words) in STATED.items():
        assert words in str(question("clique", False, {name: value}))
        assert words not in str(question("clique", False, {}))


def test_the_options_ask_the_same_question_again(awkward):
    first, second, *_ = AWKWARD_NAMES
    result = cpp.solve(
        awkward,
        min_size=np.int64(3),
        item_weights=pd.Series({second: 2}),
        must_link=zip([first], [second], strict=True),
        initial=cpp.solve(awkward, min_size=3),
        threshold=0,
        time_limit=np.inf,
        on_progress=lambda progress: None,
    )
    assert result.options.keys() == {
        "min_size",
        "item_weights",
        "must_link",
        "initial",
        "time_limit",
    }
    assert cpp.solve(awkward, **result.options).clusters == result.clusters
    assert pickle.loads(pickle.dumps(result)).options == result.options
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert stored["options"]["must_link"] == [[first, second]]
    assert (stored["version"], stored["format"]) == (cpp.__version__, 2)
    assert stored["statistics"].keys() == {"nodes", "root_bound", "columns", "cuts"}


@pytest.mark.parametrize(
    "outcome",
    [
        lambda data: cpp.solve(data, min_size=2),
        lambda data: cpp.bounds(data, min_size=2),
        lambda data: cpp.assess(data, [0, 0, 1, 1, 2, 2], cannot_link=[AWKWARD_NAMES[:2]]),
        lambda data: cpp.run_classic(data, "single", 2, metric="precomputed"),
    ],
)
def test_in_a_notebook_names_stay_text(awkward, outcome):
    html = outcome(awkward)._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html


def test_solve_shows_its_keywords_to_help():
    assert list(inspect.signature(cpp.solve).parameters) == ["data", *ENTRIES]
    assert ENTRIES["min_size"].meaning in cpp.solve.__doc__


def test_the_progress_bar_shows_the_gap_and_then_goes(capsys):
    with cpp.progress_bar() as show:
        show(cpp.Progress(0.0, 3.0, 4.0, 4.0))
        drawn = ""
        while "gap 25%" not in drawn:
            time.sleep(0.01)
            drawn += capsys.readouterr().err
    assert f"[{'#' * 15}     ]" in drawn
    assert capsys.readouterr().err.endswith("  \r")


def test_a_note_on_the_data_is_a_sentence_of_the_message():
    result = cpp.solve([[0, 0, 0], [1, 0, 0], [2, 3, 0]], n_clusters=2)
    assert result.message.endswith(". Only the lower triangle is filled, so it is mirrored")
