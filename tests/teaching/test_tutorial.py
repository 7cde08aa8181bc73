import doctest
import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def words_in(picture):
    """Its titles and labels. The ticks are left out, since Matplotlib may move them."""
    root = ElementTree.parse(picture).getroot()
    for group in root.iter():
        if "tick" in group.get("id", ""):
            group.clear()
    return sorted(text.text for text in root.iter("{http://www.w3.org/2000/svg}text"))


def test_the_tutorial_shows_what_the_code_prints():
    outcome = doctest.testfile(str(DOCS / "tutorial.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 0
    assert outcome.failed == 0


@pytest.mark.slow
def test_the_tutorials_pictures_show_what_the_code_draws(tmp_path):
    runpy.run_path(str(DOCS / "pictures" / "draw.py"))["draw"](tmp_path)
    fresh = {picture.name: words_in(picture) for picture in tmp_path.iterdir()}
    assert fresh == {kept.name: words_in(kept) for kept in (DOCS / "pictures").glob("*.svg")}
