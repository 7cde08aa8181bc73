"""The templates, and how values get into them: always escaped."""

from base64 import b64encode
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cpp_solver.core.text import number, percent, printable
from cpp_solver.report.canvas import Panel, svg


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
