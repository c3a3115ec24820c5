"""From the name of a page to its sections."""

from gvflab.analysis.results import Results
from gvflab.catalogue import REPORT, figures
from gvflab.figures.section import Section


def sections(name: str, results: Results) -> list[Section]:
    if name == "report":
        return pages(results)[name]
    if not (section := figures(results.config)[name].function()(results)):
        return []
    look = results.config.get("figure", {})
    title = look.get("title")
    if isinstance(title, dict):
        title = title.get(name)
    elif figures(results.config)[name].module != "gvflab.figures.learning":
        title = None  # One title for all is for the main task's learning curves.
    section.title = title or section.title
    section.height = look.get("height") or section.height
    return [section]


def pages(results: Results) -> dict[str, list[Section]]:
    """Every figure that the results have something for, and the report, which shares them."""
    drawn = {name: sections(name, results) for name in figures(results.config)}
    report = REPORT.function()(results, [section for some in drawn.values() for section in some])
    return {name: some for name, some in drawn.items() if some} | {"report": report}
