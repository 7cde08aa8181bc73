import os
import subprocess
import sys
from pathlib import Path

DOUBLING = """
import sys
from cpp_solver.core.jit import kernel

@kernel
def doubled(number):
    return 2 * number

print(doubled(eval(sys.argv[1])), doubled.stats.cache_misses.total())
"""


def test_processes_that_start_together_compile_each_signature_once(tmp_path):
    (script := tmp_path / "doubling.py").write_text(DOUBLING)
    folders = {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(Path(__file__).parents[2])}
    settings = {"env": os.environ | folders, "stdout": subprocess.PIPE, "text": True}
    started = [subprocess.Popen([sys.executable, script, n], **settings) for n in ("1", "1", "1.5")]
    assert sorted(each.communicate()[0] for each in started) == ["2 0\n", "2 1\n", "3.0 1\n"]
