"""The pages, in headless Chromium with the network cut off."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from studies import FIG2, HOSTILE, built_once

pytestmark = pytest.mark.browser
LINES = "g.mark-line.role-mark path"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    study = built_once(
        tmp_path_factory,
        "pages",
        [FIG2, "results/report.html"],
        environments=["door_key"],
        policies=["main_task"],
        cumulants=["observation"],
        baselines=["untrained"],
        labels={"main_task": HOSTILE, "door_key": HOSTILE},
        sweep={"epsilon": [0.1]},
    )
    return study.folder / "results"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "Put chromium on PATH, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def visit(browser, results):
    page, complaints = browser.new_context(offline=True).new_page(), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r.url))

    def open_page(name):
        page.goto((results / name).as_uri())
        page.evaluate("window.views.then(views => views.length)")
        return page

    yield open_page
    assert not complaints


def test_the_report_draws_every_figure_and_keeps_labels_as_text(visit):
    page = visit("report.html")
    assert page.locator("h2").first.inner_text() == "Is the agent healthy?"
    assert page.locator(".chart svg.marks").count() == 12
    assert page.locator("b").count() == 0
    assert HOSTILE in page.locator("table").filter(has_text="its steps").inner_text()
    page.locator("input[name=later]").fill("3")
    assert page.get_by_text("Rewarded trial 3", exact=True).count() == 1
    page.locator("input[value=paired]").check()


def test_in_the_report_the_wheel_scrolls_and_zooms_only_with_control(visit):
    page = visit("report.html")
    page.get_by_text("Contents").click()
    page.get_by_role("link", name="Figure 2. Pre-training").click()
    line = page.locator(LINES).first
    before, box, top = line.get_attribute("d"), line.bounding_box(), page.evaluate("scrollY")
    assert 0 < box["y"] < 400
    page.mouse.move(box["x"] + 30, box["y"] + 30)
    page.mouse.wheel(0, 20)
    page.wait_for_function("top => scrollY > top", arg=top)
    assert line.get_attribute("d") == before

    page.keyboard.down("Control")
    page.mouse.wheel(0, -200)
    page.wait_for_function(
        f"old => document.querySelector('{LINES}').getAttribute('d') != old", arg=before
    )


def test_every_figure_shows_lineage(visit):
    page = visit("report.html")
    for chart in page.locator(".chart").all():
        chart.locator("g.role-mark:not(.mark-rule) path").first.dispatch_event("click")
        assert "checksum" in page.locator("#lineage").text_content()
        page.get_by_role("button", name="Close").click()


def test_the_switch_the_legend_and_the_zoom(visit):
    page = visit("figures/fig2.html")
    lines = page.locator(LINES)
    assert lines.count() == 2
    page.locator("input[value=runs]").check()
    assert lines.count() == 8
    page.locator("input[value=median]").check()
    assert lines.count() == 2

    page.locator(".role-legend-label").get_by_text("untrained").click(force=True)
    assert [line.get_attribute("opacity") for line in lines.all()] == ["0.08", "1"]

    before, box = lines.last.get_attribute("d"), lines.last.bounding_box()
    page.mouse.move(box["x"] + 30, box["y"] + 60)
    page.mouse.wheel(0, -200)
    page.wait_for_function(
        f"old => document.querySelectorAll('{LINES}')[1].getAttribute('d') != old", arg=before
    )


def test_a_curve_has_a_tooltip_and_shows_its_lineage(visit):
    page = visit("figures/fig2.html")
    page.locator(".role-legend-label").get_by_text(HOSTILE).click(force=True)
    dot = page.locator("g.mark-symbol.role-mark path").nth(1)
    dot.hover(force=True)
    assert HOSTILE in page.locator("#vg-tooltip-element").inner_text()
    dot.click(force=True)
    lineage = page.locator("#lineage")
    assert lineage.is_visible()
    for expected in (
        "door_key/main_task/observation",
        "pretrain_tuning/",
        "from the sweep",
        "numba",
        "snakemake results",
    ):
        assert expected in lineage.text_content()
    assert page.locator("b").count() == 0
