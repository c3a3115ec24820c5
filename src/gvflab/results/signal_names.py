"""What each of a cumulant's signals is, for people."""

from itertools import product

from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.cumulants.difference import Difference
from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.auxiliary.cumulants.reward import Reward
from gvflab.environments.names import given_names, observation_names
from gvflab.figures.agent_page import Signal
from gvflab.figures.section import Box


def signals_of(cumulant: Cumulant, count: int) -> list[Signal]:
    """The `count` signals that the GVFs learned: as the cumulant names them, or numbered."""
    if given := given_names([cumulant], "signal_names", count, "signals"):
        return [Signal(name) for name in given]
    known = _built_in(cumulant)
    # Earlier releases cut some images into fewer cells.
    if len(known) == count:
        return known
    return [Signal(f"signal {n} of {type(cumulant).__name__}") for n in range(count)]


def _built_in(cumulant: Cumulant) -> list[Signal]:
    """The signals of a built-in cumulant, or of a subclass that computes the same."""
    kind = type(cumulant)
    if kind.__call__ is Reward.__call__:
        return [Signal("reward")]
    if kind.sense is not Cumulant.sense:
        return []
    if kind.__call__ is NextObservation.__call__:
        return _sensed(cumulant)
    if kind.__call__ is Difference.__call__:
        change = "absolute change" if cumulant.pixels else "change"
        return [Signal(f"{change} in {name}", box) for name, box in _sensed(cumulant)]
    return []


def _sensed(cumulant: Cumulant) -> list[Signal]:
    """The values that `Cumulant.sense` gives, in its order."""
    environment = cumulant.environment
    names = observation_names(environment)
    if not cumulant.pixels:
        return [Signal(name) for name in names[environment.sensed]]
    height, width, channels = environment.shape
    if channels == 3 or names == ["channel 0"]:
        names = ["brightness"]
    rows = enumerate(_cells(height, cumulant), start=1)
    columns = enumerate(_cells(width, cumulant), start=1)
    return [
        Signal(f"{name} in the cell {row} down, {column} across", Box(left, top, right, bottom))
        for (row, (top, bottom)), (column, (left, right)), name in product(rows, columns, names)
    ]


def _cells(pixels: int, cumulant: Cumulant) -> list[tuple[float, float]]:
    """Where each cell starts and ends along one side of the frame, as shares of that side."""
    end = pixels - cumulant.crop
    starts = range(cumulant.crop, end, cumulant.cell)
    return [(start / pixels, min(start + cumulant.cell, end) / pixels) for start in starts]
