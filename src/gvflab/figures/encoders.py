"""Figures that look inside the encoders."""

from typing import Any

import altair as alt
import numpy as np
import polars as pl

from gvflab.analysis.diagnostics import MEASURES
from gvflab.analysis.plinko import WORST
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import contrast, rank_correlation
from gvflab.figures.learning import warnings
from gvflab.figures.lines import NOT_NEGATIVE, Panels, series
from gvflab.figures.section import Section, frame
from gvflab.figures.style import Style, panel_title
from gvflab.identity import Identity


def representations(results: Results) -> Section | None:
    if "representations" not in results.tables:
        return None
    table, style = results.table("representations"), Style(results.config)
    section = Section(
        "What makes a representation useful?",
        "A point for each encoder: a measure of it, and the mean score of its seeds on the main "
        "task. ρ is Spearman's correlation over all encoders of an environment, with its interval. "
        "It pools conditions, which differ in many ways at once, so it shows no cause. On Empty "
        "there are more features than states, so most encoders fit the values exactly.",
        list(warnings(results, table["artifact"])),
    )
    conditions = results.by_curve("representations")
    measures = {name: label for name, label in MEASURES.items() if name in table.columns}
    colour, _ = style.encodings(Identity(each.environment, each.policy) for each in conditions)
    for identity, rows in conditions.items():
        section.curves[identity.name] = [rows["artifact"][0]]
        names = {"curve": identity.name, "condition": style.name(identity.policy)}
        points = rows.select("encoder", "score", pl.col(list(measures)).round_sig_figs(4))
        names["cumulant"] = identity.cumulant or "none"
        name = f"panel{list(results.config['tasks']).index(identity.environment)}"
        section.datasets.setdefault(name, []).extend(names | row for row in points.to_dicts())

    columns, correlations = [], []
    for (environment,), rows in table.group_by("environment", maintain_order=True):
        metric, panels = results.config["tasks"][environment]["metric"], []
        data = alt.NamedData(f"panel{list(results.config['tasks']).index(environment)}")
        for measure, label in measures.items():
            known = rows.drop_nulls(measure)
            if known.is_empty():
                continue
            x, y = known[measure].to_numpy().round(6), known["score"].to_numpy()
            found = rank_correlation(x, y, results.confidence)
            correlations.append({"environment": environment, "measure": measure} | found)
            note = "ρ = {correlation:.2f} [{low:.2f}, {high:.2f}]"
            note = "ρ is undefined" if found["correlation"] is None else note.format(**found)
            scale = alt.Scale(type="log") if metric == "steps" else alt.Scale(zero=False)
            scale.nice, scale.padding = False, 6
            panels.append(
                alt.Chart(data, title=panel_title(style.name(environment), [note]))
                .mark_point(size=22, filled=True, cursor="pointer")
                .encode(
                    x=alt.X(f"{measure}:Q", title=label).scale(zero=False).axis(tickCount=4),
                    y=alt.Y("score:Q", title=f"Mean {metric}", scale=scale).axis(
                        tickCount=4, grid=False
                    ),
                    color=colour,
                    shape=alt.Shape("cumulant:N", title=None),
                    tooltip=["curve:N", "encoder:Q", f"{measure}:Q", "score:Q"],
                )
                .properties(width=180, height=130)
            )
        columns.append(alt.vconcat(*panels))
    section.chart = alt.hconcat(*columns)
    section.folded["Rank correlations"] = frame(correlations)
    return section


def visits(results: Results) -> Section | None:
    if "visits" not in results.tables or (table := results.table("visits")).is_empty():
        return None
    style = Style(results.config)
    section = Section(
        "Where pre-training went",
        "Each place's share of pre-training's visits, over all encoders: the agent's cell on a "
        "grid, and otherwise the observation's first value across and its second upward. White "
        "was never visited.",
        list(warnings(results, table["artifacts"].explode().unique())),
    )
    lines: dict[str, list[Any]] = {}
    for identity, rows in results.by_curve("visits").items():
        name = f"panel{len(section.datasets)}"
        section.curves[identity.name] = rows["artifacts"][0].to_list()
        share = (pl.col("visits") / pl.col("visits").sum()).round_sig_figs(3)
        cells = rows.select("x", "y", share=share).filter(pl.col("share") > 0)
        section.datasets[name] = [{"curve": identity.name} | cells.to_dict(as_series=False)]
        places = np.unique(rows["x"]).tolist()
        where = f"{style.name(identity.environment)}, {style.name(str(identity.cumulant))}"
        title = alt.TitleParams(
            style.condition(identity), subtitle=where, fontSize=10, subtitleFontSize=9
        )
        shade = alt.Scale(type="log", scheme="viridis", domain=[1e-5, 1], clamp=True)
        lines.setdefault(where, []).append(
            alt.Chart(alt.NamedData(name), title=title, width=125, height=125)
            .transform_flatten(["x", "y", "share"])
            .mark_rect(cursor="pointer")
            .encode(
                x=alt.X("x:O", axis=None).scale(domain=places),
                y=alt.Y("y:O", axis=None).scale(domain=places[::-1]),
                color=alt.Color("share:Q", scale=shade, title="Share of visits").legend(
                    format=".0e"
                ),
                tooltip=["curve:N", "share:Q"],
            )
        )
    section.chart = alt.vconcat(*(alt.hconcat(*maps) for maps in lines.values()))
    return section


def combination(results: Results) -> Section | None:
    if "combination" not in results.tables:
        return None
    table, style = results.table("combination"), Style(results.config)
    section = Section(
        "Do the two ideas combine?",
        "Linear TD(λ) and TD-PF on each condition's frozen Door & Key features, evaluating one "
        "ε-optimal policy. The error is against its exact values, weighted by visits. Both methods "
        "see the same episodes, and each picks its step size α on other episodes.",
        [
            f"Intervals are over encoders, of which a condition has {table['encoder'].n_unique()}.",
            *warnings(results, table["artifact"]),
        ],
    )
    panels, summary = Panels(section, style, results.confidence), []
    for identity, rows in results.by_curve("combination").items():
        methods = {name: runs for (name,), runs in rows.group_by("method", maintain_order=True)}
        notes = [f"{style.name(name)}: α = {runs['alpha'][0]:g}" for name, runs in methods.items()]
        notes += [f"{count} diverged" for count in [rows["diverged"].sum()] if count]
        title = ", ".join(filter(None, [style.condition(identity), identity.cumulant]))
        panels.open(
            panel_title(title, ["; ".join(notes)]),
            "RMS error",
            results.config["combination"]["episodes"],
        )
        for method, runs in methods.items():
            errors = np.array(runs["errors"].to_list(), float)
            lines = series(errors, errors, runs["encoder"], results.confidence, NOT_NEGATIVE)
            panels.add(Identity(identity.name, method), [runs["artifact"][0]], lines)
        pf, td = (
            methods[name]["area"].fill_null(WORST).to_numpy() for name in ("td_pf", "td_lambda")
        )
        found = contrast(pf, td, True, results.confidence, paired=True)
        areas = {"TD(λ)": np.median(td), "TD-PF": np.median(pf)}
        summary.append(identity.shown | areas | found.columns())
    section.chart = panels.chart(3, 280, 170)
    section.tables["Mean error (median over encoders), and TD-PF minus TD(λ)"] = frame(summary)
    return section
