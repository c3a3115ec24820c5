"""From the name of a page to its sections."""

from dataclasses import replace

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
    section = _figure(name, results)
    return [_as_its_own_page(name, section, results)] if section else []


def pages(results: Results) -> dict[str, list[Section]]:
    """Every figure that the results have something for, and the report, which shares them."""
    drawn = {name: _figure(name, results) for name in figures(results.config)}
    found = {name: section for name, section in drawn.items() if section}
    own = {name: [_as_its_own_page(name, section, results)] for name, section in found.items()}
    return own | {"report": REPORT.build(results, list(found.values()))}


def _figure(name: str, results: Results) -> Section | None:
    section: Section | None = figures(results.config)[name].build(results)
    if section:
        section.title = _given_title(name, results) or section.title
        section.height = results.config.get("figure", {}).get("height") or section.height
    return section


def _as_its_own_page(name: str, section: Section, results: Results) -> Section:
    """An empty title is honoured here. In the report, every section needs one."""
    return replace(section, title="") if _given_title(name, results) == "" else section


def _given_title(name: str, results: Results) -> str | None:
    """One title for all figures is for the main task's learning curves."""
    title: str | dict[str, str] | None = results.config.get("figure", {}).get("title")
    if isinstance(title, dict):
        return title.get(name)
    return title if figures(results.config)[name].module == "gvflab.figures.learning" else None
