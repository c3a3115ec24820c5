"""How each step size did in tuning, in both phases and at each point of the sweeps."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import altair as alt

from gvflab.analysis.claims.verdicts import listed
from gvflab.analysis.curves import Curve
from gvflab.analysis.manifest_summary import candidate_score
from gvflab.analysis.results import Results
from gvflab.figures import context
from gvflab.figures.points import Points
from gvflab.figures.section import Fold, Panel, Rows, Section, frame
from gvflab.figures.style import AXES, Style
from gvflab.store.manifest import Manifest

PRETRAINING = "pre-training"
MAIN_TASK = "main task"
PHASES = {PRETRAINING: ("encoder", "choice"), MAIN_TASK: ("choice",)}
"""The inputs that lead from a run to each choice."""
SHAPES = {
    "tried": "circle",
    "chosen": "circle",
    "chosen, at the edge": "diamond",
    "stopped": "triangle-up",
    "failed": "cross",
}


class Choice(NamedTuple):
    phase: str
    curve: Curve
    manifest: Manifest

    @property
    def facts(self) -> Manifest:
        facts: Manifest = self.manifest["facts"]
        return facts

    @property
    def is_by_score(self) -> bool:
        """Whether scores on the main task decided it. Otherwise the fit of its GVFs did."""
        return "by" not in self.facts


def step_sizes(results: Results) -> Section | None:
    choices = _choices(results)
    if not choices:
        return None
    style = Style(results.config)
    section = Section(
        "Step-size sweeps",
        "How each step size did on seeds that are never reported, with its conditions side by "
        "side. The large mark is the choice: a diamond where it lies at the edge of the grid, so "
        "that a better one may lie beyond. A triangle marks a step size that was stopped once it "
        "could no longer win: its score is worse than shown.",
        [*_at_the_edge(choices, style), *_middles(choices, style)],
        height=200,
    )
    if not all(each.is_by_score for each in choices):
        section.caption += (
            " Pre-training chooses by the fit of its GVFs, and a fit below 0 counts as 0. A cross "
            "marks a step size that lost because an encoder diverged or has constant features."
        )
    points = Points(section, style, (each.curve.identity for each in choices))
    for variant, own in _by_variant(choices, style).items():
        for family, curves in context.families((each.curve for each in own), style).items():
            title = f"{family}, {variant}" if variant else family
            for phase in PHASES:
                some = [each for each in own if each.phase == phase and each.curve in curves]
                if rows := [row for each in some for row in _rows(points, each)]:
                    chart = _chart(points, rows, _y_axis(some[0]))
                    section.panels.append(Panel(f"{title}: {phase}", *chart, _notes(results, some)))
    section.folded.append(Fold("Every step size", frame(list(_table(choices, style)))))
    return section


def _choices(results: Results) -> list[Choice]:
    """Each curve's choices, but for those that a sweep left as they were."""
    found: dict[object, Choice] = {}
    for phase, path in PHASES.items():
        for identity, curve in results.curves.items():
            for manifest in results.inputs(curve, *path):
                found.setdefault(
                    (identity.unswept, manifest["key"]), Choice(phase, curve, manifest)
                )
    return list(found.values())


def _by_variant(choices: Sequence[Choice], style: Style) -> dict[str | None, list[Choice]]:
    found: dict[str | None, list[Choice]] = {None: []}
    for each in choices:
        found.setdefault(style.variant(each.curve.identity), []).append(each)
    return found


def _at_the_edge(choices: Sequence[Choice], style: Style) -> Iterator[str]:
    for phase in PHASES:
        counts = []
        for variant, own in _by_variant(choices, style).items():
            # Curves that share their encoders share one choice.
            edges = {x.manifest["key"]: x.facts["at_edge"] for x in own if x.phase == phase}
            if edges:
                count = f"{sum(edges.values())} of {len(edges)}"
                counts.append(f"{count} with {variant}" if variant else count)
        if counts:
            kind = phase.replace(" ", "-")
            yield f"Choices of a {kind} step size at the edge: {'; '.join(counts)}."


def _middles(choices: Sequence[Choice], style: Style) -> Iterator[str]:
    places: dict[str, list[str]] = {}
    for _, curve, _ in (each for each in choices if each.facts.get("by") == "middle"):
        place = style.name(curve.identity.environment)
        places.setdefault(place, []).append(f"“{style.in_full(curve.identity)}”")
    if places:
        where = "; ".join(
            f"on {place}, {listed(some, len(some))}" for place, some in places.items()
        )
        yield (
            "These took the pre-training step size nearest the middle that did not fail, because "
            f"none fits their GVFs or they have none: {where}."
        )


def _y_axis(choice: Choice) -> Any:
    if choice.is_by_score:
        title = AXES[choice.curve.metric]
        return alt.Y("score:Q", title=title).scale(zero=False, nice=False, padding=10)
    return alt.Y("score:Q", title="Fit of its GVFs (R²)").scale(domain=[0, 1], padding=10)


def _notes(results: Results, choices: Sequence[Choice]) -> list[str]:
    if choices[0].phase == PRETRAINING:
        return []
    return context.different_budgets(results, [each.curve for each in choices])


def _rows(points: Points, choice: Choice) -> Iterator[dict[str, Any]]:
    for candidate in choice.facts["sweep"]:
        if choice.is_by_score:
            score = candidate["score"]
        elif candidate["gvf_fit"] is not None or candidate["failed"]:
            score = max(candidate["gvf_fit"] or 0, 0)
        else:
            continue  # It has no GVFs.
        kind = _kind(choice, candidate)
        size = candidate["step_size"]
        yield points.row(
            choice.curve.identity,
            choice.curve.artifacts,
            {"step size": size, "result": candidate_score(candidate), "was": kind},
            step_size=size,
            score=score,
            kind=kind,
            artifact=choice.manifest["key"],
        )


def _kind(choice: Choice, candidate: Manifest) -> str:
    if candidate["step_size"] == choice.facts["step_size"]:
        return "chosen, at the edge" if choice.facts["at_edge"] else "chosen"
    if candidate.get("failed"):
        return "failed"
    return "stopped" if candidate.get("stopped") else "tried"


def _table(choices: Sequence[Choice], style: Style) -> Iterator[dict[str, Any]]:
    for choice in choices:
        for candidate in choice.facts["sweep"]:
            yield {
                "environment": style.name(choice.curve.identity.environment),
                "condition": style.in_full(choice.curve.identity),
                "phase": choice.phase,
                "step size": candidate["step_size"],
                "score": candidate_score(candidate) if choice.is_by_score else None,
                "GVF fit": candidate.get("gvf_fit"),
                "without offsets": candidate.get("gvf_fit_without_offsets"),
                "failed": candidate.get("failed"),
                "chosen": candidate["step_size"] == choice.facts["step_size"],
            }


def _chart(points: Points, rows: Rows, y: Any) -> tuple[Any, str]:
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
        y=y,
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
