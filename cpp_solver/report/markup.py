"""HTML from templates, for the page and for notebooks."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cpp_solver.core.text import number, percent, printable
from cpp_solver.report.canvas import Panel, plot_drawing, svg
from cpp_solver.report.steps import step_drawings
from cpp_solver.teaching.explaining import MAX_STEPS_LISTED, Explanation
from cpp_solver.teaching.steps import SHOWN, Step

# --------------------------------------------------------------------------------------------------
# The templates, and how values get into them: always escaped.


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html.jinja").render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("cpp_solver.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent, printable=printable, image=_image)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


def _image(panel: Panel) -> str:
    return "data:image/svg+xml;base64," + b64encode(svg(panel)).decode()


# --------------------------------------------------------------------------------------------------
# An explanation as a notebook shows it. It has no script, which a notebook may refuse to run.


def explanation_html(explanation: Explanation) -> str:
    return _html(explanation, explanation.key_steps(MAX_STEPS_LISTED), explanation.key_steps())


def step_html(step: Step) -> str:
    return _html(None, [step], [step])


def _html(explanation: Explanation | None, steps: Sequence[Step], drawn: Sequence[Step]) -> str:
    drawings = zip(drawn, step_drawings(drawn), strict=True)
    pictures = {step: partial(plot_drawing, drawing) for step, drawing in drawings}
    return render("notebook", explanation=explanation, steps=steps, pictures=pictures, most=SHOWN)
