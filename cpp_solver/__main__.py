import os
import sys

if __name__ == "__main__":
    # `python -m` puts the current folder first on the path, where a data folder's `random.py`
    # would be run. It stays only if the package itself was found there.
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]

    from cpp_solver.cli import launch

    launch()
