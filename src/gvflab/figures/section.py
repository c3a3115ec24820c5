"""What a figure is made of, before it is set on a page or for print."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

Rows = list[dict[str, Any]]


class Key(NamedTuple):
    """An entry of a legend."""

    label: str
    colour: str
    dash: list[int]
    shape: str | None = None
    """None for a line."""


class View(NamedTuple):
    """One way to show a figure's curves."""

    label: str
    explains: str
    band: str = ""


class Box(NamedTuple):
    """A part of a picture, in shares of its width and height from the top left."""

    left: float
    top: float
    right: float
    bottom: float


class Slider(NamedTuple):
    """A control that sets the parameter of its name in each of a figure's panels."""

    name: str
    label: str
    first: int
    last: int
    value: int
    captions: list[str] | None = None
    pictures: list[str] | None = None
    """The URL of a picture for each position. The slider plays these as a film."""
    still: str | None = None
    """The URL of one picture for all positions."""
    outlines: list[Box] | None = None
    """The part of the `still` to outline at each position."""
    swatches: dict[str, str] | None = None
    """What each colour in the pictures stands for: a colour for each name."""


class Fold(NamedTuple):
    """A table that opens on a click."""

    heading: str
    table: pl.DataFrame
    text: str = ""
    tag: str = ""
    lead: str = ""
    """Text that stands under the heading, even while the table is closed."""


@dataclass
class Panel:
    title: str
    chart: Any
    """An Altair chart. It refers to its `data` by name, which spares Altair validating them."""
    data: str
    notes: list[str] = field(default_factory=list)
    group: str = ""
    """The heading of its row."""
    height: int | None = None
    label_length: int = 0
    """The most letters in a line of text that stands inside the plot."""


@dataclass
class Section:
    title: str
    caption: str = ""
    subtitle: list[str] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)
    columns: int = 2
    """How many panels stand side by side, where there is room."""
    height: int = 240
    legend: list[Key] = field(default_factory=list)
    views: dict[str, View] = field(default_factory=dict)
    slider: Slider | None = None
    datasets: dict[str, Rows] = field(default_factory=dict)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    folded: list[Fold] = field(default_factory=list)
    curves: dict[str, list[str]] = field(default_factory=dict)
    """The artifacts behind each value of the data's `curve` field."""
    facts: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What to say about each curve when it is clicked."""
    answer: list[str] = field(default_factory=list)
    """Paragraphs that answer the title, and stand before the figure. The first is the gist."""
    opens_report: bool = False
    """Whether it answers what its study was set up to ask. The first that does opens the report."""

    def dataset(self, rows: Rows) -> str:
        """Keep these rows, and give their name."""
        self.datasets[name := f"panel{len(self.datasets)}"] = rows
        return name


def frame(rows: Rows) -> pl.DataFrame:
    return pl.DataFrame(rows, infer_schema_length=None)
