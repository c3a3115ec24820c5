"""Loss, values and live units over training, in both phases."""

from collections.abc import Callable

import numpy as np
import polars as pl

from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.arrays import Array
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.lines import ANY, X_TITLES, Bins, Lines, Range, series, views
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
    curves = list(results.curves.values())
    section = Section(
        "Inside the learners",
        "The loss (that of the TD errors, and any objective), the mean prediction for the "
        "actions taken, and the share of the last hidden layer's units that were ever on, each "
        "over the batches since the point before. In pre-training that layer is the encoder's "
        "output. A line ends where one of its learners diverged.",
        context.subtitle(results, curves),
        columns=len(MEASURES),
        height=140,
    )
    style = Style(results.config)
    lines = Lines(section, style, views(results.confidence, context.units(curves)))
    records = results.table("training").partition_by(*CurveId._fields, "phase", as_dict=True)
    for swept in dict.fromkeys(identity.swept for identity in results.curves):
        families = context.families((c for c in curves if c.identity.swept == swept), style)
        for family, some in families.items():
            name = f"{family}, {swept}" if swept else family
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
    notes = []
    if pretraining:
        notes = context.warnings(results, (key for curve in shown for key in curve.artifacts))
    learners = {
        c: rows.partition_by("encoder" if pretraining else "seed", as_dict=True)
        for c, rows in shown.items()
    }
    for measure, (label, transform, possible) in MEASURES.items():
        lines.open("", label, notes, x_title, title)
        notes = []
        for curve, records in learners.items():
            end = 100 if pretraining else curve.budget.length
            about = context.runs_of(curve)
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
            drawn = series(
                runs,
                runs if pretraining else curve.units(runs),
                about,
                results.confidence,
                possible,
            )
            lines.add(curve.identity, curve.artifacts, drawn, Bins(end / len(shares), end))


def _at(shares: Array, records: pl.DataFrame | None, measure: str) -> Array:
    """The measure in the record that covers each share of the budget, or NaN after the last."""
    if records is None:
        return np.full(len(shares), np.nan)
    values = np.append(records[measure].to_numpy(), np.nan)
    return values[np.searchsorted(records["progress"].to_numpy(), shares - 1e-9)]
