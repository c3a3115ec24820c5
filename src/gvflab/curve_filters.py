"""Which curves a table or a figure is about.

The planner trains the curves that pass an output's filter, and the output's code selects its
curves by the same filter.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

from gvflab import curve_words
from gvflab.curve_id import CurveId
from gvflab.errors import UserError

CurveFilter = Callable[[CurveId], bool]
Config = Mapping[str, Any]
Selection = Callable[[Config, Collection[CurveId]], set[CurveId]]
"""Picks from all of a study's curves, where a curve alone does not tell whether it belongs."""


def every(curve: CurveId) -> bool:
    return True


def swept(curve: CurveId) -> bool:
    return curve.swept_setting is not None


def unswept(curve: CurveId) -> bool:
    return not swept(curve)


def named(curve: CurveId) -> bool:
    return unswept(curve) and curve.named is not None


def baseline(curve: CurveId) -> bool:
    return unswept(curve) and curve.is_baseline


def named_or_baseline(curve: CurveId) -> bool:
    return named(curve) or baseline(curve)


def listed(curve: CurveId) -> bool:
    """The curves that the config's lists give, with the controls and the baselines."""
    return unswept(curve) and curve.named is None


def control(curve: CurveId) -> bool:
    return curve.control is not None


def untrained(curve: CurveId) -> bool:
    return curve.policy == "untrained"


def pretrained(curve: CurveId) -> bool:
    return unswept(curve) and curve.cumulant is not None


def in_gains(curve: CurveId) -> bool:
    """The curves that the figure of gains over a random encoder shows."""
    return unswept(curve) and not control(curve)


def rival(curve: CurveId) -> bool:
    """A pre-trained curve that differs from others of its cumulant in its policy alone."""
    return curve.is_main and pretrained(curve) and curve.own_encoder is None


def crossable(curve: CurveId) -> bool:
    """A curve that can be one cell of a grid of crossed settings."""
    return not (curve.is_baseline or control(curve))


def in_claims(curve: CurveId) -> bool:
    """A curve that the auxiliary-task paper's claims can be about, at any point of a sweep."""
    return curve.unswept.is_main and curve.own_encoder is None


def on_door_key(curve: CurveId) -> bool:
    return curve.is_main and curve.environment == "door_key"


def of_cumulant(name: str) -> CurveFilter:
    """The listed curves of this cumulant or objective, and the baselines."""
    return lambda curve: curve.is_main and curve.cumulant in (name, None)


def pairs_by_contrast(
    config: Config, curves: Collection[CurveId]
) -> dict[tuple[str, str], list[tuple[CurveId, CurveId]]]:
    """The pairs of these curves that each of `report.contrasts` names."""
    found: dict[tuple[str, str], list[tuple[CurveId, CurveId]]] = {}
    for first, second in config.get("report", {}).get("contrasts", ()):
        found[first, second] = []
        with suppress(UserError):  # Its words were checked, but their curves may be left out.
            found[first, second] = curve_words.pairs(first, second, curves)
    return found


def planned_pairs(config: Config, curves: Collection[CurveId]) -> list[tuple[CurveId, CurveId]]:
    """The pairs of these curves that any of `report.contrasts` names."""
    pairs = pairs_by_contrast(config, curves).values()
    return list(dict.fromkeys(pair for some in pairs for pair in some))


def in_planned_pairs(config: Config, curves: Collection[CurveId]) -> set[CurveId]:
    return {curve for pair in planned_pairs(config, curves) for curve in pair}


def along_sweeps(config: Config, curves: Collection[CurveId]) -> set[CurveId]:
    """The swept curves, and each one's condition without the sweep."""
    return {each for curve in filter(swept, curves) for each in (curve, curve.unswept)}


def all_of(*filters: CurveFilter | None) -> CurveFilter:
    """A filter that passes the curves which each of these passes. None passes every curve."""
    return lambda curve: all(passes(curve) for passes in filters if passes is not None)
