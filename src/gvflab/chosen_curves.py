"""The curves that the setting `figure.curves` chooses."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from gvflab.curve_filters import CurveFilter
from gvflab.curve_id import CurveId
from gvflab.curve_words import matching
from gvflab.errors import UserError


def chosen(config: Mapping[str, Any]) -> CurveFilter | None:
    """A filter for the chosen curves, or None if the config makes no choice.

    It judges each curve by itself, since a figure knows only its own curves.
    """
    entries = config.get("figure", {}).get("curves")
    if not entries:
        return None
    named = config.get("conditions", ())

    def is_chosen(curve: CurveId) -> bool:
        # As in `gvflab compare`, a named condition hides a listed policy of its name.
        return any(_chooses(entry, curve) for entry in entries if curve.named or entry not in named)

    return is_chosen


def _chooses(entry: str, curve: CurveId) -> bool:
    """A control, an own encoder or a swept value is chosen only by an entry that names it."""
    plainer = {curve._replace(control=None), curve._replace(own_encoder=None), curve.unswept}
    return _fits(entry, curve) and not any(_fits(entry, each) for each in plainer - {curve})


@cache
def _fits(entry: str, curve: CurveId) -> bool:
    try:
        return bool(matching(entry, [curve]))
    except UserError:
        return False
