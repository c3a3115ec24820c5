"""Colours, dashes and shapes, the same in every figure."""

from collections.abc import Iterable, Mapping, Sequence
from colorsys import hsv_to_rgb
from itertools import chain, count, cycle
from pathlib import Path
from typing import Any

import altair as alt

from gvflab.analysis.names import Names
from gvflab.curve_id import CurveId
from gvflab.figures.section import Key

alt.utils.schemapi.disable_debug_mode()  # It validates every part of a chart as that is made.

AXES = {"steps": "Steps per episode", "return": "Return per episode", "error": "RMS error"}
# Okabe and Ito's colours for what is built in, and then Paul Tol's.
BLUE, ORANGE, VERMILION, GREEN, PURPLE = "#0072B2", "#E69F00", "#D55E00", "#009E73", "#CC79A7"
COLOURS = {
    **{"random": BLUE, "sticky": ORANGE, "main_task": PURPLE, "greedy": GREEN},
    **{"scratch": "#000000", "untrained": "#999999"},
    **{"td_lambda": BLUE, "td_pr_derived": VERMILION, "td_pr_listed": ORANGE, "td_pf": GREEN},
    **{"q_lambda": BLUE, "expected_trace": ORANGE, "predecessor_features": GREEN, "td_0": PURPLE},
}
SPARE = (VERMILION, "#56B4E9", "#332288", "#882255", "#999933", "#44AA99")
OF_NAMED = (BLUE, ORANGE, GREEN, PURPLE, *SPARE[:5])
DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [13, 4], [6, 2, 2, 2, 2, 2])
SHAPES = (
    *("circle", "square", "triangle-up", "diamond"),
    *("cross", "triangle-down", "triangle-left", "triangle-right"),
)
GOLDEN_TURN = (3 - 5**0.5) / 2
"""Hues that lie this share of a turn apart never repeat, and spread evenly."""
CHOSEN = "!length(chosen) || indexof(chosen, datum.condition) >= 0"
"""A Vega expression that tells whether the legend has a chart's row on show."""


class Style(Names):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__(config)
        policies = (Path(entry).stem for entry in config.get("policies", ()))
        own = [name for name in policies if name not in COLOURS]
        self.figure = config.get("figure", {})
        self.most_bins: int | None = self.figure.get("smoothing")
        self._named = list(config.get("conditions", ()))
        self._colours = COLOURS | {name: SPARE[n % len(SPARE)] for n, name in enumerate(own)}

    def colour(self, identity: CurveId) -> str:
        if chosen := self.figure.get("colours", {}).get(identity.named or identity.policy):
            return str(chosen)
        if identity.named:
            return OF_NAMED[self._named.index(identity.named) % len(OF_NAMED)]
        return self._colours[identity.policy]

    def keys(
        self, identities: Iterable[CurveId], points: bool = False, in_full: bool = False
    ) -> list[Key]:
        """The legend of lines or of points, in which no two entries look alike.

        Points of every cumulant share a panel, so their labels are always `in_full`.
        """
        legend = Legend(points)
        for identity in identities:
            label = self.in_full(identity) if points or in_full else self.condition(identity)
            is_variant = bool(identity.control or identity.own_encoder) and not identity.named
            legend.add(label, self.colour(identity), may_be_solid=points or not is_variant)
        return list(legend.keys.values())


class Legend:
    """Gives each label a look of its own.

    Labels that ask for one colour differ in dash or shape, and once those run out in colour too.
    """

    def __init__(self, points: bool = False) -> None:
        self.keys: dict[str, Key] = {}
        self._points = points
        self._taken: set[tuple[str, int]] = set()

    def add(self, label: str, colour: str, may_be_solid: bool = True) -> None:
        if label in self.keys:
            return
        patterns = range(0 if may_be_solid else 1, len(SHAPES if self._points else DASHES))
        colours = chain([colour.upper()], map(_further_colour, count()))
        looks = ((each, pattern) for each in colours for pattern in patterns)
        found, pattern = next(look for look in looks if look not in self._taken)
        self._taken.add((found, pattern))
        if found != colour.upper():
            colour = found
        if self._points:
            self.keys[label] = Key(label, colour, DASHES[0], SHAPES[pattern])
        else:
            self.keys[label] = Key(label, colour, DASHES[pattern])


def _further_colour(n: int) -> str:
    channels = hsv_to_rgb(n * GOLDEN_TURN % 1, 0.9, (0.85, 0.5, 0.68)[n % 3])
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


def distinct_keys(labels: Iterable[str]) -> list[Key]:
    """The legend of lines that have no colours of their own."""
    legend = Legend()
    for label, colour in zip(labels, cycle(OF_NAMED)):
        legend.add(label, colour)
    return list(legend.keys.values())


def by_condition(channel: Any, keys: Sequence[Key], part: str) -> Any:
    """An encoding, such as `alt.Color`, that gives each condition this part of its key."""
    scale = alt.Scale(
        domain=[key.label for key in keys], range=[getattr(key, part) for key in keys]
    )
    return channel("condition:N", scale=scale, title=None)


def shown(opacity: float | str = 1) -> Any:
    """This opacity, which may be an expression. What the legend leaves out is faint."""
    return alt.value(alt.expr(f"({opacity}) * ({CHOSEN} ? 1 : 0.08)"))
