"""Panels of learning curves, with their bands, their switch, their legend and their zoom."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import altair as alt
import numpy as np

from gvflab.analysis.curves import Curve
from gvflab.analysis.smoothing import bin_centres, binned
from gvflab.analysis.statistics import half_width
from gvflab.arrays import Array
from gvflab.figures.section import Rows, Section
from gvflab.figures.style import AXES, HEIGHT, WIDTH, Style
from gvflab.identity import Identity

VIEWS = {"mean": "mean and interval", "median": "median and quartiles", "runs": "single runs"}
Range = tuple[float, float]
"""The values that a mean can take. A band is cut off there."""
ANY, NOT_NEGATIVE = (-np.inf, np.inf), (0, np.inf)


def _rounded(values: Array) -> list[float | None]:
    """To four digits, counted from the first that varies. Null where a run has diverged."""
    finite = values[np.isfinite(values)]
    size, spread = np.abs(finite).max(initial=0), np.ptp(finite) if finite.size else 0
    digits = 4 + (min(int(np.log10(max(size / spread, 1))), 6) if spread else 6)
    return [float(f"{value:.{digits}g}") if np.isfinite(value) else None for value in values]


def mean_series(units: Array, confidence: float, possible: Range = ANY) -> dict[str, Any]:
    mean, reach = units.mean(axis=0), half_width(units, confidence)
    low, high = np.clip([mean - reach, mean + reach], *possible)
    return {"value": _rounded(mean), "low": _rounded(low), "high": _rounded(high)}


def series(
    runs: Array, units: Array, seeds: Iterable[int], confidence: float, possible: Range = ANY
) -> Rows:
    """A row for each line of each view. `runs` and `units` are smoothed already."""
    low, median, high = map(_rounded, np.quantile(runs, [0.25, 0.5, 0.75], axis=0))
    singles = zip(seeds, map(_rounded, runs), strict=True)
    return [
        {"view": "mean", **mean_series(units, confidence, possible)},
        {"view": "median", "value": median, "low": low, "high": high},
        *(
            {"view": "runs", "seed": int(seed), "value": values, "low": [], "high": []}
            for seed, values in singles
        ),
    ]


class Panels:
    """Collects one figure's lines, and then lays them out."""

    def __init__(self, section: Section, style: Style, confidence: float) -> None:
        self.section, self.style, self.confidence = section, style, confidence
        self.views = dict(VIEWS)
        self._identities: list[Identity] = []
        self._panels: list[dict[str, Any]] = []
        self._row_starts = [0]

    def open(
        self, title: alt.TitleParams, y_title: str, episodes: int, from_zero: bool = True
    ) -> None:
        """A panel of values that are smoothed over these episodes."""
        self.open_at(title, y_title, "episode", bin_centres(episodes), episodes, from_zero)

    def open_at(
        self,
        title: alt.TitleParams,
        y_title: str,
        x: str,
        places: Array,
        end: float,
        from_zero: bool,
    ) -> None:
        """A panel of values at these places along the axis `x`, a key of `AXES`."""
        name = f"panel{len(self._panels)}"
        axes = {"y": y_title, "x": x, "places": places.tolist(), "end": end, "zero": from_zero}
        self._panels.append({"name": name, "title": title, **axes})
        self.section.datasets[name] = []

    def add(self, identity: Identity, artifacts: Sequence[str], rows: Rows) -> None:
        self._identities.append(identity)
        self.section.curves[identity.name] = list(artifacts)
        names = {"curve": identity.name, "condition": self.style.condition(identity)}
        self.section.datasets[self._panels[-1]["name"]] += [names | row for row in rows]

    def add_curve(self, curve: Curve, possible: Range = ANY) -> None:
        runs = binned(curve.values)
        rows = series(runs, curve.units(runs), curve.seeds, self.confidence, possible)
        self.add(curve.identity, curve.artifacts, rows)

    def new_row(self) -> None:
        self._row_starts.append(len(self._panels))

    def chart(self, columns: int | None = 2, width: int = WIDTH, height: int = HEIGHT) -> Any:
        """With no number of columns, each row ends where `new_row` was called."""
        radio = alt.binding_radio(options=list(self.views), labels=list(self.views.values()))
        radio.name = "Show "
        view = alt.param(name="view", value="mean", bind=radio)
        chosen = alt.selection_point(name="chosen", fields=["condition"], bind="legend")
        charts = [
            self._draw(panel, chosen).properties(width=width, height=height)
            for panel in self._panels
        ]
        starts = [*range(0, len(charts), columns), len(charts)] if columns else self._row_starts
        rows = [alt.hconcat(*charts[first:end], spacing=28) for first, end in pairwise(starts)]
        return alt.vconcat(*rows, spacing=24).add_params(view)

    def _draw(self, panel: dict[str, Any], chosen: Any) -> Any:
        name, (colour, dash) = panel["name"], self.style.encodings(self._identities)
        colour = colour.legend(symbolType="stroke", symbolSize=500)
        along, x_scale = panel["x"], alt.Scale(domain=[0, panel["end"]], nice=False)
        x = alt.X(f"{along}:Q", title=AXES[along], scale=x_scale).axis(tickCount=6)
        y = alt.Y("value:Q", title=panel["y"]).scale(zero=panel["zero"])

        def points_of(view: str) -> Any:
            return (
                alt.Chart(alt.NamedData(name))
                .transform_filter(f"datum.view == ({view})")
                .transform_calculate(as_=along, calculate=str(panel["places"]))
                .transform_flatten([along, "value", "low", "high"])
                .transform_filter("isValid(datum.value)")
                .encode(x=x, color=colour)
            )

        # Behind single runs, the band is that of their mean.
        points, banded = points_of("view"), points_of("view == 'runs' ? 'mean' : view")
        band = banded.mark_area(clip=True).encode(
            y="low:Q",
            y2="high:Q",
            detail="curve:N",
            opacity=alt.condition(chosen, alt.value(0.15), alt.value(0.02)),
        )
        line = points.mark_line(
            clip=True, strokeWidth=alt.expr("view == 'runs' ? 0.6 : 1.8")
        ).encode(
            y=y,
            detail=["curve:N", "seed:N"],
            strokeDash=dash,
            opacity=alt.condition(chosen, alt.value(1), alt.value(0.08)),
        )
        # Invisible dots make a thin line easy to point at.
        tips = ["condition:N", f"{along}:Q", "value:Q", "low:Q", "high:Q", "seed:N"]
        dots = (
            points.transform_filter(chosen)
            .mark_circle(clip=True, size=70, opacity=0, cursor="pointer", aria=False)
            .encode(y=y, tooltip=tips)
        )
        # Altair gives a panel's parameters to each of its layers that has one, or has a name.
        band.name = f"{name}_band"
        zoom = alt.selection_interval(name=f"{name}_zoom", bind="scales")
        if panel is self._panels[0]:
            band = band.add_params(chosen)
        return alt.layer(band.add_params(zoom), line, dots, title=panel["title"])
