"""The page, as a reader meets it in Chromium."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import cpp_solver as cpp
from tests.conftest import AWKWARD_NAMES
from tests.report.samples import INSTANCES, LONG_NAMES

pytestmark = pytest.mark.slow

BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"
EUCLIDEAN = {"metric": "euclidean"}


def sites(n):
    """Tight groups of five on a grid, and a result that has them as clusters, with a gap of 25%."""
    labels = np.arange(n) // 5
    middles = np.column_stack(np.divmod(labels, int(np.sqrt(n / 5))))
    points = middles + np.random.default_rng(0).uniform(-0.3, 0.3, (n, 2))
    data = pd.DataFrame(points, [f"Forlì {item:04}" for item in range(n)], ["x", "y"])
    small = cpp.solve(data[:10], min_size=5, **EUCLIDEAN)
    bounds = {"lower_bound": 750.0, "upper_bound": 1000.0, "objective": 1000.0}
    named = {"labels": labels, "names": list(data.index)}
    return replace(small, status=cpp.Status.FEASIBLE, **bounds, **named), data


@pytest.fixture(scope="module")
def six_hundred():
    return sites(600)


def shown(page, selector):
    return page.locator(f"{selector} >> visible=true").all_text_contents()


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 0 and min(a["bottom"], b["bottom"]) > max(a["top"], b["top"])


def drawn_box(page, within):
    """Around all the dots."""
    boxes = page.locator(f"{within} .dots >> visible=true").evaluate_all(BOXES)
    width = max(box["right"] for box in boxes) - min(box["left"] for box in boxes)
    return width, max(box["bottom"] for box in boxes) - min(box["top"] for box in boxes)


def test_the_page_states_the_question(command, visit):
    line = "solve points.csv --metric manhattan -s 4 --threshold 1.5 --cannot-link 1 5"
    assert command(f"{line} --report page.html").exit_code == 0
    header = visit(Path("page.html")).inner_text("header")
    for words in ("Minimise", "clique", "sum", "manhattan", "1.5", "at least 4", "apart"):
        assert words in header
    assert "Proved optimal" in header


def test_the_time_limit_is_the_one_that_was_given(command, visit):
    np.savetxt("many.csv", np.random.default_rng(0).random((900, 9)), delimiter=",")
    command("solve many.csv --metric euclidean -s 9 --time-limit 0.6 --report page.html")
    assert "time limit of 0.6 s" in visit(Path("page.html")).inner_text("header")


def test_an_unproved_result_says_what_its_gap_means(report, six_hundred):
    page = report(*six_hundred, **EUCLIDEAN)
    verdict = page.inner_text(".verdict")
    assert all(words in verdict for words in ("Not proved", "below 750", "at most 25%"))
    whole, gap = page.locator(".gap, .gap div").evaluate_all(BOXES)
    assert gap["width"] == pytest.approx(whole["width"] / 4, abs=1)


def test_clusters_fill_the_window_and_zoom(report, six_hundred):
    page = report(*six_hundred, **EUCLIDEAN)
    frame = page.locator("figure").bounding_box()
    assert frame["width"] > 1200 and frame["y"] + frame["height"] <= 1080
    assert min(drawn_box(page, "#clusters")) > 600
    assert page.locator(".outline").count() == 120
    assert shown(page, ".name") == []
    page.mouse.move(600, 600)
    for _ in range(4):
        page.mouse.wheel(0, -100)
    page.wait_for_selector(".name")
    before = shown(page, ".name")
    page.mouse.down()
    page.mouse.move(300, 400)
    page.mouse.up()
    assert shown(page, ".name") != before
    assert shown(page, ".chosen") == []
    page.click("text=Fit")
    assert shown(page, ".name") == []


def test_the_search_the_table_and_the_picture_are_linked(report, six_hundred):
    page = report(*six_hundred, **EUCLIDEAN)
    page.fill("input", "FORLI 0333")
    assert shown(page, "tbody button") == ["Cluster 66"]
    assert shown(page, ".found") == ["Forlì 0333"]
    assert len(shown(page, "bdi")) == 5
    assert "Forlì 0333" in shown(page, ".name")
    canvas = page.locator(".canvas")
    canvas.hover()  # in the middle, where the search has put the item
    assert shown(page, ".tip span") == ["Forlì 0333\nCluster 66"]
    canvas.click()
    assert shown(page, ".chosen bdi") == [f"Forlì 0{item}" for item in range(330, 335)]
    page.fill("input", "nowhere")
    assert (shown(page, "tbody"), page.inner_text("output")) == ([], "0 found")
    page.fill("input", "")
    page.click("text=Cluster 2")
    assert set(shown(page, ".name[opacity='1']")) == {f"Forlì 00{item}" for item in range(10, 15)}
    page.hover("text=Forlì 0012 >> nth=-1")
    assert shown(page, ".tip span") == ["Forlì 0012\nCluster 2"]


def test_five_thousand_points_make_a_small_page_of_few_shapes(visit, tmp_path):
    result, data = sites(5000)
    cpp.write_report(result, tmp_path / "page.html", data, **EUCLIDEAN)
    assert (tmp_path / "page.html").stat().st_size < 3_000_000
    page = visit(tmp_path / "page.html")
    page.wait_for_selector(".dots")
    assert page.locator(".canvas *").count() < 1100
    assert page.locator("bdi").count() == 5000


def test_centres_are_marked(report, blobs):
    options = {"criterion": "p-median", "n_clusters": 3, **EUCLIDEAN}
    result = cpp.solve(blobs, **options)
    page = report(result, blobs, **options)
    page.wait_for_selector(".dots")
    assert page.locator(".mark").count() == 3
    assert shown(page, ".center") == [str(center) for center in result.centers]
    assert "centre" in page.inner_text("figcaption")


def test_every_step_has_a_large_picture_with_every_name_and_no_label_on_another(report):
    explanation = cpp.explain(cpp.read(INSTANCES / "planar-41.csv"), min_size=4, gap=0.1)
    page = report(explanation)
    for step in explanation.steps:
        page.select_option("nav select", step.heading)
        page.wait_for_selector(".step:visible .dots")
        assert shown(page, "h3") == [step.heading]
        assert set(shown(page, ".step:visible .name")) == set(explanation.result.names)
        width, height = drawn_box(page, ".step:visible")
        assert width > 1000 and height > 700
        boxes = page.locator(".step:visible .canvas text").evaluate_all(BOXES)
        assert not any(overlap(*pair) for pair in combinations(boxes, 2))


def test_long_names_tell_items_apart_and_leave_the_graph_large(report, blobs):
    page = report(cpp.explain(pd.DataFrame(blobs, LONG_NAMES), min_size=3, **EUCLIDEAN))
    page.wait_for_selector(".step .dots")
    assert len(set(shown(page, ".step .name"))) == 12
    assert min(drawn_box(page, ".step")) > 700
    assert sorted(shown(page, "#clusters bdi")) == sorted(LONG_NAMES)


def test_the_seminar_has_its_problem_its_matrix_and_its_terms(command, visit):
    command("seminar --report page.html")
    page = visit(Path("page.html"))
    assert "at least 2" in page.inner_text("header")
    cells = np.array(shown(page, ".matrix td"), float).reshape(6, 6)
    assert cells.tolist() == cpp.seminar_data().matrix.tolist()
    assert {"S", "T", "W", "x(i,j)"} <= set(shown(page, "dt"))
    page.keyboard.press("ArrowRight")
    page.click("text=Next")
    page.wait_for_selector(".step:visible .value")
    assert shown(page, ".step:visible .value") == ["1/2"] * 7


def test_the_tree_is_drawn_with_decisions_bounds_and_fates(report):
    page = report(cpp.explain(cpp.seminar_data(), min_size=2, method="branch-and-cut"))
    page.select_option("nav select", "The tree: 10.7")
    page.wait_for_selector(".step:visible .name")
    assert {"#0: 6.25", "#2: 10.7"} < set(shown(page, ".step:visible .name"))
    assert {"1 with 4", "1 not with 4"} <= set(shown(page, ".step:visible .value"))
    assert "pruned by its bound" in shown(page, ".step figcaption")[0]


def test_column_generation_is_drawn_with_prices_and_the_new_cluster(report):
    explanation = cpp.explain(cpp.seminar_data(), min_size=2, method="branch-and-price")
    page, step = report(explanation), explanation.steps[1]
    page.click("text=Next")
    page.wait_for_selector(".step:visible .outline", state="attached")
    prices = {f"{item + 1}: {step.price(item)}" for item in range(6)}
    assert set(shown(page, ".step:visible .name")) == prices


def test_each_cluster_has_its_totals(report, blobs):
    options = {"n_clusters": 3, **EUCLIDEAN}
    page = report(cpp.solve(blobs, **options), blobs, **options)
    assert shown(page, "thead th") == ["Cluster", "items", "value"]
    totals = np.array(shown(page, "#clusters tr:first-child td"), float).reshape(3, 2)
    assert totals == pytest.approx(
        np.array([[4, pdist(c).sum()] for c in np.split(blobs, 3)]), 1e-4
    )


def test_a_roster_shows_its_rooms_its_rules_and_their_totals(command, visit):
    names = list("ABCDEF")
    columns = {"sex": list("FFFFMM"), "friend": np.roll(names, 1), "x": range(6), "y": range(6)}
    pd.DataFrame({"name": names, **columns}).to_csv("roster.csv", index=False)
    Path("rooms.csv").write_text("name,min,max\nHall,3,3\nAnnex,3,3\n")
    rules = "--spread sex --named-clusters rooms.csv --pin A Annex --report page.html"
    for weights, axes in (("--wishes friend", []), ("--metric euclidean --columns x,y", "xy")):
        assert command(f"solve roster.csv {weights} {rules}").exit_code == 0
        page = visit(Path("page.html"))
        page.wait_for_selector(".dots")
        assert "sex" in page.inner_text(".rules")
        assert shown(page, "tbody button") == ["Annex", "Hall"]
        first = dict(zip(shown(page, "thead th")[1:], shown(page, "#clusters td"), strict=False))
        assert (first["sex=F"].strip(), first["sex=M"].strip()) == ("2", "1")
        assert len(shown(page, ".axis")) == len(axes)


def test_unscored_pairs_are_blank(report):
    pairs = pd.DataFrame({"from": list("aab"), "to": list("bdc"), "weight": [0.9, 0.5, 0.2]})
    options = {"maximize": True, "threshold": 0.5, "missing": "forbid"}
    page = report(cpp.solve(pairs, **options), pairs, **options)
    cells = page.locator(".matrix td").all_text_contents()
    assert (cells.count(""), cells.count("0.5")) == (6, 2)


def test_full_puts_every_line_on_the_page(command):
    star = -np.ones((9, 9)) + np.eye(9)
    star[0, 1:] = star[1:, 0] = 1
    np.savetxt("star.csv", star, delimiter=",")
    for option, is_abridged in (("", True), ("--full", False)):
        printed = command(f"explain star.csv --maximize --report page.html {option}").stdout
        page = Path("page.html").read_text("utf-8")
        assert ("and 18 more" in page) == is_abridged
        assert page.count("(left side") == printed.count("(left side")


def test_users_text_stays_text(report, awkward):
    names = ["</script><img src=x onerror=alert(1)>", "<!--", *AWKWARD_NAMES[:4]]
    data = pd.DataFrame(awkward.to_numpy(), names, names)
    page = report(cpp.explain(data, min_size=2, cannot_link=[names[:2]]), title="<b>")
    assert page.inner_text("h1") == page.title() == "<b>"
    assert sorted(shown(page, "#clusters bdi")) == sorted(names)
    page.hover("#clusters bdi >> nth=0")
    assert shown(page, ".tip span") == [f"{names[0]}\nCluster 0"]
    assert page.locator("img:not([src^='data:'])").count() == 0


def test_a_phone_needs_no_sideways_scrolling(report, awkward):
    explanation = cpp.explain(awkward, min_size=2)
    page = report(explanation, window=(360, 740))
    for step in explanation.steps:
        assert shown(page, "h3") == [step.heading]
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.keyboard.press("ArrowRight")
    assert page.is_disabled("text=Next")


def test_paper_gets_every_step_and_every_item(report, seminar):
    page = report(seminar)
    page.fill("input", "3")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert shown(page, "h3") == [step.heading for step in seminar.steps]
    assert len(shown(page, ".canvas:has(.dots)")) == 6
    assert len(shown(page, "#clusters bdi")) == 6
    assert shown(page, "nav") == shown(page, "input") == []
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) <= 5


def test_without_scripts_the_text_is_all_there(visit, seminar, tmp_path):
    cpp.write_report(seminar, tmp_path / "page.html")
    page = visit(tmp_path / "page.html", java_script_enabled=False)
    assert len(shown(page, "h3")) == 5
    assert shown(page, "figure") == []


@pytest.mark.parametrize(
    ("points", "options", "verdict"),
    [
        ([[1.0, 2.0]], {}, "Proved optimal"),
        ([[1.0, 2.0]] * 5, {"n_clusters": 1}, "Proved optimal"),
        ([[float(x), 0.0] for x in range(8)], {"min_size": 4}, "Proved optimal"),
        ([[1.0], [2.0], [4.0]], {"min_size": 4}, "No partition meets the rules"),
    ],
)
def test_degenerate_data_make_a_sound_page(report, points, options, verdict):
    page = report(cpp.solve(points, **options, **EUCLIDEAN), points, **options, **EUCLIDEAN)
    assert verdict in page.inner_text(".verdict")
    if verdict == "Proved optimal":
        page.wait_for_selector(".dots", state="attached")
        page.fill("input", "0")
        assert "0" in shown(page, ".name")
