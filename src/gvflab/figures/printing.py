"""A page's panels as one chart, for print."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from math import ceil
from typing import Any

import vl_convert

from gvflab.errors import UserError
from gvflab.figures.address_space import require_address_space
from gvflab.figures.embedded import payload

Spec = dict[str, Any]

# Lengths are in points.
WIDTH = 960
NARROW = 600
"""Up to this width, a figure has small text and little space between its parts."""
AXIS = 52
MARGIN = 5
NARROWEST = 0.5
"""A panel may shrink to this share of its width before its row is split."""
LEAST_BOARD = 90
LEAST_WITH_AXES = 105
LEAST_WITH_NOTES = 150
"""A row is also split before a panel gets narrower than these."""
BOARDS = 8
"""A figure of this many columns has boards, which have no axes."""
LEAST_PLOT_SHARE = 0.55
"""The share of a narrow figure's height that its plots grow to."""
TALLEST = 1.4
"""The greatest height that a plot grows to, as a multiple of its width."""
LETTER = 0.5
"""A letter's mean width, as a share of its size."""
LABEL_SIZE = 11
"""Vega's size for text inside a plot."""
OWN_COLOURS = {"scale": {"color": "independent"}}


def export(page: str, kind: str) -> bytes:
    """The page's first figure as png, svg or pdf."""
    content = payload(page)
    if not content["charts"]:
        raise UserError("The figure has no chart to export.")
    require_address_space()
    look = content["config"].get("figure", {})
    width = look.get("width")
    sheet = Sheet(content["charts"][0], content["banner"], width or WIDTH, look.get("notes", True))
    if width:
        sheet = sheet.fitted()
    if kind == "svg":
        return vl_convert.vegalite_to_svg(sheet.chart()).encode()
    if kind == "pdf":
        return vl_convert.vegalite_to_pdf(sheet.chart())
    return vl_convert.vegalite_to_png(sheet.chart(), scale=max(2, 1200 / sheet.width))


@dataclass(frozen=True)
class Sheet:
    """A figure's layout at one width."""

    figure: Spec
    banner: str
    width: float
    has_notes: bool
    excess: float = 0
    """The width that the axes' labels take beyond what is allowed for them."""
    grown_height: float = 0

    def fitted(self) -> Sheet:
        """The same at exactly its width, with plots that have most of a narrow figure's height.

        What the text takes is known only once it is drawn.
        """
        drawn = vl_convert.vegalite_to_scenegraph(self.chart())
        sheet = replace(self, excess=drawn["width"] - self.width)
        rows = self._rows_of_plots()
        if self.width > NARROW or self.figure["fixed_height"] or not rows:
            return sheet
        text = drawn["height"] - rows * self._height
        wanted = text * LEAST_PLOT_SHARE / (1 - LEAST_PLOT_SHARE) / rows
        return replace(sheet, grown_height=min(wanted, TALLEST * sheet._plot_width))

    def chart(self) -> Spec:
        figure = self.figure
        large, _, small = self._sizes
        chart = {
            "vconcat": [self._group(heading, panels) for heading, panels in self._groups],
            "spacing": self._gap,
            "padding": MARGIN,
            **self._title(figure["title"], self._notes(), large, self._room),
            "params": figure["params"],
            "datasets": figure["datasets"],
            "config": {
                "legend": self._legend(),
                "axis": figure["axis"] | {"labelFontSize": small, "titleFontSize": small + 1},
            },
        }
        if not figure["legend"]:
            chart["resolve"] = OWN_COLOURS
        return chart

    @property
    def _sizes(self) -> tuple[int, int, int]:
        """Of the figure's title, of a panel's title, and of notes and labels."""
        return (15, 12, 10) if self.width > NARROW else (10, 9, 8)

    @property
    def _gap(self) -> int:
        return 16 if self.width > NARROW else 8

    @property
    def _room(self) -> float:
        return self.width - 2 * MARGIN - self.excess

    @property
    def _has_axes(self) -> bool:
        return bool(self.figure["columns"] < BOARDS)

    @property
    def _columns(self) -> int:
        wanted: int = self.figure["columns"]
        least = LEAST_WITH_AXES if self._has_axes else LEAST_BOARD
        if self.has_notes and any(panel["notes"] for panel in self.figure["panels"]):
            least = LEAST_WITH_NOTES
        letters = max((panel["label_length"] for panel in self.figure["panels"]), default=0)
        for_labels = letters * LABEL_SIZE * LETTER + AXIS + self._gap
        narrowest = max(NARROWEST * WIDTH / wanted, least, for_labels)
        return min(wanted, max(int(self.width / narrowest), 1))

    @property
    def _panel_width(self) -> float:
        return (self._room + self._gap) / self._columns - self._gap

    @property
    def _plot_width(self) -> float:
        return self._panel_width - AXIS if self._has_axes else self._panel_width

    @property
    def _height(self) -> float:
        """A narrow plot is lower too, unless its height was asked for."""
        height: float = self.figure["height"]
        if self.figure["fixed_height"]:
            return height
        in_proportion = max(0.55 * self._panel_width, min(105, self._plot_width))
        return max(min(height, in_proportion), self.grown_height)

    @property
    def _groups(self) -> list[tuple[str, list[Spec]]]:
        groups = groupby(self.figure["panels"], lambda panel: panel["group"])
        return [(heading, list(panels)) for heading, panels in groups]

    def _rows_of_plots(self) -> int:
        """The rows of those panels that have no height of their own."""
        counts = (sum(not panel["height"] for panel in panels) for _, panels in self._groups)
        return sum(ceil(count / self._columns) for count in counts)

    def _group(self, heading: str, panels: list[Spec]) -> Spec:
        _, medium, _ = self._sizes
        charts = [
            panel["chart"]
            | {"width": self._plot_width, "height": panel["height"] or self._height}
            | self._title(panel["title"], panel["notes"], medium, self._panel_width)
            for panel in panels
        ]
        group = {"concat": charts, "columns": self._columns, "spacing": self._gap}
        if not self.figure["legend"]:
            group["resolve"] = OWN_COLOURS
        return group | self._title(heading, (), medium + 1, self._room)

    def _notes(self) -> list[str]:
        figure = self.figure
        notes = [self.banner, *figure["subtitle"]]
        if figure["views"]:  # A print shows the first view.
            notes.append(next(iter(figure["views"].values()))["explains"])
        if slider := figure["slider"]:
            notes.append(f"{slider['label']}: {slider['value']}.")
        return notes

    def _title(self, text: str, notes: Iterable[str], size: int, width: float) -> Spec:
        """A chart's `title` property, or nothing if there is no text."""

        def wrapped(line: str, size: float) -> list[str]:
            return textwrap.wrap(line, max(int(width / size / LETTER), 10))

        small = self._sizes[-1]
        heading = wrapped(text, 1.15 * size)
        lines = wrapped(" ".join(notes).strip(), small) if self.has_notes else []
        if heading:
            title = {"text": heading, "fontSize": size}
            if lines:
                title |= {"subtitle": lines, "subtitleFontSize": small, "subtitleColor": "#444"}
        elif lines:  # Vega draws no subtitle under an empty title.
            title = {"text": lines, "fontSize": small, "fontWeight": "normal", "color": "#444"}
        else:
            return {}
        return {"title": title | {"anchor": "start"}}

    def _legend(self) -> Spec:
        keys = self.figure["legend"]
        _, medium, small = self._sizes
        size = medium if self.width > NARROW else small
        longest = max((len(key["label"]) for key in keys), default=0)
        entry = longest * size * LETTER + (40 if self.width > NARROW else 24)
        legend = {
            "orient": "top",
            "offset": self._gap / 2,
            "columns": max(int((self._room - AXIS * 0.75) / entry), 1),
            "labelFontSize": size,
            "labelLimit": self._room - AXIS - 24,
            "symbolOpacity": 1,
        }
        if self.width <= NARROW:
            legend |= {"clipHeight": size + 1, "rowPadding": 1, "columnPadding": 4}
        if any(key["shape"] for key in keys):
            legend |= {"symbolSize": 0.7 * size**2, "symbolStrokeWidth": 0}
        else:
            legend |= {"symbolType": "stroke", "symbolSize": 300, "symbolStrokeWidth": 2}
        return legend
