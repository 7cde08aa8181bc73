"""Write the generated instances again: `python instances/generate.py`."""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


def write_matrix(name, matrix):
    names = [f"p{number}" for number in range(1, len(matrix) + 1)]
    pd.DataFrame(matrix.astype(int), names, names).to_csv(HERE / name)


def planar(n):
    points = np.random.default_rng(n).random((n, 2))
    return np.rint(1000 * np.linalg.norm(points[:, None] - points, axis=2))


def signed(n, planted):
    rng = np.random.default_rng(n)
    group = rng.integers(0, 5, n)
    upper = np.triu(
        rng.integers(-10, 11, (n, n)) + planted * (2 * (group[:, None] == group) - 1), 1
    )
    return upper + upper.T


if __name__ == "__main__":
    write_matrix("planar-41.csv", planar(41))
    write_matrix("planted-60.csv", signed(60, planted=4))
    write_matrix("signed-30.csv", signed(30, planted=0))
