"""The predecessor paper's Figure 1: who gets the credit on a rewarded trial."""

from typing import Any

import altair as alt
import polars as pl

from gvflab.analysis import plinko
from gvflab.analysis.results import Results
from gvflab.figures.section import Panel, Section, Slider
from gvflab.figures.style import BLUE, VERMILION, Style


def credit(results: Results, chain: str | None = None) -> Section | None:
    if (name := "chain_trials" if chain else "plinko_trials") not in results.tables:
        return None
    table = results.table(name)
    if chain:
        table = table.filter(chain=chain)
    style = Style(results.config)
    settings = results.config["chains"][chain] if chain else results.config["plinko"]
    point = ", ".join(
        f"{plinko.GREEK[k]} = {v:g}" for k, v in plinko.default_point(settings).items()
    )
    section = Section(
        f"Credit on the rewarded trials of {style.name(chain)}"
        if chain
        else "Predecessor features, Figure 1: credit on Plinko's rewarded trials",
        "A cell for each state, in order from the top left, with dots on the trial's path. "
        "Credit is the vector that multiplied the TD error on the trial's last step, and the "
        "estimate is the value after the trial; Exact shows the expected trace and the true "
        "values. Each board is shaded by size, up to its own largest entry, which stands above "
        "it.",
        [f"{point}; one seed."],
        columns=8,
        height=105,
    )
    methods = table["method"].unique(maintain_order=True).to_list()
    place = chain or "plinko"
    section.curves = {f"{place}/{method}": [table["artifact"][0]] for method in methods}
    cells = table.rename({"value": "estimate"}).unpivot(
        ["credit", "estimate"], index=["trial", "method", "row", "column", "visited"]
    )
    boards = cells.with_columns(pl.col("value").round_sig_figs(4)).group_by(
        "trial", "method", "variable", maintain_order=True
    )
    boards_of = boards.agg(pl.all(), peak=pl.col("value").abs().max())
    data = section.dataset(boards_of.with_columns(curve=f"{place}/" + pl.col("method")).to_dicts())

    trials = {f"Rewarded trial {n}": str(n) for n in (1, 2) if n <= settings["trials"]}
    if (last := settings["trials"]) > 2:
        section.slider = Slider("later", "The later trial", 3, last, last)
        trials["A later trial"] = "later"
    for group, trial in trials.items():
        for variable in "credit", "estimate":
            for method in methods:
                chart = _board(
                    data, f"datum.trial == {trial} && datum.method == '{method}'", variable
                )
                section.panels.append(Panel(style.name(method), chart, data, group=group))
    return section


def _board(data: str, chosen: str, variable: str) -> Any:
    one = alt.Chart(alt.NamedData(data)).transform_filter(
        f"{chosen} && datum.variable == '{variable}'"
    )
    grid = one.transform_flatten(["row", "column", "visited", "value"]).encode(
        x=alt.X("column:O", axis=None), y=alt.Y("row:O", axis=None)
    )
    colour = VERMILION if variable == "credit" else BLUE
    scale = alt.Scale(range=["#f4f4f4", colour], domain=[0, 1], interpolate="rgb")
    shaded = (
        grid.transform_calculate(shade="datum.peak ? abs(datum.value) / datum.peak : 0")
        .mark_rect(stroke="white")
        .encode(color=alt.Color("shade:Q", scale=scale, legend=None))
    )
    path = grid.transform_filter("datum.visited").mark_circle(color="black", size=18, opacity=1)
    peak = one.transform_calculate(
        text=f"isValid(datum.peak) ? '{variable}, to ' + format(datum.peak, '.2g') : 'diverged'"
    ).mark_text(y=-7, fontSize=10)
    return alt.layer(
        shaded,
        path,
        peak.encode(text="text:N"),
        usermeta={"also": {"trial": "trial", "value": variable}},
    )
