"""An explanation as a notebook shows it. It has no script, which a notebook may refuse to run."""

from collections.abc import Sequence
from functools import partial

from cpp_solver.report.markup import render
from cpp_solver.report.plotting import plot_drawing
from cpp_solver.report.points import step_drawings
from cpp_solver.teaching.explaining import MAX_STEPS_LISTED, Explanation
from cpp_solver.teaching.steps import SHOWN, Step


def explanation_html(explanation: Explanation) -> str:
    return _html(explanation, explanation.key_steps(MAX_STEPS_LISTED), explanation.key_steps())


def step_html(step: Step) -> str:
    return _html(None, [step], [step])


def _html(explanation: Explanation | None, steps: Sequence[Step], drawn: Sequence[Step]) -> str:
    drawings = zip(drawn, step_drawings(drawn), strict=True)
    pictures = {step: partial(plot_drawing, drawing) for step, drawing in drawings}
    return render("notebook", explanation=explanation, steps=steps, pictures=pictures, most=SHOWN)
