"""Panels of learning curves, with their bands."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, isfinite
from typing import Any, NamedTuple

import altair as alt
import numpy as np

from gvflab.analysis.statistics import half_width
from gvflab.arrays import Array
from gvflab.curve_id import CurveId
from gvflab.figures.section import Panel, Rows, Section, View
from gvflab.figures.style import DASHES, Style, by_condition, shown

Range = tuple[float, float]
"""The values that a mean can take. A band is cut off there."""
ANY = (-np.inf, np.inf)
NOT_NEGATIVE = (0, np.inf)
STRETCH = 50
"""On a stretched axis, the first fiftieth is about linear, and the rest logarithmic."""
MANY = 8
"""With this many conditions on show, their bands are fainter."""
X_TITLES = {"episodes": "Episode", "steps": "Step"}


class Bins(NamedTuple):
    """Equal parts of the x axis. A line has a point for each."""

    width: float
    end: float
    at_ends: bool = False
    """Whether a point was measured at the end of its bin. Otherwise it is drawn in the middle."""


def merged(runs: Array, bins: Bins, most: int | None) -> tuple[Array, Bins]:
    """The runs in at most this many bins, each the mean over some neighbours among `bins`."""
    count = runs.shape[-1]
    if most is None or count <= most:
        return runs, bins
    each = ceil(count / most)
    starts = np.arange(0, count, each)
    widths = np.diff(np.minimum(np.arange(count + 1) * bins.width, bins.end))
    sums = np.add.reduceat(runs * widths, starts, axis=-1, dtype=np.float64)
    return sums / np.add.reduceat(widths, starts), Bins(each * bins.width, bins.end)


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

    `about` has each run's `seed` or `encoder`, or both, and its `artifact`. Its `tip` has the
    run's own numbers, which are shown on a hover and on a click.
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


@dataclass(frozen=True)
class Axes:
    y: str | Mapping[str, str]
    """The vertical axis's title, or that for each view."""
    x: str = "Episode"
    stretched: bool = False
    """Whether the start of the run takes more of the width."""
    logarithmic: bool = False
    """Whether the vertical axis is. A band is then cut off at a tenth of its line."""


class Lines:
    """Collects one figure's lines, a panel at a time. `draw` then makes the charts."""

    def __init__(
        self, section: Section, style: Style, views: dict[str, View], in_full: bool = False
    ) -> None:
        """Labels that are `in_full` tell apart curves of several cumulants or swept values."""
        self.section = section
        self.style = style
        section.views = views
        self._in_full = in_full
        self._identities: list[CurveId] = []
        self._axes: list[tuple[Panel, Axes]] = []

    def label(self, identity: CurveId) -> str:
        return self.style.in_full(identity) if self._in_full else self.style.condition(identity)

    def open(self, title: str, axes: Axes, notes: Iterable[str] = (), group: str = "") -> None:
        panel = Panel(title, None, self.section.dataset([]), list(notes), group)
        self.section.panels.append(panel)
        self._axes.append((panel, axes))

    def add(
        self, identity: CurveId, artifacts: Sequence[str], rows: Rows, bins: Bins, **facts: Any
    ) -> None:
        self._identities.append(identity)
        self.section.curves[identity.name] = list(artifacts)
        self.section.facts[identity.name] = facts
        common = {
            "curve": identity.name,
            "condition": self.label(identity),
            "bin": bins.width,
            "end": bins.end,
        }
        if bins.at_ends:
            common["at_ends"] = True
        self.section.datasets[self.section.panels[-1].data] += [common | row for row in rows]

    def draw(self, overlapping: bool = False) -> Section:
        """Lines that are `overlapping` get a dash each, so that the later show the earlier."""
        keys = self.style.keys(self._identities, in_full=self._in_full)
        if overlapping:
            keys = [key._replace(dash=dash) for key, dash in zip(keys, DASHES, strict=False)]
        self.section.legend = keys
        self.section.columns = min(self.section.columns, len(self._axes))
        for panel, axes in self._axes:
            panel.chart = self._chart(panel.data, axes)
        return self.section

    def _chart(self, data: str, axes: Axes) -> Any:
        rows = self.section.datasets[data]
        keys = self.section.legend
        end = max(row["end"] for row in rows)
        y = _y(axes)

        def points(view: str) -> Any:
            colour = by_condition(alt.Color, keys, "colour")
            return _points(data, view, axes).encode(x=_x(axes, end), color=colour)

        own = points("view")
        banded = points("view == 'runs' ? 'mean' : view")
        if axes.logarithmic:
            banded = banded.transform_calculate(low="max(datum.low, datum.value / 10)")
        banded = banded.encode(y="low:Q", y2="high:Q", detail="curve:N")
        band_opacity = f"(length(chosen) || {len(keys)}) < {MANY} ? 0.15 : 0.07"
        line_width = alt.expr("view == 'runs' ? 0.6 : 1.7")
        layers = [
            banded.mark_area(clip=True, aria=False).encode(opacity=shown(band_opacity)),
            own.mark_line(clip=True, aria=False, strokeWidth=line_width).encode(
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
        # The page zooms together the panels that agree in `x` and `end`.
        meta = {"x": axes.x, "end": end, "narrowest": min(4 * rows[0]["bin"], end)}
        return alt.layer(*layers, usermeta=meta)


def _points(data: str, view: str, axes: Axes) -> Any:
    """A row for each point of the lines of a view, which is given as an expression."""
    drawable = "isValid(datum.value)"
    if axes.logarithmic:
        drawable += " && datum.value > 0"
    # Leaving out what the zoom hides makes the other axis fit what is in view.
    in_view = "!zoom || inrange(datum.x, [zoom[0] - datum.bin, zoom[1] + datum.bin])"
    return (
        alt.Chart(alt.NamedData(data))
        .transform_filter(f"datum.view == ({view})")
        .transform_calculate(index="sequence(length(datum.value))")
        .transform_flatten(["index", "value", "low", "high"])
        # A bin's width may be a fraction, and 1e-6 makes up for its rounding.
        .transform_calculate(last="min(floor((datum.index + 1) * datum.bin + 1e-6), datum.end)")
        .transform_calculate(
            first="datum.at_ends ? datum.last : floor(datum.index * datum.bin + 1e-6) + 1"
        )
        .transform_calculate(x="(datum.first + datum.last) / 2")
        .transform_filter(f"{drawable} && ({in_view})")
    )


def _x(axes: Axes, end: float) -> Any:
    scale = alt.Scale(domain=[0, end], domainRaw=alt.expr("zoom"), nice=False)
    axis = alt.Axis(tickCount=5, tickMinStep=1, labelOverlap=True, labelSeparation=6)
    title = axes.x
    if axes.stretched:
        scale.type = "symlog"
        scale.constant = end / STRETCH
        round_numbers = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
        ticks = [0, *(tick for tick in round_numbers if end / STRETCH <= tick <= end)]
        axis.values = alt.expr(f"ticks || {ticks}")
        title += " (early ones stretched)"
    return alt.X("x:Q", title=title, scale=scale, axis=axis)


def _y(axes: Axes) -> Any:
    title = axes.y if isinstance(axes.y, str) else alt.expr(f"{json.dumps(axes.y)}[view]")
    scale = alt.Scale(zero=False, nice=False, padding=6)
    if axes.logarithmic:
        scale = alt.Scale(type="log", nice=False, padding=6)
    # With room for most labels, the plot stays where it is while a zoom changes them.
    return alt.Y("value:Q", scale=scale, axis=alt.Axis(title=title, tickCount=5, minExtent=32))
