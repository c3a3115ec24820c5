"""Every figure, by the name of its file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from gvflab.analysis.results import Results
from gvflab.figures import encoders, learning, predecessor, report, scores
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
        "step_sizes": scores.step_sizes,
    }


def sections(name: str, results: Results) -> list[Section]:
    parts = figures(results)
    appendix = [report.teachers, report.failures, report.compute]
    wanted = [report.verdicts, *parts.values(), *appendix] if name == "report" else [parts[name]]
    return [section for draw in wanted if (section := draw(results))]
