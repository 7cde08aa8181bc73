"""`verify` is quick to refuse, tells its progress, and can be stopped."""

import signal
import time

import numpy as np
import pytest

import cpp_solver as cpp
from tests.problems import signed
from tests.programs import start_python

ENDLESS_SEARCH = """
import numpy as np
from cpp_solver.proof.checker import searches

def search(n):
    # Every cluster is barred by its pull, which no bound foresees.
    zeros, none = np.zeros((n, n), int), np.zeros(0, int)
    pricing = searches.Pricing(
        zeros, zeros > 0, np.full(n, -1), np.ones((n, 1), int), np.array([n]), np.full(n, -1), 0,
        none, none, np.zeros((n, 0), int), none, none, none,
    )
    bits = np.zeros((n, 1), np.uint8)
    found = searches.Findings(-1, -1, bits, bits, np.zeros(2, int))
    searches.by_count(pricing, np.zeros((n, n), int), np.arange(n), n // 2, found)

search(6)
print("compiled", flush=True)
search(80)
"""


@pytest.fixture(scope="module")
def proof(tmp_path_factory):
    path = tmp_path_factory.mktemp("proof") / "proof.json"
    cpp.solve(signed(34), method="branch-and-price", certificate=path)
    return path


def test_the_progress_rises_to_the_whole(proof):
    shares = []
    assert cpp.verify(signed(34), proof, on_progress=shares.append).valid
    assert len(shares) > 2 and shares == sorted(shares) and 0 <= shares[0] < shares[-1] == 1


def test_a_huge_attraction_is_refuted_with_no_search(proof):
    matrix, shares = signed(34), []
    labels = cpp.solve(matrix).labels
    a, b = np.argwhere((matrix > 0) & (labels[:, None] != labels))[-1]
    matrix[a, b] = matrix[b, a] = -(10**6)
    verdict = cpp.verify(matrix, proof, on_progress=shares.append)
    assert "too cheap" in verdict.statement and len(shares) <= 1


@pytest.mark.slow
def test_ctrl_c_ends_a_compiled_search(tmp_path):
    with start_python(ENDLESS_SEARCH, tmp_path) as process:
        try:
            assert process.stdout.readline() == "compiled\n"
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]
        finally:
            process.kill()
