"""The predecessor paper's Figure 2: errors on Plinko or a chain, and control on CartPole."""

import polars as pl

from gvflab.analysis import plinko
from gvflab.analysis.contrasts import compared
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.analysis.smoothing import bin_width
from gvflab.curve_id import CurveId
from gvflab.entries import name_of
from gvflab.figures.learning import OWN_SCORE, along_budget
from gvflab.figures.lines import (
    ANY,
    NOT_NEGATIVE,
    Axes,
    Bins,
    Lines,
    mean_series,
    merged,
    series,
    views,
)
from gvflab.figures.section import Fold, Section, View, frame
from gvflab.figures.style import AXES, Style

PROTOCOL_SEEDS = 30
LAST_EPISODES = 100
CARTPOLE_RETURNS = (0, 500)
"""The built-in CartPole pays 1 a step, up to its step limit."""


def _subtitle(seeds: int, bins: Bins, papers: bool) -> list[str]:
    lines = [f"{seeds} seeds."]
    if bins.width > 1:
        lines.append(f"Means of {bins.width:,} episodes.")
    if papers and seeds < PROTOCOL_SEEDS:
        lines.append(f"Fewer than the protocol's {PROTOCOL_SEEDS} seeds.")
    return lines


def errors(results: Results, chain: str | None = None) -> Section | None:
    if (name := "chain_summary" if chain else "plinko_summary") not in results.tables:
        return None
    summary = results.table(name)
    if chain:
        summary = summary.filter(chain=chain)
    style = Style(results.config)
    settings = results.config["chains"][chain] if chain else results.config["plinko"]
    default = plinko.default_point(settings)
    stored = Bins(bin_width(settings["episodes"]), settings["episodes"])
    level = results.confidence
    section = Section(
        f"Error on {style.name(chain)}"
        if chain
        else "Predecessor features, Figure 2a: error on Plinko",
        "Root-mean-square error against the exact values. Each row varies one parameter. All "
        "methods see the same trajectories, so their differences are paired by seed. A mean stops "
        "where one of its runs diverged.",
        columns=3,
        height=170,
    )
    mean = views(level, "seeds")["mean"]
    paired = (
        f"Lines are mean differences from TD(λ) on the same seed, and bands their {mean.band}s. "
        "Below 0 is better."
    )
    lines = Lines(
        section, style, {"mean": mean, "paired": View("difference from TD(λ)", paired, mean.band)}
    )
    methods = summary["method"].unique(maintain_order=True).to_list()
    for name, values in settings["sweep"].items():
        for point in (default | {name: value} for value in sorted(values)):
            runs = {method: plinko.runs_at(summary, method, point) for method in methods}
            curves = {}
            for method in methods:
                smoothed = plinko.smoothed(summary, method, point)
                curves[method], bins = merged(smoothed, stored, style.most_bins)
            lost = {method: rows["diverged"].sum() for method, rows in runs.items()}
            notes = [
                f"{style.name(m)}: {n} of {settings['seeds']} diverged."
                for m, n in lost.items()
                if n
            ]
            titles = {"mean": AXES["error"], "paired": f"{AXES['error']} minus TD(λ)'s"}
            lines.open(
                f"{plinko.GREEK[name]} = {point[name]:g}",
                Axes(titles),
                notes,
                group=f"Varying {plinko.GREEK[name]}",
            )
            for method, own in curves.items():
                rows = [
                    {"view": "mean"} | mean_series(own, level, NOT_NEGATIVE),
                    {"view": "paired"} | mean_series(own - curves["td_lambda"], level),
                ]
                facts = {plinko.GREEK[k]: v for k, v in point.items()}
                facts["mean error"] = (
                    None if lost[method] else runs[method]["area"].to_numpy().mean()
                )
                identity = CurveId(chain or "plinko", method, plinko.describe(point, default))
                lines.add(identity, [runs[method]["artifact"][0]], rows, bins, **facts)
            section.subtitle = _subtitle(settings["seeds"], bins, not chain)

    def means(table: pl.DataFrame, *more: str) -> pl.DataFrame:
        groups = table.group_by(
            *more, pl.col("method").replace(style.names), *plinko.PARAMETERS, maintain_order=True
        )
        return groups.agg(
            pl.when(~pl.col("diverged").any()).then(pl.col(list(plinko.SPANS)).mean()),
            pl.col("diverged").sum(),
        )

    spans = ", ".join(f"{span} ({name})" for name, span in plinko.SPANS.items())
    if not chain and "plinko_best" in results.tables:
        best = means(results.table("plinko_best"), "tuned").sort("tuned", maintain_order=True)
        section.tables[
            f"Each method at its best, as chosen on other seeds: mean error over {spans}"
        ] = best
    section.folded.append(Fold(f"Mean error over {spans}", means(summary)))
    return lines.draw()


def cartpole(results: Results) -> Section | None:
    if not results.cartpole:
        return None
    style = Style(results.config)
    settings = results.config["cartpole"]
    rows = []
    own = settings.get("environment")
    place = style.name(name_of(own or "cartpole"))
    section = Section(
        f"Expected traces in deep control on {place}"
        if own
        else "Predecessor features, Figure 2b: control on CartPole",
        "Online Q(λ) with a neural network, and the same with an expected trace for its last "
        "layer, which is learned with the step size β. Each method chose its step size α on the "
        "same tuning seeds. Q(λ) has no β, so its runs are the same in every panel.",
        columns=3,
    )
    lines = Lines(section, style, views(results.confidence, "seeds"))
    plain = results.cartpole["q_lambda"]
    for beta, methods in sorted(results.cartpole_by_beta.items()):
        curves: dict[str, Curve] = {"q_lambda": plain} | methods
        lost = [
            f"{style.name(m)}: {c.diverged.sum()} diverged."
            for m, c in curves.items()
            if c.diverged.any()
        ]
        lines.open(f"{place}, β = {beta:g}", Axes(AXES["return"]), lost)
        for method, curve in curves.items():
            runs, bins = along_budget(curve, style.most_bins)
            choice = results.inputs(curve, "choice")[0]["facts"]
            about = [
                {"seed": seed, "artifact": key, "tip": {OWN_SCORE: score}}
                for seed, key, score in zip(
                    curve.seeds.tolist(), curve.sources, curve.scores.tolist(), strict=True
                )
            ]
            drawn = series(runs, runs, about, results.confidence, ANY if own else CARTPOLE_RETURNS)
            lines.add(curve.identity, curve.artifacts, drawn, bins, score=curve.scores.mean())
            if method in methods:
                versus = {} if curve is plain else compared(curve, plain, results.confidence)
                rows.append(
                    {"method": style.name(method), "β": None if curve is plain else beta}
                    | {
                        "α": choice["chosen"]["alpha"],
                        "at the edge": choice["at_edge"],
                        "mean": curve.scores.mean(),
                    }
                    | {f"last {LAST_EPISODES}": float(curve.values[:, -LAST_EPISODES:].mean())}
                    | {name: versus.get(name) for name in ("difference", "low", "high")}
                )
    section.subtitle = _subtitle(settings["seeds"], bins, not own)
    section.tables["Return per episode, and its difference from Q(λ)"] = frame(rows)
    return lines.draw()
