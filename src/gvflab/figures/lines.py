"""Panels of learning curves, with their bands."""

import json
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from typing import Any, NamedTuple

import altair as alt
import numpy as np

from gvflab.analysis.statistics import half_width
from gvflab.arrays import Array
from gvflab.curve_id import CurveId
from gvflab.figures.section import Panel, Rows, Section, View
from gvflab.figures.style import Style, by_condition, shown

Range = tuple[float, float]
"""The values that a mean can take. A band is cut off there."""
ANY = (-np.inf, np.inf)
NOT_NEGATIVE = (0, np.inf)
STRETCH = 50
"""On a stretched axis, the first fiftieth is about linear, and the rest logarithmic."""
X_TITLES = {"episodes": "Episode", "steps": "Step"}


class Bins(NamedTuple):
    """Equal parts of the x axis. A line has a point for each."""

    width: float
    end: float
    at_ends: bool = False
    """Whether a point was measured at the end of its bin. Otherwise it is drawn in the middle."""


def rounded(values: Array) -> list[float | None]:
    """The values to four digits, counted from the first that varies. A diverged one is None."""
    finite = values[np.isfinite(values)]
    size = np.abs(finite).max(initial=0)
    spread = np.ptp(finite) if finite.size else 0
    constant_digits = min(int(np.log10(max(size / spread, 1))), 6) if spread else 6
    form = f".{4 + constant_digits}g"
    return [float(format(x, form)) if isfinite(x) else None for x in values.tolist()]


def mean_series(units: Array, confidence: float, possible: Range = ANY) -> dict[str, Any]:
    mean = units.mean(axis=0)
    reach = half_width(units, confidence)
    low, high = np.clip([mean - reach, mean + reach], *possible)
    return {"value": rounded(mean), "low": rounded(low), "high": rounded(high)}


def series(
    runs: Array,
    units: Array,
    about: Iterable[Mapping[str, Any]],
    confidence: float,
    possible: Range = ANY,
) -> Rows:
    """A row for each line of each view. `runs` and `units` are smoothed already.

    `about` has each run's `seed` or `encoder`, or both, and its `artifact`.
    """
    low, median, high = map(rounded, np.quantile(runs, [0.25, 0.5, 0.75], axis=0))
    return [
        {"view": "mean", **mean_series(units, confidence, possible)},
        {"view": "median", "value": median, "low": low, "high": high},
        *(
            {"view": "runs", **own, "value": rounded(values), "low": [], "high": []}
            for own, values in zip(about, runs, strict=True)
        ),
    ]


def views(confidence: float, over: str) -> dict[str, View]:
    band = f"{confidence * 100:g}% interval"
    return {
        "mean": View("mean", f"Lines are means, and bands their {band}s over {over}.", band),
        "median": View(
            "median", "Lines are medians over runs, and bands their quartiles.", "quartiles"
        ),
        "runs": View("single runs", f"A line for each run, over the {band} of their mean."),
    }


class Lines:
    """Collects one figure's lines, a panel at a time. `draw` then makes the charts."""

    def __init__(self, section: Section, style: Style, views: dict[str, View]) -> None:
        self.section = section
        self.style = style
        section.views = views
        self._identities: list[CurveId] = []
        self._axes: list[tuple[Panel, Any, str, bool]] = []

    def open(
        self,
        title: str,
        y: str | Mapping[str, str],
        notes: Iterable[str] = (),
        x: str = "Episode",
        group: str = "",
        stretched: bool = False,
    ) -> None:
        """`y` is its axis's title, or that for each view."""
        self.section.panels.append(Panel(title, None, self.section.dataset([]), list(notes), group))
        self._axes.append((self.section.panels[-1], y, x, stretched))

    def add(
        self, identity: CurveId, artifacts: Sequence[str], rows: Rows, bins: Bins, **facts: Any
    ) -> None:
        self._identities.append(identity)
        self.section.curves[identity.name] = list(artifacts)
        self.section.facts[identity.name] = facts
        common = {
            "curve": identity.name,
            "condition": self.style.condition(identity),
            "bin": bins.width,
            "end": bins.end,
        }
        if bins.at_ends:
            common["at_ends"] = True
        self.section.datasets[self.section.panels[-1].data] += [common | row for row in rows]

    def draw(self) -> Section:
        self.section.legend = self.style.keys(self._identities)
        self.section.columns = min(self.section.columns, len(self._axes))
        for panel, y, x, stretched in self._axes:
            panel.chart = self._chart(panel.data, y, x, stretched)
        return self.section

    def _chart(self, data: str, y_title: Any, x_title: str, stretched: bool) -> Any:
        rows = self.section.datasets[data]
        keys = self.section.legend
        end = max(row["end"] for row in rows)
        scale = alt.Scale(domain=[0, end], domainRaw=alt.expr("zoom"), nice=False)
        axis = alt.Axis(tickCount=5, tickMinStep=1, labelOverlap=True, labelSeparation=6)
        meta = {"x": x_title, "end": end, "narrowest": min(4 * rows[0]["bin"], end)}
        if stretched:
            scale.type = "symlog"
            scale.constant = end / STRETCH
            ticks = [
                0,
                *(
                    n * 10**p
                    for p in range(12)
                    for n in (1, 2, 5)
                    if end / STRETCH <= n * 10**p <= end
                ),
            ]
            axis.values = alt.expr(f"ticks || {ticks}")
            x_title = f"{x_title} (early ones stretched)"
        if not isinstance(y_title, str):
            y_title = alt.expr(f"{json.dumps(y_title)}[view]")
        y = alt.Y(
            "value:Q",
            scale=alt.Scale(zero=False, nice=False, padding=6),
            axis=alt.Axis(title=y_title, tickCount=5),
        )
        colour = by_condition(alt.Color, keys, "colour")

        def points(view: str) -> Any:
            return (
                alt.Chart(alt.NamedData(data))
                .transform_filter(f"datum.view == ({view})")
                .transform_calculate(index="sequence(length(datum.value))")
                .transform_flatten(["index", "value", "low", "high"])
                # A bin's width may be a fraction, and 1e-6 makes up for its rounding.
                .transform_calculate(
                    last="min(floor((datum.index + 1) * datum.bin + 1e-6), datum.end)"
                )
                .transform_calculate(
                    first="datum.at_ends ? datum.last : floor(datum.index * datum.bin + 1e-6) + 1"
                )
                .transform_calculate(x="(datum.first + datum.last) / 2")
                # The other axis then fits what is in view.
                .transform_filter(
                    "isValid(datum.value) && (!zoom || inrange(datum.x, [zoom[0] - datum.bin, "
                    "zoom[1] + datum.bin]))"
                )
                .encode(x=alt.X("x:Q", title=x_title, scale=scale, axis=axis), color=colour)
            )

        own = points("view")
        banded = points("view == 'runs' ? 'mean' : view").encode(
            y="low:Q", y2="high:Q", detail="curve:N"
        )
        layers = [
            banded.mark_area(clip=True, aria=False).encode(
                opacity=shown(0.15 if len(keys) < 8 else 0.07)
            ),
            own.mark_line(
                clip=True, aria=False, strokeWidth=alt.expr("view == 'runs' ? 0.6 : 1.7")
            ).encode(
                y=y,
                detail=["curve:N", "seed:N", "encoder:N"],
                strokeDash=by_condition(alt.StrokeDash, keys, "dash"),
                opacity=shown(),
            ),
        ]
        if any(sum(value is not None for value in row["value"]) == 1 for row in rows):
            lone = "datum.index == 0"  # One point makes no line.
            layers.append(banded.transform_filter(lone).mark_rule().encode(opacity=shown(0.4)))
            layers.append(
                own.transform_filter(lone).mark_circle(size=40).encode(y=y, opacity=shown())
            )
        return alt.layer(*layers, usermeta=meta)
