"""Whole-run scores: against a swept value, against the step size, and over a baseline."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from gvflab.analysis.contrasts import compared
from gvflab.analysis.curves import Curve
from gvflab.analysis.lineage import trial_score
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import between_share, half_width
from gvflab.figures.learning import by_environment, main_curves, subtitle, warnings
from gvflab.figures.section import Rows, Section, frame
from gvflab.figures.style import AXES, WIDTH, Style, panel_title


class Scores:
    """Collects panels with a point for each row."""

    def __init__(self, section: Section, results: Results, curves: Sequence[Curve]) -> None:
        self.section, self.results, self.style = section, results, Style(results.config)
        self.colour, self.dash = self.style.encodings(curve.identity for curve in curves)
        self.panels: list[Any] = []
        section.subtitle = subtitle(results, curves)

    def row(self, curve: Curve, **values: Any) -> dict[str, Any]:
        identity = curve.identity
        self.section.curves[identity.name] = curve.artifacts
        condition, cumulant = self.style.condition(identity), identity.cumulant or "none"
        return {"curve": identity.name, "condition": condition, "cumulant": cumulant, **values}

    def base(self, rows: Rows, tips: Sequence[str]) -> Any:
        name = f"panel{len(self.panels)}"
        self.section.datasets[name] = rows
        tooltip: list[Any] = ["curve:N", *(alt.Tooltip(f"{tip}:Q", format=".4~g") for tip in tips)]
        return alt.Chart(alt.NamedData(name)).encode(color=self.colour, tooltip=tooltip)

    def add(self, chart: Any, title: str, curves: Sequence[Curve], height: Any = 200) -> None:
        heading = panel_title(
            title, warnings(self.results, (key for curve in curves for key in curve.artifacts))
        )
        self.panels.append(chart.properties(title=heading, width=WIDTH - 90, height=height))
        self.section.chart = alt.concat(*self.panels, columns=2, spacing=28)


def _panels_by_cumulant(curves: Sequence[Curve], style: Style) -> dict[str, list[Curve]]:
    return {
        f"{style.name(name)}, {style.name(cumulant)}": [
            curve for curve in some if curve.identity.cumulant in (cumulant, None)
        ]
        for name, some in by_environment(curves).items()
        for cumulant in dict.fromkeys(curve.identity.cumulant for curve in some)
        if cumulant
    }


def sweep(results: Results) -> Section | None:
    swept: dict[str, list[Curve]] = {}
    for identity, curve in results.curves.items():
        if identity.swept_setting:
            swept.setdefault(identity.swept_setting, []).append(curve)
    if not swept:
        return None
    section = Section("Sweep", "Each condition's mean score, at each value of the swept setting.")
    scores = Scores(section, results, [curve for some in swept.values() for curve in some])
    for setting, curves in swept.items():
        for title, some in _panels_by_cumulant(curves, scores.style).items():
            rows = []
            for curve in some:
                mean = curve.block_scores.mean()
                reach = float(half_width(curve.units(curve.scores), results.confidence))
                value = curve.identity.swept_value
                rows.append(
                    scores.row(curve, value=value, score=mean, low=mean - reach, high=mean + reach)
                )
            order = list(dict.fromkeys(row["value"] for row in rows))
            if all(type(json.loads(value)) in (int, float) for value in order):
                order.sort(key=float)
            x = alt.X(
                "value:N",
                title=setting,
                scale=alt.Scale(domain=order, paddingInner=0.7, paddingOuter=0.3),
            ).axis(labelAngle=0)
            y = alt.Y("score:Q", title=AXES[some[0].metric]).scale(zero=False)
            base = scores.base(rows, ["score", "low", "high"]).encode(x=x, xOffset="condition:N")
            layers = [
                base.mark_rule().encode(y="low:Q", y2="high:Q"),
                base.mark_line(strokeWidth=1).encode(y=y, strokeDash=scores.dash),
                base.mark_circle(size=60, opacity=1, cursor="pointer").encode(y=y),
            ]
            scores.add(alt.layer(*layers), title, some)
    return section


def step_sizes(results: Results) -> Section | None:
    roles = {"pre-training": ("encoder", "choice"), "main task": ("choice",)}
    choices = {
        (phase, curve): choice["facts"]
        for phase, path in roles.items()
        for curve in main_curves(results)
        for choice in results.inputs(curve, *path)
    }
    if not choices:
        return None
    section = Section(
        "Step-size sweeps",
        "Mean score on seeds that are never reported. The large mark is the choice: a triangle "
        "where it lies at the edge of the grid, so that a better one may lie beyond. An arrow "
        "marks a step size that was stopped once it could no longer win: its score is worse than "
        "shown.",
    )
    curves = list(dict.fromkeys(curve for _, curve in choices))
    scores = Scores(section, results, curves)
    for title, some in _panels_by_cumulant(curves, scores.style).items():
        for phase in roles:
            if tuned := {c: choices[phase, c] for c in some if (phase, c) in choices}:
                scores.add(_step_size_panel(scores, tuned), f"{title}: {phase}", list(tuned))
    section.folded["Every step size"] = frame(
        [
            curve.identity.shown
            | {"phase": phase, "step size": trial["step_size"], "score": trial_score(trial)}
            | {"GVF fit": trial.get("gvf_fit"), "chosen": trial["step_size"] == facts["step_size"]}
            for (phase, curve), facts in choices.items()
            for trial in facts["sweep"]
        ]
    )
    section.subtitle = []
    return section


def _step_size_panel(scores: Scores, choices: Mapping[Curve, Mapping[str, Any]]) -> Any:
    rows = [
        scores.row(curve, **trial, chosen=picked, at_edge=facts["at_edge"])
        for curve, facts in choices.items()
        for trial in facts["sweep"]
        for picked in [trial["step_size"] == facts["step_size"]]
    ]
    sizes = sorted({row["step_size"] for row in rows})
    ticks = alt.Axis(values=sizes, format=".3~e", labelOverlap=False)
    scale = alt.Scale(type="log", nice=False, padding=20)
    base = scores.base(rows, ["step_size", "score"]).encode(
        x=alt.X("step_size:Q", title="Step size", axis=ticks, scale=scale),
        y=alt.Y("score:Q", title=AXES[next(iter(choices)).metric]).scale(zero=False, padding=12),
    )
    shape = alt.condition("datum.at_edge", alt.value("triangle"), alt.value("circle"))
    chosen = base.transform_filter("datum.chosen").mark_point(size=110, filled=True, opacity=1)
    stopped = base.transform_filter("datum.stopped").transform_calculate(
        bound="'worse than ' + format(datum.score, '.4~g')"
    )
    tips: list[Any] = ["curve:N", "step_size:Q", alt.Tooltip("bound:N", title="score")]
    arrows = stopped.mark_point(shape="arrow", size=260, filled=True, opacity=1, yOffset=-6)
    # A bound is no score, so the line breaks there.
    finished = base.transform_calculate(score="datum.stopped ? null : datum.score")
    line = finished.mark_line(cursor="pointer", point=True, invalid="break-paths-filter-domains")
    layers = [line.encode(strokeDash=scores.dash), chosen.encode(shape=shape)]
    if any(row.get("stopped") for row in rows):
        layers.append(arrows.encode(tooltip=tips))
    return alt.layer(*layers)


def gains(results: Results) -> Section | None:
    def untrained(curve: Curve) -> Curve | None:
        return results.curves.get(curve.identity._replace(policy="untrained", cumulant=None))

    curves = [c for c in main_curves(results) if c.identity.cumulant and untrained(c)]
    if not curves:
        return None
    section = Section(
        "What pre-training adds to a random encoder",
        "Each condition's score minus that of the untrained baseline (Hodges–Lehmann, with its "
        "interval if there are enough encoders for one). "
        "The table gives the share of the scores' variance that lies between encoders "
        "rather than between the seeds on one encoder; for scratch, whose blocks share nothing, it "
        "shows how large that estimate gets by chance.",
    )
    scores = Scores(section, results, curves)
    for name, some in by_environment(curves).items():
        rows = [
            scores.row(curve, **compared(curve, baseline, results.confidence))
            | {"label": f"{curve.identity.cumulant}: {scores.style.condition(curve.identity)}"}
            for curve in some
            if (baseline := untrained(curve))
        ]
        better = "lower" if some[0].lower_is_better else "higher"
        x = alt.X("difference:Q", title=f"Difference in {some[0].metric} ({better} is better)")
        base = scores.base(rows, ["difference", "low", "high", "improvement", "p_value"])
        labelled = base.encode(y=alt.Y("label:N", title=None, sort=None))
        layers = [
            alt.Chart(base.data).mark_rule(color="#999").encode(x=alt.datum(0)),
            labelled.mark_circle(size=80, opacity=1, cursor="pointer").encode(x=x),
        ]
        if rows[0]["low"] is not None:
            layers.insert(1, labelled.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q"))
        scores.add(alt.layer(*layers), scores.style.name(name), some, alt.Step(22))
    shares = [
        curve.identity.shown | {"share": between_share(curve.scores, curve.blocks)}
        for curve in main_curves(results)
    ]
    table = frame(shares).pivot("environment", values="share")
    section.tables["Share of the variance between encoders"] = table
    return section
