"""Tuning's scores against the step size, in both phases."""

from collections.abc import Mapping
from typing import Any

import altair as alt

from gvflab import curve_filters
from gvflab.analysis.curves import Curve
from gvflab.analysis.manifest_summary import candidate_score
from gvflab.analysis.results import Results
from gvflab.figures import context
from gvflab.figures.points import Points
from gvflab.figures.section import Fold, Panel, Section, frame
from gvflab.figures.style import AXES, Style

PHASES = {"pre-training": ("encoder", "choice"), "main task": ("choice",)}
"""The inputs that lead from a run to each choice."""
SHAPES = {
    "tried": "circle",
    "chosen": "circle",
    "chosen, at the edge": "diamond",
    "stopped": "triangle-up",
}


def step_sizes(results: Results) -> Section | None:
    choices = {
        (phase, curve): choice
        for phase, path in PHASES.items()
        for curve in results.curves_where(curve_filters.unswept)
        for choice in results.inputs(curve, *path)
    }
    if not choices:
        return None
    edges = [
        (phase, [c["facts"]["at_edge"] for (p, _), c in choices.items() if p == phase])
        for phase in PHASES
    ]
    section = Section(
        "Step-size sweeps",
        "Mean score on seeds that are never reported, with a step size's conditions side by "
        "side. The large mark is the choice: a diamond where it lies at the edge of the grid, so "
        "that a better one may lie beyond. A triangle marks a step size that was stopped once it "
        "could no longer win: its score is worse than shown.",
        [
            f"Choices of a {phase.replace(' ', '-')} step size at the edge: {sum(at)} of {len(at)}."
            for phase, at in edges
            if at
        ],
        height=200,
    )
    style = Style(results.config)
    curves = list(dict.fromkeys(curve for _, curve in choices))
    points = Points(section, style, (curve.identity for curve in curves))
    for title, some in context.families(curves, style).items():
        for phase in PHASES:
            if tuned := {c: choices[phase, c] for c in some if (phase, c) in choices}:
                notes = []
                if phase == "main task":  # Pre-training is scored on the judge's budget.
                    notes = context.different_budgets(results, list(tuned))
                section.panels.append(Panel(f"{title}: {phase}", *_chart(points, tuned), notes))
    rows = [
        {
            "environment": style.name(curve.identity.environment),
            "condition": style.in_full(curve.identity),
        }
        | {"phase": phase, "step size": candidate["step_size"], "score": candidate_score(candidate)}
        | {
            "GVF fit": candidate.get("gvf_fit"),
            "chosen": candidate["step_size"] == choice["facts"]["step_size"],
        }
        for (phase, curve), choice in choices.items()
        for candidate in choice["facts"]["sweep"]
    ]
    section.folded.append(Fold("Every step size", frame(rows)))
    return section


def _chart(points: Points, choices: Mapping[Curve, Mapping[str, Any]]) -> tuple[Any, str]:
    rows = []
    for curve, choice in choices.items():
        facts = choice["facts"]
        for candidate in facts["sweep"]:
            kind = "stopped" if candidate.get("stopped") else "tried"
            if candidate["step_size"] == facts["step_size"]:
                kind = "chosen, at the edge" if facts["at_edge"] else "chosen"
            tip = {
                "step size": candidate["step_size"],
                "score": candidate_score(candidate),
                "was": kind,
            }
            own = {
                "step_size": candidate["step_size"],
                "score": candidate["score"],
                "kind": kind,
                "artifact": choice["key"],
            }
            rows.append(points.row(curve.identity, curve.artifacts, tip, **own))
    base, data = points.base(rows)
    base = base.encode(
        x=alt.X("step_size:O", title="Step size")
        .scale(paddingInner=0.25)
        .axis(
            format=".3~e",
            labelAngle=0,
            labelOverlap=True,
            tickBand="extent",
            grid=True,
            gridColor="#bbb",
        ),
        xOffset=points.side_by_side(rows),
        y=alt.Y("score:Q", title=AXES[next(iter(choices)).metric]).scale(
            zero=False, nice=False, padding=10
        ),
    )
    # A bound is no score, so the line breaks there.
    finished = base.transform_calculate(score="datum.kind == 'stopped' ? null : datum.score")
    line = finished.mark_line(strokeWidth=1, invalid="break-paths-filter-domains")
    marks = base.mark_point(filled=True).encode(
        shape=alt.Shape(
            "kind:N", scale=alt.Scale(domain=list(SHAPES), range=list(SHAPES.values())), legend=None
        ),
        size=alt.value(alt.expr("indexof(datum.kind, 'chosen') == 0 ? 85 : 25")),
    )
    return alt.layer(line.encode(strokeDash=points.dash()), marks), data
