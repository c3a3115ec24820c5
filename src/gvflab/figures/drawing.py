"""From the name of a page to its sections."""

from gvflab.analysis.inference import with_inferred
from gvflab.analysis.results import Results
from gvflab.catalogue import REPORT, figures
from gvflab.figures.section import Section


def sections(name: str, results: Results) -> list[Section]:
    """Draw a page, after inferring those of its tables that the results lack."""
    output = REPORT if name == "report" else figures(results.config)[name]
    return draw(name, with_inferred(results, output.sources))


def draw(name: str, results: Results) -> list[Section]:
    """Draw a page from the tables that the results hold. A figure has at most one section."""
    if name == "report":
        return pages(results)[name]
    figure = figures(results.config)[name]
    section = figure.build(results)
    if section is None:
        return []
    look = results.config.get("figure", {})
    title = look.get("title")
    if isinstance(title, dict):
        title = title.get(name)
    elif figure.module != "gvflab.figures.learning":
        title = None  # One title for all is for the main task's learning curves.
    section.title = title or section.title
    section.height = look.get("height") or section.height
    return [section]


def pages(results: Results) -> dict[str, list[Section]]:
    """Every figure that the results have something for, and the report, which shares them."""
    drawn = {name: draw(name, results) for name in figures(results.config)}
    report = REPORT.build(results, [section for some in drawn.values() for section in some])
    return {name: some for name, some in drawn.items() if some} | {"report": report}
