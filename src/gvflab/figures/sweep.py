"""Whole-run scores against a swept value, in both studies."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import altair as alt

from gvflab import curve_filters
from gvflab.analysis.curves import Curve
from gvflab.analysis.results import Results
from gvflab.analysis.statistics import half_width
from gvflab.curve_id import CurveId
from gvflab.figures import context
from gvflab.figures.lookup import score_of
from gvflab.figures.points import Points, with_interval
from gvflab.figures.section import Panel, Rows, Section
from gvflab.figures.style import AXES, Style

UNSWEPT = "unswept"


class Score(NamedTuple):
    panel: str
    metric: str
    identity: CurveId
    artifacts: list[str]
    numbers: dict[str, Any]


class Tick(NamedTuple):
    """A place along the swept setting's axis."""

    label: str
    value: Any


def _score_of(results: Results, panel: str, curve: Curve) -> Score:
    row = score_of(results, curve.identity)
    numbers = {name: row[name] for name in ("score", "low", "high")}
    return Score(panel, curve.metric, curve.identity, curve.artifacts, numbers)


def _auxiliary_scores(results: Results, style: Style) -> Iterator[Score]:
    swept = results.curves_where(curve_filters.swept)
    for title, curves in context.families(swept, style).items():
        for curve in curves:
            yield _score_of(results, title, curve)


def _predecessor_scores(results: Results, style: Style) -> Iterator[Score]:
    if "predecessor_sweep" not in results.tables:
        return
    for problem, rows in results.by_curve("predecessor_sweep").items():
        for (method,), runs in rows.group_by("method", maintain_order=True):
            numbers = dict.fromkeys(("score", "low", "high"))
            if not runs["score"].has_nulls():
                scores = runs["score"].to_numpy()
                mean = scores.mean()
                reach = float(half_width(scores, results.confidence))
                numbers = {"score": mean, "low": mean - reach, "high": mean + reach}
            yield Score(
                style.name(problem.environment),
                runs["metric"][0],
                problem._replace(policy=method),
                runs["artifact"].unique(maintain_order=True).to_list(),
                numbers,
            )


def sweep(results: Results) -> Section | None:
    style = Style(results.config)
    scores = [*_auxiliary_scores(results, style), *_predecessor_scores(results, style)]
    if not scores:
        return None
    section = Section(
        "Sweep",
        f"The mean over a whole run, with its {results.confidence * 100:g}% interval, at each "
        "value of a swept setting, and without the sweep. A crossed sweep has its first setting "
        "across, and a panel for each value of the others.",
    )
    if curves := results.curves_where(curve_filters.swept):
        section.subtitle = context.subtitle(results, curves)
    points = Points(section, style, (score.identity for score in scores))
    panels = defaultdict(list)
    for score in scores:
        values = {name: json.loads(text) for name, text in score.identity.swept_values.items()}
        (setting, value), *others = values.items()
        title = ", ".join([score.panel, *(style.setting(*other) for other in others)])
        panels[title, setting, score.metric].append((Tick(style.value(value), value), score))
    for (title, setting, metric), swept in panels.items():
        some = [*_unswept(results, style, setting, swept), *swept]
        rows = []
        notes = context.warnings(results, (key for _, each in some for key in each.artifacts))
        shown = [
            results.curves[each.identity] for _, each in some if each.identity in results.curves
        ]
        notes += context.different_budgets(results, shown)
        for tick, (_, _, identity, artifacts, numbers) in some:
            if numbers["score"] is None:
                notes.append(f"{style.condition(identity)} diverged at {tick.label}.")
            else:
                tip = {setting: tick.label, AXES[metric]: with_interval(*numbers.values())}
                rows.append(points.row(identity, artifacts, tip, value=tick.label, **numbers))
        ticks = [tick for tick, _ in some]
        if all(type(tick.value) in (int, float) for tick in ticks):
            ticks.sort(key=lambda tick: tick.value)
        order = list(dict.fromkeys(tick.label for tick in ticks))
        section.panels.append(Panel(title, *_chart(points, rows, order, setting, metric), notes))
    return section


def _unswept(
    results: Results, style: Style, setting: str, swept: Sequence[tuple[Tick, Score]]
) -> Iterator[tuple[Tick, Score]]:
    """The scores of a panel's conditions without the sweep, unless it has their runs already."""
    first = swept[0][1]
    origins = dict.fromkeys(score.identity.unswept for _, score in swept)
    curves = [results.curves[each] for each in origins if each in results.curves]
    drawn = {key for _, score in swept for key in score.artifacts}
    if all(drawn.issuperset(curve.artifacts) for curve in curves):
        return
    value = _value_in(results.config, first.identity.environment, setting)
    tick = Tick(UNSWEPT, None)
    is_crossed = len(first.identity.swept_values) > 1
    if isinstance(value, str | int | float) and not is_crossed:
        tick = Tick(f"{style.value(value)} ({UNSWEPT})", value)
    for curve in curves:
        yield tick, _score_of(results, first.panel, curve)


def _value_in(config: Mapping[str, Any], environment: str, setting: str) -> Any:
    """What the config gives a setting in this environment, or None if it does not say."""
    value: Any = {**config, **config["tasks"][environment]}
    for key in setting.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _chart(
    points: Points, rows: Rows, order: list[str], setting: str, metric: str
) -> tuple[Any, str]:
    scale = alt.Scale(domain=order, paddingInner=0.5, paddingOuter=0.25)
    base, data = points.base(rows)
    base = base.encode(
        x=alt.X("value:N", title=setting, scale=scale).axis(labelAngle=0),
        xOffset=points.side_by_side(rows),
    )
    y = alt.Y("score:Q", title=AXES[metric]).scale(zero=False, nice=False, padding=8)
    return alt.layer(
        base.mark_rule().encode(y="low:Q", y2="high:Q"),
        base.mark_line(strokeWidth=1).encode(y=y, strokeDash=points.dash()),
        base.mark_circle(size=45).encode(y=y),
    ), data
