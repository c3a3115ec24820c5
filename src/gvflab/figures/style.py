"""Colours, dashes and shapes, the same in every figure."""

from collections.abc import Iterable, Mapping, Sequence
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
DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3])
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")
CHOSEN = "!length(chosen) || indexof(chosen, datum.condition) >= 0"
"""A Vega expression that tells whether the legend has a chart's row on show."""


class Style(Names):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__(config)
        policies = (Path(entry).stem for entry in config.get("policies", ()))
        own = [name for name in policies if name not in COLOURS]
        self.figure = config.get("figure", {})
        self._named = list(config.get("conditions", ()))
        self._colours = COLOURS | {name: SPARE[n % len(SPARE)] for n, name in enumerate(own)}

    def colour(self, identity: CurveId) -> str:
        if chosen := self.figure.get("colours", {}).get(identity.named or identity.policy):
            return str(chosen)
        if identity.named:
            return OF_NAMED[self._named.index(identity.named) % len(OF_NAMED)]
        return self._colours[identity.policy]

    def keys(self, identities: Iterable[CurveId], points: bool = False) -> list[Key]:
        """The legend of lines or of points. Curves that share a colour differ in dash or shape.

        Points of every cumulant share a panel, so their labels name it.
        """
        keys: dict[str, Key] = {}
        for identity in identities:
            label = self.in_full(identity) if points else self.condition(identity)
            colour = self.colour(identity)
            if label not in keys:
                earlier = sum(key.colour == colour for key in keys.values())
                varied = not (points or identity.named) and bool(
                    identity.control or identity.own_encoder
                )
                if varied:  # A variant is never drawn solid.
                    dash = DASHES[max(earlier, 1) % len(DASHES)]
                else:
                    dash = DASHES[earlier % len(DASHES)]
                shape = SHAPES[earlier % len(SHAPES)] if points else None
                keys[label] = Key(label, colour, dash, shape)
        return list(keys.values())


def by_condition(channel: Any, keys: Sequence[Key], part: str) -> Any:
    """An encoding, such as `alt.Color`, that gives each condition this part of its key."""
    scale = alt.Scale(
        domain=[key.label for key in keys], range=[getattr(key, part) for key in keys]
    )
    return channel("condition:N", scale=scale, title=None)


def shown(opacity: float = 1) -> Any:
    """What the legend leaves out is faint."""
    return alt.value(alt.expr(f"{CHOSEN} ? {opacity} : {opacity * 0.08:.3g}"))
