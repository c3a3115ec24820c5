"""Figures about the encoders' features."""

from typing import Any

import altair as alt
import numpy as np
import polars as pl

from gvflab.analysis.diagnostics import DEFINITIONS, MEASURES
from gvflab.analysis.results import Results
from gvflab.analysis.smoothing import bin_width
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.lines import NOT_NEGATIVE, Axes, Bins, Lines, merged, series, views
from gvflab.figures.points import Points
from gvflab.figures.section import Fold, Panel, Rows, Section
from gvflab.figures.style import AXES, Style, by_condition, shown
from gvflab.store.manifest import key_of

R_SQUARED = ("value_fit", "gvf_fit", "gvf_fit_without_offsets")
LEAST_UNEXPLAINED = 1e-4
"""An R² that is nearer to 1 than this is drawn at this distance from it."""


def _inputs(results: Results, artifact: str, role: str) -> list[str]:
    return [key_of(link["id"]) for link in results.manifests[artifact]["inputs"][role]]


def representations(results: Results) -> Section | None:
    if "representations" not in results.tables:
        return None
    table = results.table("representations")
    correlations = results.table("correlations")
    style = Style(results.config)
    measures = [name for name in MEASURES if name in table and table[name].count()]
    section = Section(
        "What makes a representation useful?",
        "A point for each encoder: a measure of it, and the mean score of its seeds on the main "
        "task. ρ is Spearman's correlation with its interval, without the controls' encoders: "
        "across conditions, which differ in many ways at once, and within them. An axis of R² is "
        f"logarithmic in 1 − R², and ends at {1 - LEAST_UNEXPLAINED}. "
        + " ".join(f"{MEASURES[name]}: {DEFINITIONS[name]}." for name in measures),
        context.warnings(results, table["artifact"].unique(maintain_order=True)),
        columns=4,
        height=130,
    )
    conditions = results.by_curve("representations")
    points = Points(section, style, conditions, shapes=True)
    for (environment,), encoders in table.group_by("environment", maintain_order=True):
        rows = []
        for identity, own in conditions.items():
            if identity.environment == environment:
                rows += _encoders(results, points, identity, own, measures)
        if len(results.budgets_behind(encoders["artifact"].unique())) > 1:
            section.subtitle.append(
                f"On {style.name(environment)} the budgets differ, so scores are not comparable "
                "across conditions."
            )
        base, data = points.base(rows)
        marks = base.mark_point(size=22, filled=True).encode(
            y=_score_axis(results.config["tasks"][environment]["metric"]),
            shape=by_condition(alt.Shape, section.legend, "shape"),
            opacity=shown(0.8),
        )
        for measure in (name for name in measures if encoders[name].count()):
            known = correlations.filter(environment=environment, measure=measure).drop_nulls()
            notes = [
                "ρ {scope}: {correlation:.2f} [{low:.2f}, {high:.2f}]".format(**row)
                for row in known.to_dicts()
            ]
            chart = _against(marks, measure)
            section.panels.append(Panel("", chart, data, notes, style.name(environment)))
    named = correlations.with_columns(
        pl.col("environment").replace(style.names), pl.col("measure").replace(MEASURES)
    )
    section.folded.append(Fold("Rank correlations", named))
    return section


def _encoders(
    results: Results, points: Points, identity: CurveId, table: pl.DataFrame, measures: list[str]
) -> Rows:
    runs = _inputs(results, table["artifact"][0], "run")
    rows = table.select("encoder", "score", pl.col(measures).round_sig_figs(6)).to_dicts()
    return [
        points.row(identity, runs, {"score": row["score"]}, artifact=runs[row["encoder"]], **row)
        for row in rows
    ]


def _score_axis(metric: str) -> Any:
    scale = alt.Scale(type="log") if metric == "steps" else alt.Scale(zero=False)
    scale.nice = False
    scale.padding = 6
    return alt.Y("score:Q", title=AXES[metric], scale=scale).axis(tickCount=4, grid=False)


def _against(marks: Any, measure: str) -> Any:
    """The marks, with this measure along the horizontal axis."""
    label = MEASURES[measure]
    marks = marks.properties(usermeta={"also": {measure: label}})
    if measure not in R_SQUARED:
        x = alt.X(f"{measure}:Q", title=label).scale(zero=False, nice=False, padding=6)
        return marks.encode(x=x.axis(tickCount=3))
    # R² has no lower bound, so on an even axis one bad fit would squeeze all others into a line.
    x = (
        alt.X("unexplained:Q", title=label)
        .scale(type="log", reverse=True, nice=False, padding=6)
        .axis(
            tickCount=3,
            grid=False,
            labelExpr="format(1 - datum.value, ',.5~f')",
            labelOverlap="greedy",
            labelSeparation=4,
        )
    )
    return (
        marks.transform_filter(f"isValid(datum.{measure})")
        .transform_calculate(unexplained=f"max(1 - datum.{measure}, {LEAST_UNEXPLAINED})")
        .encode(x=x)
    )


def combination(results: Results) -> Section | None:
    if "combination" not in results.tables:
        return None
    table = results.table("combination")
    style = Style(results.config)
    episodes = results.config["combination"]["episodes"]
    section = Section(
        "Do the two ideas combine?",
        "Linear prediction on each condition's frozen Door & Key features, evaluating one "
        "ε-optimal policy. The error is against its exact values, weighted by visits. Its axis is "
        "logarithmic, and a band is cut off at a tenth of its line. All "
        "methods see the same episodes, and each picks its step size α on other episodes. In the "
        "table, area is the mean error over the run. Bias is the error of the method's fixed "
        "point, which for TD-PF is TD(0)'s, and rest is the mean distance from that point.",
        [
            f"{episodes:,} episodes, on {table['encoder'].n_unique()} encoders a condition.",
            *context.warnings(results, table["artifact"].unique(maintain_order=True)),
        ],
        columns=3,
        height=170,
    )
    lines = Lines(section, style, views(results.confidence, "encoders"))
    conditions = results.by_curve("combination")
    for identity, rows in conditions.items():
        methods = {name: runs for (name,), runs in rows.group_by("method", maintain_order=True)}
        notes = [f"{style.name(name)}: α = {runs['alpha'][0]:g}." for name, runs in methods.items()]
        if diverged := rows["diverged"].sum():
            notes.append(f"{diverged} diverged.")
        axes = Axes(AXES["error"], stretched=True, logarithmic=True)
        lines.open(style.in_full(identity), axes, notes)
        encoders = _inputs(results, rows["artifact"][0], "encoder")
        for method, runs in methods.items():
            stored = np.array(runs["errors"].to_list(), float)
            errors, bins = merged(stored, Bins(bin_width(episodes), episodes), style.most_bins)
            about = [
                {"encoder": n, "artifact": encoders[n], "tip": {"this run's mean error": area}}
                for n, area in runs.select("encoder", "area").rows()
            ]
            drawn = series(errors, errors, about, results.confidence, NOT_NEGATIVE)
            facts = {
                "α": runs["alpha"][0],
                "mean error": None if runs["diverged"].any() else runs["area"].mean(),
            }
            lines.add(CurveId(identity.name, method), [runs["artifact"][0]], drawn, bins, **facts)
    heading = "Medians over encoders, and TD-PF's area minus each other method's"
    labels = {identity.condition: style.in_full(identity) for identity in conditions}
    section.tables[heading] = results.table("combination_contrasts").with_columns(
        pl.col("condition").replace(labels), pl.col("method").replace(style.names)
    )
    return lines.draw(overlapping=True)
