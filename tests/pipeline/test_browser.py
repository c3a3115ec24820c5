"""The pages, in headless Chromium with a real pointer and the network cut off."""

import os
import re
import shutil
from functools import cache

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from studies import FIG2, HOSTILE, ROOT, built_once

from gvflab.figures.drawing import sections
from gvflab.figures.embedded import payload
from gvflab.figures.page import render
from gvflab.figures.style import COLOURS
from gvflab.results.snapshot_tables import results_of
from gvflab.store import snapshots

pytestmark = pytest.mark.browser
LINES = "g.mark-line.role-mark path"
SOLID = f"{LINES}[opacity='1']"
# Where each line is drawn, from the SVG alone.
DRAWN = """paths => paths.map(path => path.getAttribute('d').slice(1).split(/[LM]/).map(pair => {
  const at = new DOMPoint(...pair.replace('Z', '').split(',')).matrixTransform(path.getScreenCTM());
  return [at.x, at.y];
}))"""


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """Gives the path of a page of the reference snapshot, which it draws when first asked."""
    folder = tmp_path_factory.mktemp("reference")
    results = results_of(snapshots.load(str(ROOT / "snapshots/reference")))

    @cache
    def page(name):
        path = folder / f"{name}.html"
        path.write_text(render(name, sections(name, results), results, "gvflab redraw reference"))
        return path

    return page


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
    page = browser.new_context(offline=True, has_touch=True).new_page()
    complaints = []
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


def domains(page, axis):
    """What this axis spans in each panel of the page's first figure."""
    return page.evaluate(f"window.views.then(all => all[0].map(v => v.scale('{axis}').domain()))")


def ctrl_scroll(page, amount):
    page.keyboard.down("Control")
    for _ in range(3):
        page.mouse.wheel(0, amount)
    page.keyboard.up("Control")
    page.wait_for_timeout(300)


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
    page = visit(reference("fig2"))
    page.clock.install()  # A click waits to see whether it is half of a double click.
    datasets = payload(reference("fig2").read_text())["charts"][0]["datasets"]
    names = [[row["curve"] for row in rows if row["view"] == "mean"] for rows in datasets.values()]
    clicks = 0

    def click_along(n, count, alone):
        nonlocal clicks
        for chart, curves in zip(page.locator(".chart").all(), names, strict=True):
            others = lines_of(chart)
            line = others.pop(0 if alone else n)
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
    page = visit(reference("fig2"))
    page.get_by_role("button", name="scratch").click()
    page.get_by_label("single runs").check()
    expect(page.locator(".chart").first.locator(LINES)).to_have_count(30)
    runs = lines_of(page.locator(".chart").first)
    table = pl.read_parquet(ROOT / "snapshots/reference/tables/curves.parquet")
    table = table.filter(environment="mountain_car", policy="scratch")
    for seed in 7, 22:
        page.mouse.move(*(point := clear_point(runs, seed)))
        assert re.search(
            rf"scratch\s+seed\s+{seed}\s+encoder\s+{seed}\s+Episode\s+\d+ to \d+\s+value",
            page.locator("#tip").inner_text(),
        )
        text = opened_by(page, point)
        assert re.findall(r"run/mountain_car.scratch.(\d+)-", text) == [str(seed)]
        score = float(re.search(r"this run's score([\d.]+)", text)[1])
        assert score == pytest.approx(table.filter(seed=seed)["steps"].mean())


def test_each_plinko_panel_gives_its_own_point_and_the_labels_follow_the_view(visit, reference):
    page, scores = visit(reference("pf_fig2a")), set()
    for panel, point in (1, "α0.05β0.1λ0.9γ1"), (3, "α0.01β0.01λ0.9γ1"), (6, "α0.01β0.1λ0.5γ1"):
        text = opened_by(page, clear_point(lines_of(page.locator(".chart").nth(panel)), 3))
        assert "plinko/td_pf" in text
        scores.add(re.search(rf"{point}mean error([\d.]+)", text)[1])
    assert len(scores) == 3
    page.get_by_label("difference from TD(λ)").check()
    expect(page.locator(".chart").first).to_contain_text("RMS error minus TD(λ)'s")
    assert "Below 0 is better" in page.locator(".explains").inner_text()


def test_a_curve_names_every_commit_behind_it(visit, reference):
    page = visit(reference("fig2"))
    page.evaluate(
        "Object.values(payload.nodes).forEach(n => n.id.startsWith('encoder') && (n.commit = "
        "'other'))"
    )
    text = opened_by(page, clear_point(lines_of(page.locator(".chart").nth(2)), 2))
    assert re.search(r"commit[0-9a-f]{40}.*; other.*CPU", text)


def test_the_legend_stays_and_the_tooltip_follows_the_view(visit, reference):
    page = visit(reference("fig2"))
    chart, tip = page.locator(".chart").first, page.locator("#tip")

    def on_show():
        return [line.get_attribute("stroke") for line in chart.locator(SOLID).all()]

    for name in "sticky", "scratch", "greedy", "greedy":
        page.get_by_role("button", name=name).click()
    opened_by(page, point := clear_point(lines_of(chart), 1))
    assert on_show() == [COLOURS["sticky"], COLOURS["scratch"]]
    page.mouse.move(*point + 1)
    assert "95% interval" in tip.inner_text()
    page.get_by_label("median").check()
    page.mouse.move(*clear_point(lines_of(chart), 1))
    assert "quartiles" in tip.inner_text()
    assert not re.search(r"95%|undefined|null|seed|Episode\s+\d+\.", tip.inner_text())
    assert "95%" not in page.locator("figure").inner_text()
    page.get_by_role("button", name="Show all").click()
    assert len(on_show()) == 6
    page.get_by_role("button", name="greedy").hover()
    expect(chart.locator(SOLID)).to_have_count(1)
    assert on_show() == [COLOURS["greedy"]]
    page.mouse.move(0, 0)
    expect(chart.locator(SOLID)).to_have_count(6)


def test_the_zoom_is_bounded_and_never_opens_the_panel_or_traps_the_wheel(visit, reference):
    page = visit(reference("fig2"), height=700)
    chart = page.locator(".chart").first

    def domain():
        return domains(page, "x")[0]

    page.mouse.move(*lines_of(chart)[4][40])
    page.mouse.wheel(0, 20)
    page.wait_for_function("scrollY > 0")
    assert domain() == [0, 400]
    ctrl_scroll(page, -2000)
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
    ctrl_scroll(page, 2000)
    assert domain() == [0, 400]
    ctrl_scroll(page, -100)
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


def test_picking_a_condition_fits_the_axis_to_its_lines_or_points(visit, reference):
    page = visit(reference("fig2"))
    whole = domains(page, "y")
    page.get_by_role("button", name="main_task").click()
    datasets = payload(reference("fig2").read_text())["charts"][0]["datasets"]
    for rows, (low, high) in zip(datasets.values(), domains(page, "y"), strict=True):
        row = next(row for row in rows if row["condition"] == "main_task")
        ends = min(row["low"]), max(row["high"])
        assert (low, high) == pytest.approx(ends, abs=0.04 * (high - low))
    assert_fits(page)
    page.get_by_role("button", name="Show all").click()
    assert domains(page, "y") == whole

    page = visit(reference("representations"))
    low, high = domains(page, "x")[0]
    page.get_by_role("button", name="sticky, observation").click()
    assert np.ptp(domains(page, "x")[0]) < (high - low) / 4
    assert page.locator(".chart").first.locator(".mark-symbol path").count() == 30
    assert_fits(page)


def test_panels_of_one_length_zoom_together_and_keep_their_titles(visit, reference):
    page = visit(reference("fig2"))
    page.mouse.move(*lines_of(page.locator(".chart").nth(1))[0][40])
    ctrl_scroll(page, -300)
    car, acrobot, empty, door_key = domains(page, "x")
    assert (car, door_key) == ([0, 400], [0, 5000])
    assert acrobot == empty
    assert np.ptp(acrobot) < 50

    # Late in these runs the errors are small, so their labels are longer.
    page = visit(reference("pf_fig2a"))
    page.get_by_label("difference from TD(λ)").check()
    assert_fits(page)
    page.mouse.move(*lines_of(page.locator(".chart").first)[0][-10])
    ctrl_scroll(page, -400)
    spans = domains(page, "x")
    assert spans == [spans[0]] * len(spans)
    assert spans[0][0] > 5000
    assert_fits(page)


def test_a_finger_reads_values_opens_the_lineage_and_pinches(visit, reference):
    page = visit(reference("fig2"), 390, 900)
    chart = page.locator(".chart").first
    tip = page.locator("#tip")
    session = page.context.new_cdp_session(page)

    def touch(*positions):
        """Put fingers down at the first position, move them through the rest, and lift them."""
        for n, fingers in enumerate(positions):
            points = [{"x": x, "y": y, "id": id} for id, (x, y) in enumerate(fingers)]
            kind = "touchMove" if n else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_timeout(400)

    line = lines_of(chart)[4]
    scratch = payload(reference("fig2").read_text())["charts"][0]["datasets"]["panel0"][4 * 32]
    touch([line[10]])
    reading = rf"scratch\s+Episode\s+51 to 55\s+mean\s+{scratch['value'][10]:g}"
    assert re.search(reading, tip.inner_text())
    assert tip.bounding_box()["y"] + tip.bounding_box()["height"] < line[10][1]
    expect(page.locator("#lineage")).to_be_hidden()
    page.get_by_role("button", name="Where it came from").tap()
    expect(page.locator("#lineage h2")).to_have_text("mountain_car/scratch")
    page.get_by_role("button", name="Close").tap()

    touch([line[11]], [line[11] + [20, 0]], [line[16]])
    assert "81 to 85" in tip.inner_text()
    page.locator("h2").first.tap()
    expect(tip).to_be_hidden()

    y = line[0][1] + 40
    left, right = line[30][0], line[50][0]
    touch(*([(left - share * (right - left), y), (right, y)] for share in (0, 0.5, 1)))
    low, high = domains(page, "x")[0]
    assert (low, high) == pytest.approx((253 / 2, 253 / 2 + 200), abs=3)
    touch([(left, y)], [(left + 30, y)], [(left + 60, y)])
    assert domains(page, "x")[0][0] < low - 30
    assert np.ptp(domains(page, "x")[0]) == pytest.approx(high - low)


def test_the_report_on_a_phone(visit, reference):
    page = visit(reference("report"), 390, 800)
    opening = page.locator("section").first
    assert "reproduced" in opening.locator(".answer").first.inner_text()
    for part in "h2", ".answer", ".chart":
        assert opening.locator(part).first.bounding_box()["y"] < 700
    page.locator(".claim summary").first.click()
    expect(page.locator("details[open] table")).to_be_visible()
    assert page.locator("section").count() == page.locator("section > h2").count()
    assert_fits(page)
    curves = page.locator("section", has=page.locator("h2", has_text="Figure 2.")).first
    first, second = (chart.bounding_box() for chart in curves.locator(".chart").all()[:2])
    assert first["x"] == second["x"]
    assert first["width"] > 340
    assert second["y"] > first["y"] + 200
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
    film = page.get_by_role("img", name="What the agent does")
    first = film.get_attribute("src")
    expect(film).not_to_have_attribute("src", first)
    page.get_by_role("button", name="Pause").click()
    assert film.evaluate("image => image.naturalWidth") >= 40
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
    page.locator("input[name=gvf]").fill("1")
    if environment == "mountain_car":
        expect(page.locator("output").last).to_contain_text("velocity")
    else:  # The second cell of 4 pixels, inside a crop of 8, in a frame of 40.
        frame, box = (page.locator(f".still {part}").bounding_box() for part in ("img", "span"))
        found = [box["x"] - frame["x"], box["y"] - frame["y"], box["width"], box["height"]]
        assert np.array(found) * 40 / frame["width"] == pytest.approx([12, 8, 4, 4], abs=0.1)
    assert_fits(page)
