"""The auxiliary study's learning curves: Figures 2 and 3, named conditions, and the controls."""

from collections.abc import Iterable, Iterator, Mapping
from math import ceil
from pathlib import Path

import numpy as np

from gvflab import curve_filters
from gvflab.analysis import health
from gvflab.analysis.budget import Budget, Unit
from gvflab.analysis.claims.verdicts import listed
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.analysis.smoothing import by_steps
from gvflab.arrays import Array
from gvflab.catalogue import PAPER_FIGURES
from gvflab.chosen_curves import chosen
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.lines import STRETCH, X_TITLES, Axes, Bins, Lines, merged, series, views
from gvflab.figures.lookup import contrast_of, score_of
from gvflab.figures.section import Fold, Rows, Section, frame
from gvflab.figures.style import AXES, Style

LONG_RUN = 2000
"""A run of this many episodes is mostly decided early, so its axis is stretched there."""
STEP_BINS = 100
OWN_SCORE = "this run's score"
BASELINES = "The scratch baseline learns end to end, and untrained freezes a random encoder."


def by_environment(curves: Iterable[Curve]) -> dict[str, list[Curve]]:
    groups: dict[str, list[Curve]] = {}
    for curve in curves:
        groups.setdefault(curve.identity.environment, []).append(curve)
    return groups


def narrowed(results: Results, curves: Iterable[Curve]) -> list[Curve]:
    """The curves that `figure.curves` chooses among a figure's own, or all if it chooses none."""
    every = list(curves)
    is_chosen = chosen(results.config)
    return [curve for curve in every if is_chosen and is_chosen(curve.identity)] or every


def about_runs(curve: Curve) -> Rows:
    """Each run's seed, encoder and artifact, with its own score for the page to show."""
    runs = zip(context.runs_of(curve), curve.scores.tolist(), strict=True)
    return [run | {"tip": {OWN_SCORE: score}} for run, score in runs]


def _draw(
    section: Section, results: Results, panels: dict[str, list[Curve]], in_full: bool = False
) -> Section:
    """Add a panel for each title's curves, and a table of their scores."""
    style = Style(results.config)
    shown = narrowed(results, (curve for curves in panels.values() for curve in curves))
    lines = Lines(section, style, views(results.confidence, context.units(shown)), in_full)
    by_step = style.figure.get("x_axis") == "steps"
    steps = results.steps_by_value() if by_step else {}
    for title, candidates in panels.items():
        every = [curve for curve in candidates if curve in shown]
        by_unit: dict[Unit, list[Curve]] = {}
        for curve in every:
            by_unit.setdefault("steps" if by_step else curve.budget.unit, []).append(curve)
        for unit, curves in by_unit.items():
            points = {c: _smoothed(c, steps.get(c.identity), style.most_bins) for c in curves}
            notes = [
                *_what_points_are(lines, points, unit),
                *context.different_budgets(results, every),
                *context.notes(results, curves),
            ]
            stretched = unit == "episodes" and any(_is_long(c.budget, points[c][1]) for c in curves)
            lines.open(
                title if len(by_unit) == 1 else f"{title}, on a budget of {unit}",
                Axes(AXES[curves[0].metric], X_TITLES[unit], stretched),
                notes,
            )
            for curve in curves:
                _add_line(lines, results, curve, *points[curve])
    section.subtitle = context.subtitle(results, shown)
    checks = list(health.checks(results))
    if not all(check.passed for check in checks):
        section.subtitle.append(
            f"{health.summary(results, checks, style.name)} The report says why."
        )
    section.folded.append(_scores(results, dict.fromkeys(shown)))
    return lines.draw()


def _is_long(budget: Budget, bins: Bins) -> bool:
    """Wide bins leave nothing at the start to stretch."""
    is_fine = bins.width < budget.length / STRETCH
    return budget.is_by_episode and budget.length >= LONG_RUN and is_fine


def _what_points_are(
    lines: Lines, points: Mapping[Curve, tuple[Array, Bins]], unit: Unit
) -> Iterator[str]:
    """A sentence for each way in which a panel's curves were made, on an axis in this unit."""
    labels: dict[str, list[str]] = {}
    for curve, (_, bins) in points.items():
        text = _points_of(curve.budget, bins, unit)
        labels.setdefault(text, []).append(lines.label(curve.identity))
    for text, some in labels.items():
        if text:
            yield f"{text}." if len(labels) == 1 else f"{text} ({listed(some, 3)})."


def _points_of(budget: Budget, bins: Bins, unit: Unit) -> str:
    if budget.unit != unit:
        if budget.evaluations:
            return "An evaluation stands for the steps before it, as far as the shortest run goes"
        return "A curve ends with its shortest run"
    if budget.evaluations:
        count = round(bins.width / budget.spacing)
        what = f"Means of {count} evaluations" if count > 1 else "Evaluations"
        return f"{what}, in which the agent plays without learning"
    if unit == "steps":
        return f"Means of the episodes that ended in each {bins.width:,.10g} steps"
    return f"Means of {bins.width:,} episodes" if bins.width > 1 else ""


def _add_line(lines: Lines, results: Results, curve: Curve, runs: Array, bins: Bins) -> None:
    about = about_runs(curve)
    rows = series(runs, curve.units(runs), about, results.confidence, results.possible(curve))
    score = score_of(results, curve.identity)["score"]
    lines.add(curve.identity, curve.artifacts, rows, bins, score=score, budget=str(curve.budget))


def _smoothed(curve: Curve, steps: Array | None, most: int | None) -> tuple[Array, Bins]:
    """Each run's points along its budget or, given the steps of each value, along the steps."""
    if steps is None:
        return along_budget(curve, most)
    end = int(steps.sum(axis=1).min())
    width = ceil(end / (most or STEP_BINS))
    edges = np.append(np.arange(0, end, width), end)
    return by_steps(curve.values, steps, edges), Bins(width, end)


def along_budget(curve: Curve, most: int | None) -> tuple[Array, Bins]:
    """Each run's points: in at most this many bins, or else as its budget has them."""
    budget = curve.budget
    if most and budget.is_by_episode:
        return merged(curve.values, Bins(1, budget.length), most)
    bins = Bins(budget.spacing, budget.length, at_ends=bool(budget.evaluations))
    return merged(budget.smoothed(curve.values), bins, most)


def _scores(results: Results, curves: Iterable[Curve]) -> Fold:
    rows = []
    for curve in curves:
        row = score_of(results, curve.identity)
        rows.append(
            {
                "environment": row["environment_label"],
                "condition": row["label"],
                "budget": row["budget"],
                "score": row["score"],
                "low": row["low"],
                "high": row["high"],
                "last tenth": row["last_tenth"],
                "runs": row["runs"],
                "did not learn": row["failures"],
            }
        )
    return Fold("Scores", frame(rows), "A score is the mean of a curve, with its interval.")


def _by_title(results: Results, curves: Iterable[Curve]) -> dict[str, list[Curve]]:
    return {Style(results.config).name(name): some for name, some in by_environment(curves).items()}


def of_cumulant(results: Results, name: str) -> Section | None:
    curves = results.curves_where(curve_filters.of_cumulant(name))
    if not any(curve.identity.cumulant for curve in curves):
        return None
    config = results.config
    objectives = [Path(entry).stem for entry in config.get("objectives", ())]
    kind = "objective" if name in objectives else "cumulant"
    how, encoder = {
        "frozen": ("Pre-training", "on the frozen encoder that each policy pre-trained"),
        "fine_tune": ("Pre-training", "while fine-tuning the encoder that each policy pre-trained"),
        "joint": ("Joint training", "together with each policy's auxiliary task"),
    }[config.get("transfer", "frozen")]
    title = f"{how} with the {Style(config).name(name)} {kind}"
    if name in PAPER_FIGURES and context.are_the_papers(results, curves):
        title = f"Figure {PAPER_FIGURES[name]}. {title}"
    section = Section(title, f"The main task, learned {encoder}. {BASELINES}")
    return _draw(section, results, _by_title(results, curves))


def conditions(results: Results) -> Section | None:
    """The named conditions and the baselines, or else whichever curves the config chooses."""
    if is_chosen := chosen(results.config):
        curves = results.curves_where(is_chosen)
        section = Section("Chosen conditions", "The main task, under each condition.")
    elif curves := results.curves_where(curve_filters.named):
        curves += results.curves_where(curve_filters.baseline)
        section = Section("Named conditions", "The main task, under each condition.")
    if not curves:
        return None
    if any(curve.identity.is_baseline for curve in curves):
        section.caption += f" {BASELINES}"
    _draw(section, results, _by_title(results, curves), in_full=True)
    style = Style(results.config)
    named = {curve.identity.named for curve in curves}
    rows = [
        {"condition": style.name(name)} | {key: style.value(value) for key, value in own.items()}
        for name, own in results.config.get("conditions", {}).items()
        if name in named
    ]
    if rows:
        section.folded.append(Fold("What each condition sets", frame(rows)))
    return section


def controls(results: Results) -> Section | None:
    rival = {"equal_steps": "random", "action_values": "greedy"}
    style = Style(results.config)
    rows = []
    groups: dict[str, dict[CurveId, Curve]] = {}
    for identity in filter(curve_filters.control, results.curves):
        plain = identity._replace(control=None)
        others = [plain, plain._replace(policy=rival[str(identity.control)])]
        title = f"{style.name(identity.environment)}, {style.name(str(identity.cumulant))}"
        for other in filter(results.curves.__contains__, others):
            x, y = results.curves[identity], results.curves[other]
            groups.setdefault(title, {}).update({other: y, identity: x})
            numbers = contrast_of(results, identity, other)
            rows.append(
                {
                    "environment": style.name(identity.environment),
                    "cumulant": style.name(str(identity.cumulant)),
                    "control": style.condition(identity),
                    "against": style.condition(other),
                    "steps": _pretraining_steps(results, x),
                    "its steps": _pretraining_steps(results, y),
                }
                | {name: numbers[name] for name in ("difference", "low", "high", "p_value")}
            )
    if not rows:
        return None
    section = Section(
        "Controls: less data, or other heads?",
        "equal_steps gives the main-task policy as many pre-training steps as the random policy "
        "took. action_values gives the random policy the greedy policy's kind of heads. The table "
        "has each side's mean pre-training steps, and the control's score minus the other's; its "
        "p-values are not corrected for multiplicity.",
        tables={"Each control against its two neighbours": frame(rows)},
    )
    return _draw(section, results, {title: list(some.values()) for title, some in groups.items()})


def _pretraining_steps(results: Results, curve: Curve) -> int:
    steps = [encoder["facts"]["steps"] for encoder in results.inputs(curve, "encoder")]
    return round(sum(steps) / len(steps))
