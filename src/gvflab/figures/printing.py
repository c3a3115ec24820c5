"""A page's panels as one chart, for print."""

import textwrap
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import vl_convert

from gvflab.errors import UserError
from gvflab.figures.embedded import payload

WIDTH = 960
AXIS = 52
GAP = 16
MARGIN = 5
"""The widths in points of a whole figure, a vertical axis, a gap between panels and the margin."""
NARROWEST = 0.5
"""A panel may shrink to this share of its width before its row is split."""
LETTER = 0.5
"""A letter's mean width, as a share of its size."""
OWN_COLOURS = {"scale": {"color": "independent"}}


def export(page: str, kind: str) -> bytes:
    """The page's first figure as png, svg or pdf."""
    content = payload(page)
    if not content["charts"]:
        raise UserError("The figure has no chart to export.")
    width = content["config"].get("figure", {}).get("width")
    chart = _composed(content["charts"][0], content["banner"], width or WIDTH, 0)
    if width:  # What the axes' labels take is known only once they are drawn.
        excess = vl_convert.vegalite_to_scenegraph(chart)["width"] - width
        chart = _composed(content["charts"][0], content["banner"], width, excess)
    if kind == "svg":
        return vl_convert.vegalite_to_svg(chart).encode()
    if kind == "pdf":
        return vl_convert.vegalite_to_pdf(chart)
    return vl_convert.vegalite_to_png(chart, scale=max(2, 1200 / (width or WIDTH)))


def _title(text: str, notes: Iterable[str], size: int, small: int, width: float) -> dict[str, Any]:
    def wrapped(line: str, size: float) -> list[str]:
        return textwrap.wrap(line, max(int(width / size / LETTER), 10))

    heading = wrapped(text, 1.15 * size)
    lines = wrapped(" ".join(notes), small)
    if not heading:  # Vega draws no subtitle under an empty title.
        return {"text": lines or "", "fontSize": small, "fontWeight": "normal", "color": "#444"}
    under = {"subtitle": lines, "subtitleFontSize": small, "subtitleColor": "#444"} if lines else {}
    return {"text": heading, "fontSize": size, "anchor": "start"} | under


def _composed(figure: dict[str, Any], banner: str, width: float, excess: float) -> dict[str, Any]:
    columns = min(figure["columns"], max(int(figure["columns"] * width / WIDTH / NARROWEST), 1))
    room = width - 2 * MARGIN - excess
    each = (room + GAP) / columns - GAP
    large, medium, small = (15, 12, 10) if width > 600 else (10, 9, 8)
    rows = []
    for heading, panels in groupby(figure["panels"], lambda panel: panel["group"]):
        charts = [
            panel["chart"]
            | {
                "width": each - AXIS if figure["columns"] < 8 else each,
                "height": panel["height"] or _height(figure, each),
            }
            | {"title": _title(panel["title"], panel["notes"], medium, small, each)}
            for panel in panels
        ]
        row = {"concat": charts, "columns": columns, "spacing": GAP}
        if not figure["legend"]:
            row["resolve"] = OWN_COLOURS
        if heading:
            row["title"] = _title(heading, (), medium + 1, small, room)
        rows.append(row)
    notes = [
        banner,
        *figure["subtitle"],
        *(view["explains"] for view in list(figure["views"].values())[:1]),
    ]
    if slider := figure["slider"]:
        notes.append(f"{slider['label']}: {slider['value']}.")
    longest = max((len(key["label"]) for key in figure["legend"]), default=0)
    legend = {"orient": "top", "labelFontSize": medium, "labelLimit": room - 40, "symbolOpacity": 1}
    legend |= {
        "symbolStrokeWidth": 2,
        "offset": 8,
        "columns": max(int((room - AXIS) / (longest * medium * LETTER + 40)), 1),
    }
    if not any(key["shape"] for key in figure["legend"]):
        legend |= {"symbolType": "stroke", "symbolSize": 300}
    chart = {
        "vconcat": rows,
        "spacing": GAP,
        "padding": MARGIN,
        "title": _title(figure["title"], notes, large, small, room),
        "params": figure["params"],
        "datasets": figure["datasets"],
        "config": {
            "legend": legend,
            "axis": figure["axis"] | {"labelFontSize": small, "titleFontSize": small + 1},
        },
    }
    if not figure["legend"]:
        chart["resolve"] = OWN_COLOURS
    return chart


def _height(figure: dict[str, Any], width: float) -> float:
    """A narrow panel is lower too, unless its height was asked for."""
    return float(
        figure["height"]
        if figure["fixed_height"]
        else min(figure["height"], max(0.55 * width, 105))
    )
