"""Loss, values and live units over training, in both phases."""

from collections.abc import Callable

import numpy as np
import polars as pl

from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.arrays import Array
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.learning import about_runs, narrowed
from gvflab.figures.lines import ANY, X_TITLES, Axes, Bins, Lines, Range, merged, series, views
from gvflab.figures.section import Section
from gvflab.figures.style import Style

POINTS = 40
PHASES = {"pretraining": "pre-training", "main_task": "main task"}
MEASURES: dict[str, tuple[str, Callable[[Array], Array], Range]] = {
    "loss": ("Loss (log₁₀)", np.log10, ANY),
    "value": ("Mean value", lambda value: value, ANY),
    "live_units": ("Share of live units", lambda share: share, (0, 1)),
}


def training(results: Results) -> Section | None:
    if "training" not in results.tables:
        return None
    curves = narrowed(results, results.curves.values())
    section = Section(
        "Inside the learners",
        "The loss (that of the TD errors, and any objective), the mean prediction for the "
        "actions taken, and the share of the last hidden layer's units that were ever on, each "
        "over the batches since the point before. In pre-training that layer is the encoder's "
        "output. A line ends where the loss of one of its learners stopped being finite. An "
        "encoder also counts as diverged if its loss grew far too large, but its line goes on.",
        context.subtitle(results, curves),
        columns=len(MEASURES),
        height=140,
    )
    style = Style(results.config)
    lines = Lines(section, style, views(results.confidence, context.units(curves)))
    records = results.table("training").partition_by(*CurveId._fields, "phase", as_dict=True)
    by_variant: dict[str | None, list[Curve]] = {}
    for curve in curves:
        by_variant.setdefault(style.variant(curve.identity), []).append(curve)
    for variant, of_variant in by_variant.items():
        for family, some in context.families(of_variant, style).items():
            name = f"{family}, {variant}" if variant else family
            for phase, label in PHASES.items():
                by_axis: dict[str, dict[Curve, pl.DataFrame]] = {}
                for curve in some:
                    if (key := (*curve.identity, phase)) in records:
                        by_axis.setdefault(_x_title(phase, curve), {})[curve] = records[key]
                for x_title, shown in by_axis.items():
                    title = f"{name}: {label}"
                    if len(by_axis) > 1:
                        title += f", by {x_title.lower()}"
                    _draw_row(lines, results, title, x_title, phase, shown)
    return lines.draw() if section.panels else None


def _x_title(phase: str, curve: Curve) -> str:
    return "Share of pre-training (%)" if phase == "pretraining" else X_TITLES[curve.budget.unit]


def _draw_row(
    lines: Lines,
    results: Results,
    title: str,
    x_title: str,
    phase: str,
    shown: dict[Curve, pl.DataFrame],
) -> None:
    pretraining = phase == "pretraining"
    if pretraining:
        notes = context.warnings(results, (key for curve in shown for key in curve.artifacts))
    else:
        lost = [f"{lines.label(c.identity)} {c.diverged.sum()}" for c in shown if c.diverged.any()]
        notes = [f"Runs that diverged: {', '.join(lost)}."] if lost else []
    learners = {
        c: rows.partition_by("encoder" if pretraining else "seed", as_dict=True)
        for c, rows in shown.items()
    }
    for measure, (label, transform, possible) in MEASURES.items():
        lines.open("", Axes(label, x_title), notes, title)
        notes = []
        for curve, records in learners.items():
            end = 100 if pretraining else curve.budget.length
            about = about_runs(curve)
            if pretraining:
                about = [
                    {"encoder": n, "artifact": each["key"]}
                    for n, each in enumerate(results.inputs(curve, "encoder"))
                ]
            shares = np.linspace(0, 1, min(POINTS, end) + 1)[1:]
            own = (records.get((run.get("seed", run["encoder"]),)) for run in about)
            with np.errstate(all="ignore"):
                runs = transform(np.array([_at(shares, each, measure) for each in own]))
            runs[~np.isfinite(runs)] = np.nan
            runs, bins = merged(runs, Bins(end / len(shares), end), lines.style.most_bins)
            drawn = series(
                runs,
                runs if pretraining else curve.units(runs),
                about,
                results.confidence,
                possible,
            )
            lines.add(curve.identity, curve.artifacts, drawn, bins)


def _at(shares: Array, records: pl.DataFrame | None, measure: str) -> Array:
    """The measure in the record that covers each share of the budget, or NaN after the last."""
    if records is None:
        return np.full(len(shares), np.nan)
    values = np.append(records[measure].to_numpy(), np.nan)
    return values[np.searchsorted(records["progress"].to_numpy(), shares - 1e-9)]
