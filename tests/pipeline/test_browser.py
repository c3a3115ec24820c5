"""The pages, in headless Chromium with a real pointer and the network cut off."""

import os
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from studies import FIG2, HOSTILE, ROOT, Study, built_once

from gvflab.figures.embedded import payload

pytestmark = pytest.mark.browser
LINES = "g.mark-line.role-mark path"
# Where each line is drawn, from the SVG alone.
DRAWN = """paths => paths.map(path => path.getAttribute('d').slice(1).split(/[LM]/).map(pair => {
  const at = new DOMPoint(...pair.replace('Z', '').split(',')).matrixTransform(path.getScreenCTM());
  return [at.x, at.y];
}))"""


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("reference"))
    study.gvflab("redraw", str(ROOT / "snapshots/reference"))
    return study.folder / "results/snapshots/reference"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """With hostile labels, a sweep, a run of one episode, and runs that diverge."""
    return built_once(
        tmp_path_factory,
        "pages",
        [FIG2, "results/report.html"],
        studies=["auxiliary"],
        environments=["door_key", "mountain_car"],
        policies=["greedy"],
        cumulants=["observation"],
        baselines=["untrained"],
        controls=[],
        conditions={HOSTILE.replace("/", ""): {"cumulant": "reward", "step_sizes": 1e30}},
        labels={"greedy": HOSTILE, "door_key": HOSTILE},
        sweep={"epsilon": [0.1]},
        tasks={"mountain_car": {"episodes": 1}},
        pretrain_step_sizes=5e-4,
    )


@pytest.fixture(scope="module")
def browser():
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "Put chromium on PATH, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    page, complaints = browser.new_context(offline=True).new_page(), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r.url))

    def open_page(path, width=1200, height=1300):
        page.set_viewport_size({"width": width, "height": height})
        page.goto(path.as_uri())
        page.evaluate("window.views.then(views => views.length)")
        return page

    yield open_page
    page.close()
    assert not complaints


def lines_of(chart):
    return [np.array(line) for line in chart.locator(LINES).evaluate_all(DRAWN)]


def distance(point, line):
    start, step = line[:-1], np.diff(line, axis=0)
    along = (((point - start) * step).sum(1) / (step**2).sum(1)).clip(0, 1)
    return np.linalg.norm(point - start - along[:, None] * step, axis=1).min()


def clear_point(lines, n):
    """Where line n is furthest from the others."""
    others = lines[:n] + lines[n + 1 :]
    return max(lines[n][1:-1], key=lambda point: min(distance(point, other) for other in others))


def opened_by(page, point):
    page.mouse.click(*point)
    expect(page.locator("#lineage")).to_be_visible()
    text = page.locator("#lineage").text_content()
    page.keyboard.press("Escape")
    expect(page.locator("#lineage")).to_be_hidden()
    return text


def test_anywhere_along_any_line_of_figure_2_gives_that_lines_lineage(visit, reference):
    page = visit(reference / "figures/fig2.html")
    page.clock.install()  # A click waits to see whether it is half of a double click.
    datasets = payload((reference / "figures/fig2.html").read_text())["charts"][0]["datasets"]
    names = [[row["curve"] for row in rows if row["view"] == "mean"] for rows in datasets.values()]
    drawn, clicks = [lines_of(chart) for chart in page.locator(".chart").all()], 0

    def click_along(n, count, alone):
        nonlocal clicks
        for lines, curves in zip(drawn, names, strict=True):
            line, others = lines[n], [] if alone else lines[:n] + lines[n + 1 :]
            for place in np.linspace(0.3, len(line) - 1.3, count):
                point = line[int(place)] + place % 1 * (line[int(place) + 1] - line[int(place)])
                if all(distance(point, other) > 0.1 for other in others):
                    page.mouse.click(*point)
                    page.clock.run_for(400)
                    shown = page.evaluate("!aside.hidden && aside.querySelector('h2').textContent")
                    assert shown == curves[n], point
                    page.keyboard.press("Escape")
                    clicks += 1

    for n, key in enumerate(page.locator(".key").all()):
        click_along(n, 12, alone=False)
        key.click()
        click_along(n, 5, alone=True)
        key.click()
    assert clicks > 350


def test_a_single_run_opens_its_own_seed_and_encoder(visit, reference):
    page = visit(reference / "figures/fig2.html")
    page.get_by_role("button", name="scratch").click()
    page.get_by_label("single runs").check()
    expect(page.locator(".chart").first.locator(LINES)).to_have_count(6 * 30)
    runs = lines_of(page.locator(".chart").first)[4 * 30 : 5 * 30]
    for seed in 7, 22:
        page.mouse.move(*(point := clear_point(runs, seed)))
        assert re.search(
            rf"scratch\s+seed\s+{seed}\s+encoder\s+{seed // 2}\s+Episode\s+\d+ to \d+\s+value",
            page.locator("#tip").inner_text(),
        )
        assert re.findall(r"run/mountain_car.scratch.(\d+)-", opened_by(page, point)) == [
            str(seed // 2)
        ]


def test_each_plinko_panel_gives_its_own_point_and_the_labels_follow_the_view(visit, reference):
    page, scores = visit(reference / "figures/pf_fig2a.html"), set()
    for panel, point in (1, "α0.05β0.1λ0.9γ1"), (3, "α0.01β0.01λ0.9γ1"), (6, "α0.01β0.1λ0.5γ1"):
        text = opened_by(page, clear_point(lines_of(page.locator(".chart").nth(panel)), 3))
        assert "plinko/td_pf" in text
        scores.add(re.search(rf"{point}mean error([\d.]+)", text)[1])
    assert len(scores) == 3
    page.get_by_label("difference from TD(λ)").check()
    expect(page.locator(".chart").first).to_contain_text("RMS error minus TD(λ)'s")
    assert "Below 0 is better" in page.locator(".explains").inner_text()


def test_a_curve_names_every_commit_behind_it(visit, reference):
    page = visit(reference / "figures/fig2.html")
    page.evaluate(
        "Object.values(payload.nodes).forEach(n => n.id.startsWith('encoder') && (n.commit = "
        "'other'))"
    )
    text = opened_by(page, clear_point(lines_of(page.locator(".chart").nth(2)), 2))
    assert re.search(r"commit[0-9a-f]{40}.*; other.*CPU", text)


def test_the_legend_stays_and_the_tooltip_follows_the_view(visit, reference):
    page = visit(reference / "figures/fig2.html")
    chart, tip = page.locator(".chart").first, page.locator("#tip")

    def on_show():
        return [line.get_attribute("opacity") == "1" for line in chart.locator(LINES).all()]

    for name in "sticky", "scratch", "greedy", "greedy":
        page.get_by_role("button", name=name).click()
    opened_by(page, point := clear_point(lines_of(chart), 4))
    assert on_show() == [False, True, False, False, True, False]
    page.mouse.move(*point + 1)
    assert "95% interval" in tip.inner_text()
    page.get_by_label("median").check()
    page.mouse.move(*clear_point(lines_of(chart), 4))
    assert "quartiles" in tip.inner_text()
    assert not re.search(r"95%|undefined|null|seed|Episode\s+\d+\.", tip.inner_text())
    assert "95%" not in page.locator("figure").inner_text()
    page.get_by_role("button", name="Show all").click()
    assert all(on_show())


def test_the_zoom_is_bounded_and_never_opens_the_panel_or_traps_the_wheel(visit, reference):
    page = visit(reference / "figures/fig2.html", height=700)
    chart = page.locator(".chart").first

    def domain():
        return page.evaluate("window.views.then(views => views[0][0].scale('x').domain())")

    def zoom(amount):
        page.keyboard.down("Control")
        for _ in range(3):
            page.mouse.wheel(0, amount)
        page.keyboard.up("Control")
        page.wait_for_timeout(300)

    page.mouse.move(*lines_of(chart)[4][40])
    page.mouse.wheel(0, 20)
    page.wait_for_function("scrollY > 0")
    assert domain() == [0, 400]
    zoom(-2000)
    low, high = domain()
    assert (high - low, 150 < low < 250) == (pytest.approx(20), True)
    assert len(lines_of(chart)[4]) >= 4

    x, y = lines_of(chart)[4][2]
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y, steps=4)
    page.mouse.up()
    page.wait_for_timeout(500)
    assert domain()[0] < low
    assert page.locator("#lineage").is_hidden()
    page.mouse.dblclick(*lines_of(chart)[4][2])
    page.wait_for_timeout(500)
    assert domain() == [0, 400]
    assert page.locator("#lineage").is_hidden()
    zoom(2000)
    assert domain() == [0, 400]
    zoom(-100)
    page.get_by_role("button", name="Reset the zoom").click()
    assert domain() == [0, 400]


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    cut_off = """charts => charts.filter(svg => [...svg.querySelectorAll('text')].some(text => {
      const [inner, outer] = [text, svg].map(each => each.getBoundingClientRect());
      const beyond = inner.left < outer.left - 2 || inner.right > outer.right + 2;
      return inner.width && text.getAttribute('opacity') != 0 && beyond;
    })).map(svg => svg.closest('section').querySelector('h2').textContent)"""
    assert page.locator(".chart svg").evaluate_all(cut_off) == []


def test_the_report_on_a_phone(visit, reference):
    page = visit(reference / "report.html", 390, 800)
    opening = page.locator("section").first.inner_text()
    assert all(word in opening for word in ("Rafiee", "Bailey", "reproduced", "healthy"))
    page.get_by_text("A8. With the difference").click()
    assert "lower is better" in page.locator("details[open]").inner_text()
    assert page.locator("section").count() == page.locator("section > h2").count()
    assert_fits(page)
    first, second = (chart.bounding_box() for chart in page.locator(".chart").all()[:2])
    assert (first["x"], first["width"] > 340, second["y"] > first["y"] + 200) == (
        second["x"],
        True,
        True,
    )
    page.locator("input[name=later]").fill("3")
    assert page.locator("output").inner_text() == "3"


def test_awkward_results_draw_with_lineage_and_with_labels_as_text(visit, awkward):
    page = visit(awkward.folder / "results/report.html")
    assert_fits(page)
    assert "Runs that diverged" in page.locator("main").inner_text()
    for figure in page.locator("figure").all():
        chart = figure.locator(".chart").last
        chart.scroll_into_view_if_needed()
        marks = chart.locator("g.role-mark:is(.mark-symbol, .mark-rect) path")
        box = marks.first.bounding_box() if marks.count() else None
        point = (
            (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            if box
            else lines_of(chart)[0][1]
        )
        assert "checksum" in opened_by(page, point)

    page = visit(awkward.folder / FIG2)
    page.get_by_role("button", name=HOSTILE).click()
    page.mouse.move(*(point := lines_of(page.locator(".chart").first)[0][1]))
    assert HOSTILE in page.locator("#tip").inner_text()
    assert all(
        word in opened_by(page, point)
        for word in ("door_key/greedy", "from the sweep", "numba", "snakemake results")
    )
    assert page.locator("b").count() == 0


@pytest.mark.parametrize(("environment", "maps"), [("door_key", 3), ("mountain_car", 1)])
def test_watch_plays_its_film(visit, awkward, environment, maps):
    path = awkward.gvflab("watch", environment, "greedy").strip()
    page = visit(awkward.folder / path, 390)
    first = page.locator(".film").get_attribute("src")
    expect(page.locator(".film")).not_to_have_attribute("src", first)
    page.get_by_role("button", name="Pause").click()
    assert page.locator(".film").evaluate("image => image.naturalWidth") >= 40
    assert [each.locator(".chart").count() for each in page.locator("figure").all()] == [
        1,
        maps,
        maps,
    ]
    cells = page.locator("figure").last.locator(".chart").first
    before = cells.inner_html()
    page.locator("input[name=gvf]").fill(
        str(1 - int(page.locator("input[name=gvf]").input_value() == "1"))
    )
    assert cells.inner_html() != before
    assert_fits(page)
