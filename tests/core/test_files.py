"""A file is replaced in one step, whoever else writes beside it."""

import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from cpp_solver.core import files
from cpp_solver.core.files import replacing
from tests.programs import run_python

KILLED_WHILE_WRITING = """
import os
from cpp_solver.core.files import replacing

with replacing("out.csv") as temporary:
    temporary.write_text("half")
    os._exit(0)
"""


def test_threads_that_write_at_once_get_their_own_files(tmp_path):
    all_have_written = Barrier(4)

    def write(name):
        with replacing(tmp_path / name) as temporary:
            temporary.write_text(name)
            all_have_written.wait(10)

    names = [f"c{number}.json" for number in range(4)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, names))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {n: n for n in names}


def test_the_next_run_clears_what_a_killed_one_left_and_nothing_else(tmp_path):
    run_python(KILLED_WHILE_WRITING, tmp_path)
    assert len(list(tmp_path.glob(".partial-*"))) == 1
    kept = [".partial-notes.txt", ".partial-7-elsewher-0123abcd.csv"]
    for name in (*kept, old := ".partial-8-elsewher-0123abcd.csv"):
        (tmp_path / name).touch()
    long_ago = (tmp_path / old).stat().st_mtime - 2 * files.ABANDONED_SECONDS
    os.utime(tmp_path / old, (long_ago, long_ago))
    with replacing(tmp_path / "out.csv") as temporary:
        temporary.write_text("whole")
    assert sorted(os.listdir(tmp_path)) == sorted([*kept, "out.csv"])
