"""The examples in the guides run as they stand, and their own assertions hold."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
EXAMPLES = [
    pytest.param(code, id=f"{page}: {section.splitlines()[0]}")
    for page in ("how-to.md", "ecosystem.md")
    for section in (DOCS / page).read_text(encoding="utf-8").split("\n## ")
    for code in re.findall(r"```python\n(.*?)```", section, re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_does_what_it_says(code):
    assert "assert " in code
    exec(code, {})
