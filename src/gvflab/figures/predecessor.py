"""The predecessor-features paper's figures."""

from typing import Any

import altair as alt
import numpy as np
import polars as pl

from gvflab.analysis import plinko
from gvflab.analysis.contrasts import compared
from gvflab.analysis.results import Results
from gvflab.analysis.smoothing import bin_width
from gvflab.figures.lines import NOT_NEGATIVE, Panels, mean_series
from gvflab.figures.section import Section, frame
from gvflab.figures.style import AXES, BLUE, GREEK, VERMILION, Style, panel_title
from gvflab.identity import Identity

PROTOCOL_SEEDS = 30
LAST_EPISODES = 100


def _subtitle(results: Results, study: str) -> list[str]:
    seeds, episodes = (results.config[study][name] for name in ("seeds", "episodes"))
    level, width = results.confidence * 100, bin_width(episodes)
    basis = f"{seeds} seeds. Intervals are {level:g}%, over seeds. Means of {width} episodes."
    return [
        basis,
        *[f"Fewer than the protocol's {PROTOCOL_SEEDS} seeds."] * (seeds < PROTOCOL_SEEDS),
    ]


def trials(results: Results) -> Section | None:
    if "plinko_trials" not in results.tables:
        return None
    table, style = results.table("plinko_trials"), Style(results.config)
    point = plinko.default_point(results.config)
    section = Section(
        "Predecessor features, Figure 1: credit on Plinko's rewarded trials",
        "Dots mark the ball's path. Credit is the vector that multiplied the TD error on the "
        "rewarded step, and the estimate is the value after the trial; Exact shows the expected "
        "trace and the true values. Each board is shaded up to its own largest entry, which its "
        "title gives.",
        [", ".join(f"{GREEK[name]} = {value:g}" for name, value in point.items()) + "; one seed."],
    )
    methods = table["method"].unique(maintain_order=True).to_list()
    section.curves = {f"plinko/{method}": [table["artifact"][0]] for method in methods}
    cells = table.rename({"value": "estimate"}).unpivot(
        ["credit", "estimate"], index=["trial", "method", "row", "column", "visited"]
    )
    boards = cells.with_columns(pl.col("value").round_sig_figs(4)).group_by(
        "trial", "method", "variable", maintain_order=True
    )
    section.datasets["boards"] = (
        boards.agg(pl.all(), peak=pl.col("value").max())
        .with_columns(curve="plinko/" + pl.col("method"))
        .to_dicts()
    )

    def board(trial: str, method: str, variable: str) -> Any:
        chosen = f"datum.trial == {trial} && datum.method == '{method}'"
        one = alt.Chart(alt.NamedData("boards"), width=102, height=102).transform_filter(
            f"{chosen} && datum.variable == '{variable}'"
        )
        grid = one.transform_flatten(["row", "column", "visited", "value"]).encode(
            x=alt.X("column:O", axis=None).scale(domain=list(range(6))),
            y=alt.Y("row:O", axis=None).scale(domain=list(range(6))),
        )
        scale = alt.Scale(
            range=["#f4f4f4", VERMILION if variable == "credit" else BLUE],
            domain=[0, 1],
            interpolate="rgb",
        )
        shaded = (
            grid.transform_calculate(shade="datum.peak ? datum.value / datum.peak : 0")
            .mark_rect(stroke="white", cursor="pointer")
            .encode(color=alt.Color("shade:Q", scale=scale, legend=None), tooltip=["value:Q"])
        )
        path = grid.transform_filter("datum.visited").mark_circle(color="black", size=18, opacity=1)
        peak = one.transform_calculate(
            text=f"isValid(datum.peak) ? '{variable}, to ' + format(datum.peak, '.2g') : 'diverged'"
        ).mark_text(y=-7, fontSize=10)
        title = alt.TitleParams(style.name(method), fontSize=11)
        return alt.layer(shaded, path, peak.encode(text="text:N"), title=title)

    def line(trial: str, title: Any) -> Any:
        boards = [
            board(trial, method, kind) for kind in ("credit", "estimate") for method in methods
        ]
        heading = alt.TitleParams(title, anchor="start", fontSize=13)
        return alt.hconcat(*boards, spacing=12, title=heading).resolve_scale(color="independent")

    last = results.config["plinko"]["trials"]
    lines = [line(str(n), f"Rewarded trial {n}") for n in (1, 2) if n <= last]
    if last > 2:
        slider = alt.binding_range(min=3, max=last, step=1, name="Later rewarded trial ")
        later = line("later", alt.expr("'Rewarded trial ' + later"))
        lines.append(later.add_params(alt.param(name="later", value=last, bind=slider)))
    section.chart = alt.vconcat(*lines).resolve_scale(color="independent")
    return section


def sweep(results: Results) -> Section | None:
    if "plinko_summary" not in results.tables:
        return None
    summary, settings = results.table("plinko_summary"), results.config["plinko"]
    style, default = Style(results.config), plinko.default_point(results.config)
    section = Section(
        "Predecessor features, Figure 2a: error on Plinko",
        "Root-mean-square error against the exact values. Each row varies one parameter. All "
        "methods see the same trajectories, so their differences are paired by seed. A mean stops "
        "where one of its runs diverged.",
        _subtitle(results, "plinko"),
    )
    panels = Panels(section, style, results.confidence)
    panels.views = {"mean": "mean and interval", "paired": "paired difference from TD(λ)"}
    methods = summary["method"].unique(maintain_order=True).to_list()
    for name, values in settings["sweep"].items():
        for value in sorted(values):
            point = default | {name: value}
            runs = {method: plinko.runs_at(summary, method, point) for method in methods}
            errors = {m: np.array(rows["errors"].to_list(), float) for m, rows in runs.items()}
            lost = {method: rows["diverged"].sum() for method, rows in runs.items()}
            notes = [
                f"{style.name(m)}: {n} of {settings['seeds']} diverged."
                for m, n in lost.items()
                if n
            ]
            title = panel_title(f"{GREEK[name]} = {value:g}", notes, 280)
            panels.open(title, "RMS error", settings["episodes"])
            for method, own in errors.items():
                rows = [
                    {"view": "mean"} | mean_series(own, results.confidence, NOT_NEGATIVE),
                    {"view": "paired"} | mean_series(own - errors["td_lambda"], results.confidence),
                ]
                panels.add(Identity("plinko", method), [runs[method]["artifact"][0]], rows)
        panels.new_row()
    section.chart = panels.chart(None, 280, 170)

    means = summary.group_by("method", *plinko.PARAMETERS, maintain_order=True).agg(
        pl.when(~pl.col("diverged").any()).then(pl.col("area", "early", "late").mean()),
        pl.col("diverged").sum(),
    )
    along_alpha = means.filter(**{name: default[name] for name in plinko.PARAMETERS[1:]})
    best = along_alpha.sort("area", nulls_last=True).unique(
        "method", keep="first", maintain_order=True
    )
    section.tables["Each method at its best α, by mean error over all episodes (area)"] = best
    spans = f"all episodes (area), the first {plinko.EARLY} and the last {plinko.LATE}"
    section.folded[f"Mean error over {spans}"] = means
    return section


def cartpole(results: Results) -> Section | None:
    if not results.cartpole:
        return None
    style, curves = Style(results.config), results.cartpole
    section = Section(
        "Predecessor features, Figure 2b: control on CartPole",
        "Online Q(λ) with a neural network, and the same with an expected trace for its last "
        "layer. Each method chose its step size α on the same tuning seeds.",
        _subtitle(results, "cartpole"),
    )
    panels, rows = Panels(section, style, results.confidence), []
    lost = [
        f"{style.name(m)}: {c.diverged.sum()} diverged."
        for m, c in curves.items()
        if c.diverged.any()
    ]
    panels.open(
        panel_title("CartPole-v1", lost), AXES["return"], results.config["cartpole"]["episodes"]
    )
    for method, curve in curves.items():
        panels.add_curve(curve)
        choice = results.inputs(curve, "choice")[0]["facts"]
        versus = compared(curve, curves["q_lambda"], results.confidence)
        rows.append(
            {"method": style.name(method), **choice["chosen"], "at_edge": choice["at_edge"]}
            | {
                "mean": curve.scores.mean(),
                f"last {LAST_EPISODES}": curve.values[:, -LAST_EPISODES:].mean(),
            }
            | {name: versus[name] for name in ("difference", "low", "high") if method != "q_lambda"}
        )
    section.chart = panels.chart(1, 700, 340)
    section.tables["Return per episode, and its difference from Q(λ)"] = frame(rows)
    return section
