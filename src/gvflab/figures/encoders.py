"""Figures about the encoders' features."""

import altair as alt
import numpy as np
import polars as pl

from gvflab.analysis.diagnostics import DEFINITIONS, MEASURES
from gvflab.analysis.results import Results
from gvflab.analysis.smoothing import bin_width
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.lines import NOT_NEGATIVE, Bins, Lines, series, views
from gvflab.figures.points import Points
from gvflab.figures.section import Fold, Panel, Section
from gvflab.figures.style import AXES, Style, by_condition, shown
from gvflab.store.manifest import key_of


def _inputs(results: Results, artifact: str, role: str) -> list[str]:
    return [key_of(link["id"]) for link in results.manifests[artifact]["inputs"][role]]


def representations(results: Results) -> Section | None:
    if "representations" not in results.tables:
        return None
    table = results.table("representations")
    correlations = results.table("correlations")
    style = Style(results.config)
    measures = {name: label for name, label in MEASURES.items() if name in table.columns}
    section = Section(
        "What makes a representation useful?",
        "A point for each encoder: a measure of it, and the mean score of its seeds on the main "
        "task. ρ is Spearman's correlation with its interval, without the controls' encoders: "
        "across conditions, which differ in many ways at once, and within them. "
        + " ".join(f"{label}: {DEFINITIONS[name]}." for name, label in measures.items()),
        context.warnings(results, table["artifact"].unique(maintain_order=True)),
        columns=4,
        height=130,
    )
    conditions = results.by_curve("representations")
    points = Points(section, style, conditions, shapes=True)
    for (environment,), encoders in table.group_by("environment", maintain_order=True):
        rows = []
        metric = results.config["tasks"][environment]["metric"]
        for identity, own in (
            (each, x) for each, x in conditions.items() if each.environment == environment
        ):
            runs = _inputs(results, own["artifact"][0], "run")
            for row in own.select(
                "encoder", "score", pl.col(list(measures)).round_sig_figs(6)
            ).to_dicts():
                rows.append(
                    points.row(
                        identity,
                        runs,
                        {"score": row["score"]},
                        artifact=runs[row["encoder"]],
                        **row,
                    )
                )
        if len(results.budgets_behind(encoders["artifact"].unique())) > 1:
            section.subtitle.append(
                f"On {style.name(environment)} the budgets differ, so scores are not comparable "
                "across conditions."
            )
        base, data = points.base(rows)
        scale = alt.Scale(type="log") if metric == "steps" else alt.Scale(zero=False)
        scale.nice = False
        scale.padding = 6
        for measure, label in measures.items():
            if encoders[measure].null_count() < len(encoders):
                chart = base.mark_point(size=22, filled=True).encode(
                    x=alt.X(f"{measure}:Q", title=label)
                    .scale(zero=False, nice=False, padding=6)
                    .axis(tickCount=3),
                    y=alt.Y("score:Q", title=AXES[metric], scale=scale).axis(
                        tickCount=4, grid=False
                    ),
                    shape=by_condition(alt.Shape, section.legend, "shape"),
                    opacity=shown(0.8),
                )
                known = (
                    correlations.filter(environment=environment, measure=measure)
                    .drop_nulls()
                    .to_dicts()
                )
                notes = [
                    "ρ {scope}: {correlation:.2f} [{low:.2f}, {high:.2f}]".format(**row)
                    for row in known
                ]
                section.panels.append(
                    Panel(
                        "",
                        chart.properties(usermeta={"also": {measure: label}}),
                        data,
                        notes,
                        style.name(environment),
                    )
                )
    section.folded.append(Fold("Rank correlations", correlations))
    return section


def combination(results: Results) -> Section | None:
    if "combination" not in results.tables:
        return None
    table = results.table("combination")
    style = Style(results.config)
    episodes = results.config["combination"]["episodes"]
    section = Section(
        "Do the two ideas combine?",
        "Linear prediction on each condition's frozen Door & Key features, evaluating one "
        "ε-optimal policy. The error is against its exact values, weighted by visits. All "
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
    for identity, rows in results.by_curve("combination").items():
        methods = {name: runs for (name,), runs in rows.group_by("method", maintain_order=True)}
        notes = [f"{style.name(name)}: α = {runs['alpha'][0]:g}." for name, runs in methods.items()]
        if diverged := rows["diverged"].sum():
            notes.append(f"{diverged} diverged.")
        lines.open(style.in_full(identity), AXES["error"], notes)
        encoders = [
            {"encoder": n, "artifact": key}
            for n, key in enumerate(_inputs(results, rows["artifact"][0], "encoder"))
        ]
        for method, runs in methods.items():
            errors = np.array(runs["errors"].to_list(), float)
            drawn = series(errors, errors, encoders, results.confidence, NOT_NEGATIVE)
            facts = {
                "α": runs["alpha"][0],
                "mean error": None if runs["diverged"].any() else runs["area"].mean(),
            }
            lines.add(
                CurveId(identity.name, method),
                [runs["artifact"][0]],
                drawn,
                Bins(bin_width(episodes), episodes),
                **facts,
            )
    heading = "Medians over encoders, and TD-PF's area minus each other method's"
    section.tables[heading] = results.table("combination_contrasts").with_columns(
        pl.col("method").map_elements(style.name, pl.String)
    )
    return lines.draw()
