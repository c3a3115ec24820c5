"""From the name of a page to its sections."""

from gvflab.analysis.results import Results
from gvflab.catalogue import REPORT, figures
from gvflab.figures.section import Section


def sections(name: str, results: Results) -> list[Section]:
    if name == "report":
        return pages(results)[name]
    section = figures(results.config.get("cumulants", ()))[name].function()(results)
    return [section] if section else []


def pages(results: Results) -> dict[str, list[Section]]:
    """Every figure that the results have something for, and the report, which shares them."""
    drawn = {name: sections(name, results) for name in figures(results.config["cumulants"])}
    report = REPORT.function()(results, [section for some in drawn.values() for section in some])
    return {name: some for name, some in drawn.items() if some} | {"report": report}
