"""How a run is evaluated: by play without learning, at even points of its budget."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval


@dataclass(frozen=True)
class Evaluation:
    """Each field is a setting of a task's `evaluation`, with the values that it may take."""

    points: Annotated[int, Interval(ge=1, le=10**4)] = 20
    episodes: Annotated[int, Interval(ge=1, le=10**4)] = 10
    """The episodes that are played at each point."""
    epsilon: Annotated[float, Interval(ge=0, le=1)] = 0.0
