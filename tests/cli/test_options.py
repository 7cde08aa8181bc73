"""The command's options follow the list in `model/options.py`."""

import re
from pathlib import Path

import pytest

from cpp_solver.cli import main
from cpp_solver.model.options import ENTRIES
from tests.conftest import strict_json

REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"


def test_solve_has_every_option_that_a_command_line_can_spell():
    wanted = {name for name, entry in ENTRIES.items() if entry.flags is not None}
    assert wanted - {option.name for option in main.commands["solve"].params} == {"start_triples"}


def test_the_reference_names_every_option():
    assert set(ENTRIES) <= set(re.findall(r"`(\w+)`", REFERENCE.read_text(encoding="utf-8")))


def test_a_list_adds_up(command):
    Path("table.csv").write_text("name,x,y,z\na,0,0,5\nb,3,4,90\n")
    line = "solve table.csv --metric euclidean -k 1 --columns x --columns y --json"
    assert strict_json(command(line).stdout)["objective"] == 5
    sized = strict_json(command("solve matrix.csv --sizes 1,2 --sizes 3 --json").stdout)
    assert sorted(map(len, sized["clusters"])) == [1, 2, 3]


@pytest.mark.parametrize(
    "line",
    [
        "solve matrix.csv -s 2 --min-size 3",
        "solve matrix.csv --maximize --minimize",
        "solve matrix.csv -s 2 --item-weights a.csv --item-weights b.csv",
        "solve matrix.csv -o a.csv -o b.csv",
        "explain matrix.csv --lp a.lp --lp=b.lp",
        "classic points.csv -k 2 -k3",
    ],
)
def test_any_other_option_may_not_be_repeated(command, line):
    done = command(line)
    assert done.exit_code == 2 and "only once" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--ordinal x=a,b --ordinal x=b,a", "'x' is given twice"),
        ("-k 2.5", "whole number"),
        ("--time-limit soon", "must be a number"),
        ("--criterion kmeans", "the nearest is 'k-means'"),
        ("--metric euclidean -k 2 --item-weights x", "no rule is about sizes"),
    ],
)
def test_a_bad_value_is_named(command, options, message):
    done = command(f"solve points.csv {options}")
    assert done.exit_code == 2 and message in done.stderr
