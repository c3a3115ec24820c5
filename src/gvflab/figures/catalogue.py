"""Every figure, by the name of its file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from gvflab.analysis.results import Results
from gvflab.figures import encoders, learning, predecessor, report, scores, training
from gvflab.figures.section import Section
from gvflab.layout import figure_of

Draw = Callable[[Results], Section | None]
"""It gives None if the results hold nothing for the figure."""


def figures(results: Results) -> dict[str, Draw]:
    found: dict[str, Draw] = {
        figure_of(cumulant): partial(learning.of_cumulant, cumulant=cumulant)
        for cumulant in (Path(entry).stem for entry in results.config["cumulants"])
    }
    return found | {
        "sweep": scores.sweep,
        "controls": learning.controls,
        "gains": scores.gains,
        "representations": encoders.representations,
        "visits": encoders.visits,
        "combination": encoders.combination,
        "pf_fig1": predecessor.trials,
        "pf_fig2a": predecessor.sweep,
        "pf_fig2b": predecessor.cartpole,
        "training": training.training,
        "step_sizes": scores.step_sizes,
    }


def sections(name: str, results: Results) -> list[Section]:
    if name == "report":
        return pages(results)[name]
    return [section] if (section := figures(results)[name](results)) else []


def pages(results: Results) -> dict[str, list[Section]]:
    """Every figure that the results have something for, and the report, which shares them."""
    drawn = {name: section for name, draw in figures(results).items() if (section := draw(results))}
    appendix = [draw(results) for draw in (report.teachers, report.failures, report.compute)]
    parts = [report.health(results), report.verdicts(results), *drawn.values(), *appendix]
    return {name: [section] for name, section in drawn.items()} | {
        "report": list(filter(None, parts))
    }
