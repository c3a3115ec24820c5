"""A panel of effects with their intervals, each under its own words."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

import altair as alt

from gvflab.figures.section import Panel, Rows, Section
from gvflab.figures.style import by_condition, shown

LINE_HEIGHT = 13
MARK_HEIGHT = 10
GAP = 6
LETTER_WIDTH = 6.5
"""In pixels: a line of a label, an interval, the space between labels, and room for a letter."""
MOST_LETTERS = 66
"""A line of a label with more letters than this would not fit on a phone."""


class Effect(NamedTuple):
    label: str
    """Neighbours with the same label stand under it together."""
    key: str
    """Its entry in the section's legend."""
    curve: str
    """Its entry in the section's `curves`."""
    value: float
    low: float | None
    high: float | None
    tip: dict[str, Any]


class Axis(NamedTuple):
    title: str
    mark: float = 0
    """Where a line is drawn, which usually stands for no effect."""
    domain: tuple[float, float] | None = None


PROBABILITY = Axis("Probability of improvement", 0.5, (0, 1))


class Effects:
    """Labels stand above their intervals, so that both have the whole width of a narrow screen."""

    def __init__(self, section: Section, config: Mapping[str, Any]) -> None:
        self.section = section
        width = config.get("figure", {}).get("width") or inf
        self._letters = int(min(MOST_LETTERS, width / LETTER_WIDTH))

    def add_panel(self, title: str, effects: Sequence[Effect], axis: Axis) -> Panel:
        rows, height = self._laid_out(effects)
        data = self.section.dataset(rows)
        across = alt.Scale(nice=False, padding=8, zero=False, domain=axis.domain or alt.Undefined)
        down = alt.Scale(domain=[height, 0])
        x = alt.X("value:Q", title=axis.title, scale=across).axis(tickCount=5, grid=False)
        chart = alt.Chart(alt.NamedData(data))
        placed = chart.encode(y=alt.Y("top:Q", scale=down, axis=None))
        marks = placed.encode(
            color=by_condition(alt.Color, self.section.legend, "colour"),
            opacity=shown(),
        )
        intervals = marks.transform_filter("isValid(datum.low)").encode(
            x="low:Q",
            x2="high:Q",
            strokeDash=by_condition(alt.StrokeDash, self.section.legend, "dash"),
        )
        labels = chart.transform_aggregate(count="count()", groupby=["label", "label_top"]).encode(
            x=alt.value(4), y=alt.Y("label_top:Q", scale=down, axis=None), text="label:N"
        )
        layers = alt.layer(
            placed.mark_rule(color="#eee"),
            chart.transform_sample(1).mark_rule(color="#bbb").encode(x=alt.datum(axis.mark)),
            intervals.mark_rule(strokeWidth=2),
            marks.mark_circle(size=45).encode(x=x),
            labels.mark_text(
                align="left",
                baseline="top",
                lineBreak="\n",
                lineHeight=LINE_HEIGHT,
                limit=alt.expr("width - 4"),
            ),
        )
        lines = [line for row in rows for line in row["label"].splitlines()]
        longest = max(map(len, lines), default=0)
        panel = Panel(title, layers, data, height=height, label_length=longest)
        self.section.panels.append(panel)
        return panel

    def _laid_out(self, effects: Sequence[Effect]) -> tuple[Rows, int]:
        """A row for each effect, with its distance from the panel's top; and the panel's height."""
        rows = []
        height = GAP
        for label, some in groupby(effects, lambda effect: effect.label):
            lines = textwrap.wrap(label, self._letters)
            label_top = height
            height += LINE_HEIGHT * len(lines)
            for effect in some:
                rows.append(
                    {
                        "curve": effect.curve,
                        "condition": effect.key,
                        "label": "\n".join(lines),
                        "label_top": label_top,
                        "top": height + MARK_HEIGHT // 2,
                        "value": effect.value,
                        "low": effect.low,
                        "high": effect.high,
                        "tip": effect.tip,
                    }
                )
                height += MARK_HEIGHT
            height += GAP
        return rows, height
