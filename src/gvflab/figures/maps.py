"""Maps over a grid world's cells, or over bins of an observation's first two values."""

from itertools import product
from typing import Any

import altair as alt
import numpy as np

from gvflab.arrays import Array
from gvflab.environments.built_in import Facts
from gvflab.figures.section import Panel, Section

WALL = "#777777"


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
    return {
        "places": places,
        "walls": walls,
        "goals": [p for p in places if facts.is_goal(*p)],
        "size": size,
    }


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
    x, y = (
        channel(
            f"{name}:Q",
            title=titles[n],
            scale=alt.Scale(domain=[low[n], high[n]], nice=False, zero=False),
        ).axis(
            tickCount=3,
            grid=False,
            **{"values": sorted(set(corners[:, n].tolist())), "format": "d"}
            if facts.tabulated
            else {},
        )
        for n, (channel, name) in enumerate([(alt.X, "x"), (alt.Y, "y")])
    )

    def layer(part: str, values: str = "[]", share: float = 1) -> Any:
        sides = {
            f"{axis}{end}": f"datum.place[{n}] {sign} {half[n] * share}"
            for n, axis in enumerate("xy")
            for end, sign in (("", "-"), ("2", "+"))
        }
        each = alt.Chart(alt.NamedData(data)).transform_calculate(
            place=f"datum.{part}", value=values
        )
        return (
            each.transform_flatten(["place", "value"]).transform_calculate(**sides).encode(x=x, y=y)
        )

    whole = {"x2": "x2:Q", "y2": "y2:Q"}
    shaded = layer("places", value).transform_filter("isValid(datum.value)").mark_rect(aria=False)
    goal = {
        "size": 120 if facts.tabulated else 9,
        "stroke": "red",
        "strokeWidth": 1.5 if facts.tabulated else 0.7,
    }
    return alt.layer(
        shaded.encode(color=alt.Color("value:Q", scale=scale, legend=legend), **whole),
        layer("walls").mark_rect(color=WALL, aria=False).encode(**whole),
        layer("goals", share=0).mark_point(**goal, opacity=1, aria=False),
    )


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
