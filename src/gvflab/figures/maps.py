"""Maps over a grid world's cells, or over bins of an observation's first two values."""

from collections import Counter
from itertools import product
from typing import Any

import altair as alt
import numpy as np

from gvflab.arrays import Array
from gvflab.environments.built_in import Facts
from gvflab.figures.section import Panel, Section

WALL = "#777777"
GOAL = "red"


def cells_of(facts: Facts, x: Array, y: Array) -> dict[str, Any]:
    """The centres and the size of a map's cells or bins, with its walls and its goal."""
    if facts.tabulated:
        places = np.column_stack([x, y]).tolist()
        size = [1.0, 1.0]
        walls = [
            [*p] for p in product(range(x.max() + 2), range(y.max() + 2)) if [*p] not in places
        ]
    else:
        low, high = np.transpose([ends for _, *ends in facts.axes]).astype(float)
        size = ((high - low) / (x.max() + 1)).tolist()
        places = (low + (np.column_stack([x, y]) + 0.5) * size).round(5).tolist()
        walls = []
    is_goal = np.array([facts.is_goal(*place) for place in places])
    goal = _border(np.array(places)[is_goal], np.array(size))
    return {"places": places, "walls": walls, "goal": goal, "size": size}


def _border(centres: Array, size: Array) -> list[list[float]]:
    """The sides that only one of these cells has, each as [x, y, x2, y2]."""
    if not len(centres):
        return []
    origin = centres[0] - size / 2
    sides: Counter[tuple[int, ...]] = Counter()
    for x, y in np.rint((centres - centres[0]) / size).astype(int).tolist():
        sides.update([(x, y, x + 1, y), (x, y + 1, x + 1, y + 1)])
        sides.update([(x, y, x, y + 1), (x + 1, y, x + 1, y + 1)])
    outer = np.array([side for side, count in sides.items() if count == 1])
    return list((np.tile(origin, 2) + outer * np.tile(size, 2)).round(5).tolist())


def map_of(
    data: str,
    facts: Facts,
    cells: dict[str, Any],
    value: str,
    scale: alt.Scale,
    legend: alt.Legend | None = None,
) -> Any:
    """`value` is an expression for the list of values, in the dataset's one row."""
    corners = np.array(cells["places"] + cells["walls"])
    half = np.divide(cells["size"], 2)
    low = corners.min(axis=0) - half
    high = corners.max(axis=0) + half
    titles = ("Column", "Row") if facts.tabulated else [title for title, *_ in facts.axes]

    def along(n: int) -> dict[str, Any]:
        axis = alt.Axis(tickCount=3, grid=False)
        ends = [low[n], high[n]]
        if facts.tabulated:
            axis.values = sorted(set(corners[:, n].tolist()))
            axis.format = "d"
        return {
            "title": titles[n],
            "axis": axis,
            "scale": alt.Scale(domain=ends, nice=False, zero=False),
        }

    x = alt.X("x:Q", **along(0))
    y = alt.Y("y:Q", **along(1))

    reach = half * 1.01  # Neighbours overlap a little, so that rounding leaves no gap between them.

    def boxes(part: str, values: str = "[]") -> Any:
        rows = alt.Chart(alt.NamedData(data)).transform_calculate(
            place=f"datum.{part}", value=values
        )
        return rows.transform_flatten(["place", "value"]).transform_calculate(
            x=f"datum.place[0] - {reach[0]}",
            x2=f"datum.place[0] + {reach[0]}",
            y=f"datum.place[1] - {reach[1]}",
            y2=f"datum.place[1] + {reach[1]}",
        )

    shaded = boxes("places", value).transform_filter("isValid(datum.value)")
    border = (
        alt.Chart(alt.NamedData(data))
        .transform_flatten(["goal"])
        .transform_calculate(x="datum.goal[0]", y="datum.goal[1]")
        .transform_calculate(x2="datum.goal[2]", y2="datum.goal[3]")
    )
    layers = [
        shaded.mark_rect(aria=False).encode(color=alt.Color("value:Q", scale=scale, legend=legend)),
        boxes("walls").mark_rect(color=WALL, aria=False),
        border.mark_rule(color=GOAL, strokeWidth=1.2, strokeCap="square", aria=False),
    ]
    return alt.layer(*(layer.encode(x=x, y=y, x2="x2:Q", y2="y2:Q") for layer in layers))


def key_of(section: Section, title: str, values: Array, scale: alt.Scale, form: str) -> Panel:
    """A panel that says which colour is which value."""
    data = section.dataset([{"value": value} for value in values.tolist()])
    chart = (
        alt.Chart(alt.NamedData(data))
        .mark_rect()
        .encode(
            x=alt.X("value:O", title=None).axis(
                format=form, labelAngle=0, labelOverlap=True, labelSeparation=4
            ),
            color=alt.Color("value:Q", scale=scale, legend=None),
        )
    )
    return Panel(title, chart, data, height=14)
