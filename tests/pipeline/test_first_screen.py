"""Each shipped snapshot's report has its question and its answer on the first screen."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from studies import ROOT

from gvflab.analysis.inference import with_inferred
from gvflab.cli.redraw import banner, results_to_draw
from gvflab.figures.drawing import draw, sections
from gvflab.figures.page import render
from gvflab.figures.report import report
from gvflab.store import snapshots

pytestmark = pytest.mark.browser
OPENERS = {
    "planned_contrasts": "planned_contrasts",
    "variants": "variant_claims",
    "variance": "variance",
}
"""The figures that can open a report, each with its table. The rest would take minutes to draw."""


@pytest.fixture(scope="module")
def page():
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "Put chromium on PATH, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield browser.new_context(offline=True).new_page()


def opening_of(name):
    snapshot = snapshots.load(ROOT / "snapshots" / name)
    tables = [*OPENERS.values(), "claims", "scores", "aggregate"]
    results = with_inferred(results_to_draw(snapshot), tables)
    parts = report(results, [section for figure in OPENERS for section in draw(figure, results)])
    return render("report", parts[:2], results, snapshot.command, banner(snapshot, results))


@pytest.mark.parametrize(
    ("name", "asks", "answers"),
    [
        ("reference", "published claims", "Not reproduced: "),
        ("backward", "predecessors", "main_task_backward does worse than main_task_forward"),
        ("data_or_question", "collects the data", "matters most"),
        ("robustness", "survive", "survive with centring=false"),
    ],
)
def test_the_question_the_answer_and_its_picture_come_first(page, tmp_path, name, asks, answers):
    path = tmp_path / "report.html"
    path.write_text(opening_of(name), encoding="utf-8")
    for width, height in (1440, 900), (390, 844):
        page.set_viewport_size({"width": width, "height": height})
        page.goto(path.as_uri())
        page.evaluate("window.views.then(views => views.length)")
        first = page.locator("section").first
        assert asks in first.locator("h2").inner_text()
        assert answers in " ".join(first.locator(".answer").all_inner_texts())
        marks = first.locator(".chart g.mark-symbol.role-mark path")
        for element in first.locator(".answer").last, marks.first:
            box = element.bounding_box()
            assert box["y"] + box["height"] < height
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    marks.first.click(force=True)
    expect(page.locator("#lineage")).to_contain_text("checksum")


def test_a_pick_keeps_the_labels_of_its_intervals(page, tmp_path):
    results = results_to_draw(snapshots.load(ROOT / "snapshots/robustness"))
    path = tmp_path / "variants.html"
    path.write_text(render("variants", sections("variants", results), results, ""), "utf-8")
    page.goto(path.as_uri())
    page.evaluate("window.views.then(views => views.length)")
    chart = page.locator(".chart").first
    page.get_by_role("button", name="centring=false").click()
    expect(chart.locator("g.mark-symbol.role-mark path")).to_have_count(5)
    expect(chart.locator("g.mark-text.role-mark text")).to_have_count(5)
