"""One HTML page that needs no network: the result, its pictures, and the steps of the run."""

from base64 import b64encode
from functools import partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from cpp_solver.analysis.items import Items
from cpp_solver.analysis.wording import number, percent, printable
from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.source import FilePath
from cpp_solver.io.writing import check_output, replacing
from cpp_solver.model.result import Result
from cpp_solver.report import panels
from cpp_solver.report.canvas import MAX_NAMED_ITEMS, Panel, svg
from cpp_solver.report.choices import PAGE_SUFFIXES
from cpp_solver.report.points import plot_step
from cpp_solver.teaching.explaining import MAX_STEPS_TOLD, Explanation

MAX_LARGE_PICTURES = 4  # of steps with many items, which are slow to draw and much alike


def write_report(
    outcome: Explanation | Result,
    path: FilePath,
    data: Any = None,
    *,
    title: str = "Clique partitioning",
    **options: Any,
) -> None:
    """Write the page of an explanation, or of a result together with its `data` and options."""
    check_output(path, suffixes=PAGE_SUFFIXES)
    if isinstance(outcome, Result):
        if data is None:
            raise InputError("the report of a result needs the data too")
        outcome = Explanation(Items.of(data, options), outcome)
        if len(outcome.items.names) != len(outcome.result.names):
            raise InputError("these data are not those of the result: the numbers of items differ")
    elif not isinstance(outcome, Explanation):
        raise InputError("a report needs what solve, explain or seminar returns")
    elif data is not None or options:
        raise InputError("an explanation has its own data and options")
    page = _render(outcome, title)
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _render(explanation: Explanation, title: str) -> str:
    result = explanation.result
    small = len(result.names) <= MAX_NAMED_ITEMS
    drawn = explanation.key_steps(MAX_STEPS_TOLD if small else MAX_LARGE_PICTURES)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(number=number, percent=percent, printable=printable)
    template = files("cpp_solver.report").joinpath("page.html.jinja").read_text("utf-8")
    overview = panels.of_result(explanation.items, result)
    return environment.from_string(template).render(
        title=title,
        result=result,
        chain=explanation.chain,
        steps=explanation.steps,
        step_pictures={step: _address(partial(plot_step, step)) for step in drawn},
        pictures={description: _address(panel) for description, panel in overview.items()},
    )


def _address(panel: Panel) -> str:
    return "data:image/svg+xml;base64," + b64encode(svg(panel)).decode()
