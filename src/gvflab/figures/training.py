"""Loss, values and live units over training, in both phases."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import polars as pl

from gvflab.analysis.results import Results
from gvflab.arrays import Array
from gvflab.figures.learning import subtitle, warnings
from gvflab.figures.lines import ANY, Panels, Range, series
from gvflab.figures.section import Section
from gvflab.figures.style import Style, panel_title
from gvflab.identity import Identity

POINTS, WIDTH = 40, 270
PHASES = {"pretraining": "pre-training", "main_task": "main task"}
MEASURES: dict[str, tuple[str, Callable[[pl.Expr], pl.Expr], Range]] = {
    "loss": ("Loss (log₁₀)", pl.Expr.log10, ANY),
    "value": ("Mean value", lambda value: value, ANY),
    "live_units": ("Share of live units", lambda share: share, (0, 1)),
}


def training(results: Results) -> Section | None:
    if "training" not in results.tables:
        return None
    section = Section(
        "Inside the learners",
        "The mean squared TD error, the mean prediction for the actions taken, and the share of "
        "the last hidden layer's units that were ever on, each over the batches since the point "
        "before. In pre-training that layer is the encoder's output. A line ends where one of its "
        "learners diverged.",
        subtitle(results, list(results.curves.values())),
    )
    style = Style(results.config)
    panels = Panels(section, style, results.confidence)
    groups = results.table("training").partition_by(*Identity._fields, "phase", as_dict=True)
    for title, identities in _rows(list(results.curves), style).items():
        for phase, label in PHASES.items():
            shown = {each: groups[*each, phase] for each in identities if (*each, phase) in groups}
            if shown:
                _draw_row(panels, results, f"{title}: {label}", phase, shown)
    if not section.datasets:
        return None
    section.chart = panels.chart(len(MEASURES), WIDTH, 140)
    return section


def _rows(identities: list[Identity], style: Style) -> dict[str, list[Identity]]:
    """By environment, cumulant and swept value. Baselines stand beside every cumulant."""
    rows = defaultdict(list)
    cumulants = dict.fromkeys(each.cumulant for each in identities if each.cumulant)
    for each in identities:
        for cumulant in [each.cumulant] if each.cumulant else cumulants:
            names = [style.name(each.environment), style.name(cumulant), each.swept]
            rows[", ".join(filter(None, names))].append(each)
    return rows


def _draw_row(
    panels: Panels, results: Results, title: str, phase: str, shown: dict[Identity, pl.DataFrame]
) -> None:
    curves = [results.curves[identity] for identity in shown]
    pretraining = phase == "pretraining"
    end = 100 if pretraining else curves[0].values.shape[1]
    places = np.arange(1, POINTS + 1) * end / POINTS
    places = places if pretraining else np.unique(np.ceil(places))
    notes = warnings(results, (key for curve in curves for key in curve.artifacts))
    heading = panel_title(title, notes if pretraining else (), WIDTH)
    for measure, (label, transform, possible) in MEASURES.items():
        panels.open_at(
            heading, label, "percent" if pretraining else "episode", places, end, possible != ANY
        )
        heading = panel_title("")
        for curve, rows in zip(curves, shown.values(), strict=True):
            learners = np.unique(curve.blocks) if pretraining else curve.seeds
            records = rows.with_columns(transform(pl.col(measure)))
            by_learner = records.partition_by("encoder" if pretraining else "seed", as_dict=True)
            lines = np.array([_at(places / end, by_learner.get((n,)), measure) for n in learners])
            units = lines if pretraining else curve.units(lines)
            drawn = series(lines, units, learners, results.confidence, possible)
            panels.add(curve.identity, curve.artifacts, drawn)


def _at(shares: Array, records: pl.DataFrame | None, measure: str) -> Array:
    """At each share of the budget, the record that covers it. NaN after the last."""
    if records is None:
        return np.full(len(shares), np.nan)
    values = np.append(records[measure].to_numpy(), np.nan)
    covering = values[np.searchsorted(records["progress"].to_numpy(), shares - 1e-9)]
    return np.where(np.isfinite(covering), covering, np.nan)
