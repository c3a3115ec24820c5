"""Which policy a study with one encoder would name the best."""

import polars as pl

from gvflab.analysis.results import Results
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.points import Points, intervals, with_interval
from gvflab.figures.section import Fold, Section
from gvflab.figures.style import Style


def luck(results: Results) -> Section | None:
    if "luck" not in results.tables or (table := results.table("luck")).is_empty():
        return None
    names = table.select("environment", "policy", "cumulant").rows()
    curves = {each: results.curves[CurveId(*each)] for each in names}
    section = Section(
        "How much of a ranking from one encoder is luck?",
        "The chance that a study which pre-trains one encoder for each policy, and runs all of its "
        "seeds on that, finds this policy the best. It counts every way to take one of our "
        "encoders for each policy, after narrowing their scores by the noise that more seeds "
        f"would remove. The {results.confidence * 100:g}% interval resamples our encoders.",
        context.subtitle(results, list(curves.values())),
    )
    style = Style(results.config)
    points = Points(section, style, (curve.identity for curve in curves.values()))
    for (environment, cumulant), rivals in table.group_by(
        "environment", "cumulant", maintain_order=True
    ):
        rows = []
        for row in rivals.iter_rows(named=True):
            curve = curves[environment, row["policy"], cumulant]
            ends = {"value": row["chance"], "low": row["low"], "high": row["high"]}
            tip = {"chance": with_interval(*ends.values()), "score": row["score"]}
            label = style.name(row["policy"])
            rows.append(points.row(curve.identity, curve.artifacts, tip, **ends, label=label))
        title = f"{style.name(environment)}, {style.name(cumulant)}"
        notes = [f"Two such studies agree with chance {(rivals['chance'] ** 2).sum():.2f}."]
        intervals(section, title, rows, "Chance of being named the best", notes, domain=[0, 1])
    labelled = pl.col("environment", "policy", "cumulant").replace(style.names)
    section.folded.append(Fold("The chances", table.with_columns(labelled)))
    return section
