"""Which curves a table or a figure is about.

The planner trains the curves that pass an output's filter, and the output's code selects its
curves by the same filter.
"""

from collections.abc import Callable

from gvflab.curve_id import CurveId

CurveFilter = Callable[[CurveId], bool]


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


def all_of(*filters: CurveFilter | None) -> CurveFilter:
    """A filter that passes the curves which each of these passes. None passes every curve."""
    return lambda curve: all(passes(curve) for passes in filters if passes is not None)
