"""Redraw the manual's pictures: `python docs/pictures/draw.py [FOLDER]`."""

import sys
from functools import partial
from pathlib import Path

import cpp_solver as cpp
from cpp_solver.report.canvas import save_picture


def draw(folder: Path) -> None:
    data, run = cpp.seminar_data(), cpp.seminar()
    _, first, second, *_ = run.steps
    italy = cpp.read(Path(__file__).parents[2] / "instances" / "italy.csv")
    capitals = cpp.solve(italy, min_size=3)
    tree = cpp.explain(data, min_size=2, method="branch-and-cut").steps[-1]
    pricing = cpp.explain(data, min_size=2, method="branch-and-price").steps[1]
    both = cpp.plot_partition, cpp.plot_matrix
    pictures = {
        "italy": [partial(plot, italy, capitals.labels) for plot in both],
        "triangle": [partial(cpp.plot_step, first)],
        "two-partition": [partial(cpp.plot_step, second)],
        "optimum": [partial(plot, data, run.result.labels) for plot in both],
        "tree": [partial(cpp.plot_step, tree)],
        "pricing": [partial(cpp.plot_step, pricing)],
        "bounds": [partial(cpp.plot_bounds, cpp.bounds(data, min_size=2))],
    }
    for name, panels in pictures.items():
        save_picture(panels, folder / f"{name}.svg")


if __name__ == "__main__":
    draw(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
