import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.conftest import strict_json


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "in_text", "key", "in_picture"),
    [
        ("seminar", "1.8 < 6.25 < 7.833 < 10.7 <= 11", "steps", "LP 1: 6.25"),
        ("solve matrix.csv -s 2", "10.7", "clusters", "$x_$"),
        ("explain matrix.csv -s 2", "x($x_$,two words)", "steps", "$x_$"),
        ("bounds matrix.csv -s 2", "7.833333", "bounds", "11 (2.73%)"),
        ("score matrix.csv groups.csv -s 2", "0.3 worse (2.73%)", "criteria", "Forlì"),
        ("classic matrix.csv --method single -k 2", "worst split", "merges", "$x_$"),
        ("classic points.csv --elbow 6", "the elbow", "curve", "bend at k = 3"),
        ("classic points.csv -k 3 --method fuzzy", "least sure", "memberships", "3 clusters"),
    ],
)
def test_each_command_gives_text_json_and_a_picture(command, line, in_text, key, in_picture):
    done = command(f"{line} --plot picture.svg")
    assert done.exit_code == 0
    assert in_text in done.stdout
    assert in_picture in ElementTree.parse("picture.svg").getroot().itertext()
    assert strict_json(command(f"{line} --json").stdout)[key]


def test_bounds_gives_a_row_for_each_file(command):
    Path("copy.csv").write_bytes(Path("matrix.csv").read_bytes())
    rows = command("bounds matrix.csv copy.csv -s 2").stdout.splitlines()
    assert [row.split()[0] for row in rows] == ["file", "matrix.csv", "copy.csv"]


def test_a_classic_partition_can_be_scored(command):
    made = strict_json(command("classic points.csv -k 3 -o made.csv --json").stdout)
    line = "score points.csv made.csv --metric euclidean --criterion k-means --no-compare --json"
    scored = strict_json(command(f"{line} --known-labels made.csv").stdout)
    assert scored["objective"] == pytest.approx(made["objective"])
    assert scored["agreement"]["purity"] == 1


@pytest.mark.parametrize("name", ["solve", "explain", "bounds"])
def test_an_infeasible_problem_exits_with_3(command, name):
    done = command(f"{name} matrix.csv -s 7 --json --plot picture.png")
    assert (done.exit_code, strict_json(done.stdout)["status"]) == (3, "infeasible")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("seminar --plot picture.gif", "must end in .png"),
        ("seminar --report nowhere/page.html", "no folder"),
        ("explain matrix.csv --criterion radius", "cannot serve"),
        ("score matrix.csv groups.csv --known-labels kind", "cannot read kind"),
        ("classic points.csv -k 2 -o points.csv", "overwrite an input"),
        ("classic points.csv -k 2 --elbow 5", "neither -k nor -o"),
        ("classic matrix.csv -k 2", "needs a table of points"),
    ],
)
def test_bad_input_exits_with_2_before_any_output(command, line, message):
    done = command(line)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_help_imports_nothing_heavy():
    script = "import sys, cpp_solver.cli; print({'numpy', 'matplotlib', 'jinja2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.slow
def test_drawing_is_charged_to_the_time_limit(command):
    done = command("explain matrix.csv -s 2 --time-limit 30 --plot picture.png")
    assert "The search gets 28.5 s" in done.stderr
