"""`cpp-solver solve`: its output, its exit codes, and Ctrl-C."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from cpp_solver.cli import main
from tests.conftest import AWKWARD_NAMES

ROOT = Path(__file__).parents[2]
SEMINAR = str(ROOT / "instances" / "seminar.csv")


def solve(*arguments, **settings):
    return CliRunner().invoke(main, ["solve", *map(str, arguments)], **settings)


def test_json_goes_to_standard_output_and_what_was_read_to_standard_error():
    run = solve("-", "-s", 2, "--json", input=Path(SEMINAR).read_text())
    result = json.loads(run.stdout)
    assert (run.exit_code, result["status"], result["gap"]) == (0, "optimal", 0)
    assert result["objective"] == pytest.approx(10.7)
    assert result["clusters"] == [["1", "4"], ["2", "5"], ["3", "6"]]
    assert "matrix, 6 items" in run.stderr and "minimising" in run.stderr


def test_infeasible_is_strict_json_and_exit_code_3():
    run = solve(SEMINAR, "-s", 7, "--json")
    assert run.exit_code == 3
    assert json.loads(run.stdout, parse_constant=pytest.fail)["lower_bound"] is None


def test_no_partition_in_time_is_exit_code_4():
    assert solve(SEMINAR, "-s", 2, "--method", "greedy", "--time-limit", 1e-9).exit_code == 4


@pytest.mark.parametrize(
    "arguments",
    [["absent.csv"], [SEMINAR, "-s", 0], [SEMINAR, "--sizes", "3,x"], [SEMINAR, "-o", SEMINAR]],
)
def test_bad_input_is_exit_code_2_with_no_traceback(arguments):
    run = solve(*arguments)
    assert (run.exit_code, run.stdout) == (2, "")
    assert "Error: " in run.stderr


def test_side_files_and_output(tmp_path):
    (tmp_path / "links.csv").write_text("1,2,together\n3,4,apart\n")
    (tmp_path / "weights.csv").write_text("item,weight\n6,3\n")
    rules = ["-s", 2, "--links", tmp_path / "links.csv", "--item-weights", tmp_path / "weights.csv"]
    assert solve(SEMINAR, *rules, "-o", tmp_path / "out.csv").exit_code == 0
    again = json.loads(solve(SEMINAR, *rules, "--initial", tmp_path / "out.csv", "--json").stdout)
    assert again["clusters"] == [["1", "2"], ["3", "6"], ["4", "5"]]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "instances").glob("*.csv")), ids=lambda path: path.name
)
def test_each_instance_is_proved_as_its_description_says(path):
    rows = (ROOT / "instances" / "README.md").read_text().splitlines()
    options = next(row for row in rows if f"`{path.name}`" in row).split("`")[-2].split()
    assert json.loads(solve(path, *options, "--json").stdout)["status"] == "optimal"


def test_help_imports_nothing_heavy():
    code = "import sys, cpp_solver.cli; print(*{'numpy', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_an_interrupt_prints_the_best_partition_and_leaves_nothing_behind(tmp_path, name, code):
    upper = np.triu(np.random.default_rng(0).integers(-9, 10, (60, 60)), 1)
    np.savetxt(tmp_path / "hard.csv", upper + upper.T, "%d", ",")
    (scratch := tmp_path / "scratch folder").mkdir()
    command = [sys.executable, "-m", "cpp_solver", "solve", tmp_path / "hard.csv", "--json"]
    with subprocess.Popen(
        [*command, "--method", "cutting-plane"],
        cwd=ROOT,
        env={**os.environ, "TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(scratch.glob("cpp-solver-*")):
            time.sleep(0.01)
        process.send_signal(getattr(signal, name))
        result = json.loads(process.communicate()[0])
    assert (process.returncode, result["status"]) == (code, "feasible")
    assert not any(scratch.iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_one_side_file_may_come_from_standard_input():
    weights = "".join(f"{item},2\n" for item in range(1, 7))
    run = solve(SEMINAR, "-s", 4, "--item-weights", "-", "--json", input=weights)
    assert json.loads(run.stdout)["objective"] == pytest.approx(10.7)
    run = solve("-", "--links", "-", input=Path(SEMINAR).read_text())
    assert run.exit_code == 2 and "only one file" in run.stderr


def test_an_output_that_is_not_written_is_reported(tmp_path):
    assert "not written" in solve(SEMINAR, "-s", 7, "-o", tmp_path / "out.csv").stderr


@pytest.mark.skipif(not os.path.exists("/dev/stdin"), reason="standard input has no path")
def test_a_file_on_standard_input_is_not_overwritten(tmp_path):
    path = tmp_path / "input.csv"
    path.write_text(Path(SEMINAR).read_text())
    command = [sys.executable, "-m", "cpp_solver", "solve", "-", "-o", path]
    with path.open() as file:
        run = subprocess.run(command, stdin=file, capture_output=True, text=True, cwd=ROOT)
    assert run.returncode == 2 and "overwrite" in run.stderr


def test_classic_sets_text_aside_as_solve_does():
    table = "name,side,x,y\na,west,1,0\nb,west,2,1\nc,east,9,4\nd,east,8,3\ne,east,7,3\n"
    run = CliRunner().invoke(main, ["classic", "-", "-k", "2"], input=table)
    assert run.exit_code == 0 and "not used: side (text)" in run.stderr


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("redirection", "code"), [(">/dev/full", 2), (">&-", 0), (">&- 2>&-", 0), ("", 0)]
)
def test_files_are_written_though_standard_output_fails(tmp_path, redirection, code):
    command = [sys.executable, "-m", "cpp_solver", "solve", SEMINAR, "-o", tmp_path / "out.csv"]
    reader, writer = os.pipe()
    os.close(reader)
    shell = ["sh", "-c", f'"$@" {redirection}', "sh", *command]
    run = subprocess.run(shell, stdout=writer, stderr=subprocess.PIPE, text=True, cwd=ROOT)
    os.close(writer)
    assert (tmp_path / "out.csv").read_text().count("\n") == 7
    assert (run.returncode, "standard output" in run.stderr) == (code, bool(code))
    assert "Traceback" not in run.stderr and "Exception" not in run.stderr


def test_too_little_memory_is_one_line(monkeypatch):
    monkeypatch.setattr("cpp_solver.api.make_request", lambda *_: np.empty(2**59))
    run = solve(SEMINAR)
    assert run.exit_code == 2 and run.stderr.splitlines()[1:] == [
        "Error: too little memory. Free some, or take fewer items"
    ]


@pytest.mark.parametrize(
    "line",
    [
        "solve odd.csv --metric euclidean -k 2 --criterion p-median --columns x",
        "score odd.csv odd.csv --metric euclidean --columns x",
        "classic odd.csv -k 2 --method fuzzy --columns x",
    ],
)
def test_control_characters_are_shown_escaped(command, line):
    table = "name,x,cluster\nr\x07ed,0,1\nt\x9bo\x08,1,1\na,8,2\nb,9,2\n"
    Path("odd.csv").write_text(table, encoding="utf-8")
    done = command(line)
    assert done.output.replace("\n", "").isprintable()
    assert "\\x07" in done.output


def test_with_a_file_to_write_only_a_summary_is_printed(command):
    Path("pairs.csv").write_text("".join(f"a{i},b{i},1\n" for i in range(100)))
    line = "solve pairs.csv --maximize --missing 0"
    assert command(line).stdout.count("\n") > 100
    assert command(f"{line} -o out.csv").stdout.count("\n") < 50


def test_each_of_many_files_has_a_row_though_one_is_bad(command):
    Path("=copy.csv").write_bytes(Path("matrix.csv").read_bytes())
    line = "solve matrix.csv absent.csv =copy.csv -s 2"
    done = command(f"{line} -o table.csv")
    assert done.exit_code == 2 and "cannot read absent.csv" in done.stderr
    assert [row.split()[:3] for row in done.stdout.splitlines()][1] == [
        "matrix.csv",
        "6",
        "optimal",
    ]
    saved = pd.read_csv("table.csv")
    assert saved["file"].tolist() == ["matrix.csv", "absent.csv", "'=copy.csv"]
    assert saved["status"].tolist() == ["optimal", "error", "optimal"]
    assert saved["objective"][2] == pytest.approx(10.7)
    records = json.loads(command(f"{line} --json -o table.json").stdout)
    assert records == json.loads(Path("table.json").read_text("utf-8"))
    assert records[2]["file"] == "=copy.csv" and len(records[2]["clusters"]) == 3


@pytest.mark.parametrize(
    "more", ["-o points.csv", "--plot a.png", "--checkpoint c", "--item-weights -"]
)
def test_many_files_are_refused_what_only_one_can_have(command, more):
    done = command(f"solve matrix.csv points.csv -s 2 {more}")
    assert (done.exit_code, done.stdout) == (2, "")


def test_a_result_in_format_1_still_loads(command):
    names = AWKWARD_NAMES
    stored = {
        "status": "optimal", "objective": 10.7, "lower_bound": 10.7, "upper_bound": 10.7,
        "gap": 0.0, "labels": [0, 1, 2, 0, 1, 2], "clusters": [names[i::3] for i in range(3)],
        "centers": None, "criterion": "clique", "maximize": False, "method": "enumerate",
        "seconds": 0.01, "message": "no partition is better",
    }  # fmt: skip
    Path("old.json").write_text(json.dumps(stored))
    rows = pd.DataFrame({"item": names, "cluster": stored["labels"]})
    rows.to_csv("old.csv", index=False, encoding="utf-8-sig")
    rows.to_excel("old.xlsx", sheet_name="clusters", index=False)
    for suffix in ("json", "csv", "xlsx"):
        new = json.loads(command(f"solve matrix.csv -s 2 --json -o new.{suffix}").stdout)
        assert new["format"] == 2 and new.keys() > stored.keys()
        for age in ("old", "new"):
            done = command(f"score matrix.csv {age}.{suffix} --no-compare --json")
            assert json.loads(done.stdout)["labels"] == stored["labels"]


def test_verbose_logs_the_search_on_standard_error():
    run = solve(SEMINAR, "-s", 2, "--method", "branch-and-cut", "--verbose", "--json")
    assert all(word in run.stderr for word in ("bounds", "nodes", "columns"))
    assert json.loads(run.stdout)["status"] == "optimal"
    assert "bounds" not in solve(SEMINAR, "-s", 2).stderr


def test_a_pair_list_too_large_for_a_matrix_is_scored(command):
    Path("pairs.csv").write_text("".join(f"a{i},b{i},2\n" for i in range(5001)))
    command("solve pairs.csv --maximize --missing 0 -o out.csv")
    scored = json.loads(command("score pairs.csv out.csv --maximize --missing 0 --json").stdout)
    assert (scored["objective"], scored["proved_optimal"]) == (10002, True)


def test_a_checkpoint_is_written_over_nothing_else(command):
    for more in ("matrix.csv", "out.json -o ./out.json"):
        assert command(f"solve matrix.csv -s 2 --checkpoint {more}").exit_code == 2
    for _ in range(2):
        assert "10.7" in command("solve matrix.csv -s 2 --checkpoint saved --workers 1").stdout
        assert Path("saved").exists()


def test_dates_and_amounts_are_written_as_they_were_read(command):
    rows = ["name,born,fee", "a,2024-01-03,$5", "b,2024-01-09,$7", "c,2023-05-01,$60"]
    Path("table.csv").write_text("\n".join(rows))
    command("solve table.csv --metric gower -k 2 -o out.csv")
    assert [row.rpartition(",")[0] for row in Path("out.csv").read_text().splitlines()] == rows
