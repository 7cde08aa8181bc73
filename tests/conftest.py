import json
import signal

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import cpp_solver as cpp
from cpp_solver.cli import main

AWKWARD_NAMES = ["<script>alert(1)</script>", "$x_$", "Forlì", "a&b", "two words", "End"]
STAR = [[0, 1, 1, 1], [1, 0, -1, -1], [1, -1, 0, -1], [1, -1, -1, 0]]


@pytest.fixture(scope="session", autouse=True)
def hearing_ctrl_c():
    """A background shell starts the suite with SIGINT ignored, which child processes inherit."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def seminar():
    return cpp.seminar()


@pytest.fixture(scope="session")
def awkward():
    """The seminar's matrix, under names that mean something to HTML, TeX and LP files."""
    return pd.DataFrame(cpp.seminar_data().matrix, index=AWKWARD_NAMES, columns=AWKWARD_NAMES)


@pytest.fixture(scope="session")
def blobs():
    """Three tight groups of four points, in order, far apart and in different directions."""
    centers = np.repeat([[20.0, 0.0], [0.0, 20.0], [-15.0, -15.0]], 4, axis=0)
    return centers + np.random.default_rng(0).normal(size=centers.shape)


@pytest.fixture
def command(tmp_path, monkeypatch, awkward, blobs):
    """Runs the command in a folder with `matrix.csv`, `points.csv` and `groups.csv`."""
    monkeypatch.chdir(tmp_path)
    awkward.to_csv("matrix.csv")
    pd.DataFrame(blobs, columns=["x", "y"]).to_csv("points.csv", index=False)
    groups = {"item": AWKWARD_NAMES, "cluster": list("abccba")}
    pd.DataFrame(groups).to_csv("groups.csv", index=False)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))
