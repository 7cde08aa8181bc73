import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import cpp_solver as cpp

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
# Shows the page at two widths, steps through it, and writes down what a reader would see.
READER = """<meta charset="utf-8"><body><pre></pre>
<iframe width="360" srcdoc="PAGE"></iframe><iframe width="1280" srcdoc="PAGE"></iframe>
<script>onload = () => {
  const seen = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => {
    const root = page.documentElement, next = page.getElementById("next"), views = [];
    for (let last = false; !last && views.length < 99; next.click()) {
      const shown = [...page.querySelectorAll("h3")].filter((h) => h.offsetHeight);
      views.push([shown.map((h) => h.textContent), root.scrollWidth <= root.clientWidth]);
      last = next.disabled;
    }
    return {views, drawn: [...page.images].every((image) => image.naturalWidth > 0)};
  });
  document.querySelector("pre").textContent = JSON.stringify(seen);
};</script>"""


@pytest.fixture(scope="module")
def explanation(awkward):
    return cpp.explain(awkward, min_size=2)


@pytest.fixture(scope="module")
def page(explanation, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "page.html"
    cpp.write_report(explanation, path, title="<b>")
    return path.read_text("utf-8")


def test_the_page_is_small_self_contained_and_keeps_names_as_text(page):
    assert len(page) < 2_000_000
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page
    assert "<b>" not in page


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_a_reader_steps_through_the_rounds_on_a_phone_and_a_laptop(page, explanation, tmp_path):
    reader = tmp_path / "reader.html"
    reader.write_text(READER.replace("PAGE", html.escape(page)), "utf-8")
    flags = [*FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    shown = subprocess.run(
        [BROWSER, *flags, reader.as_uri()], capture_output=True, encoding="utf-8", timeout=120
    ).stdout
    expected = {"views": [[[step.heading], True] for step in explanation.steps], "drawn": True}
    assert json.loads(re.search("<pre>(.*?)</pre>", shown)[1]) == [expected, expected]


def test_solve_writes_a_page_too(command):
    assert command("solve points.csv --metric euclidean -s 4 --report page.html").exit_code == 0
    assert Path("page.html").read_text("utf-8").count("<img") == 3


def test_a_picture_goes_on_the_callers_axes(blobs):
    ax = Figure().add_subplot()
    assert cpp.plot_partition(blobs, [0] * 6 + [1] * 6, ax, metric="euclidean") is ax
    assert ax.collections[-1].get_offsets().tolist() == blobs.tolist()
