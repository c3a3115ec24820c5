"""What planning and figures must know about the built-in tasks, without importing them."""

from collections.abc import Callable
from math import cos, pi
from typing import Any, NamedTuple

Axis = tuple[str, float, float]
"""An axis's title, and what an observation's -1 and 1 stand for."""


class Facts(NamedTuple):
    title: str
    paper_episodes: tuple[int, int]
    """The paper's episodes of pre-training, and of the main task."""
    packages: tuple[str, ...] = ("gymnasium",)
    """The packages that define the task."""
    pixels: bool = False
    tabulated: bool = False
    """It is deterministic, shows its whole state and starts uniformly."""
    axes: tuple[Axis, Axis] = (("First value", -1, 1), ("Second value", -1, 1))
    """The axes of the task's maps."""
    is_goal: Callable[[float, float], bool] = lambda x, y: False


_MINIGRID = ("gymnasium", "minigrid")
_GRID: dict[str, Any] = {
    "pixels": True,
    "tabulated": True,
    "is_goal": lambda x, y: (x, y) == (3, 1),
}
ENVIRONMENTS = {
    "mountain_car": Facts(
        "Mountain Car",
        (500, 400),
        axes=(("Position", -1.2, 0.6), ("Velocity", -0.07, 0.07)),
        is_goal=lambda x, _: x >= 0.45,
    ),
    "acrobot": Facts(
        "Acrobot",
        (500, 200),
        axes=(("First angle", -pi, pi), ("Second angle", -pi, pi)),
        is_goal=lambda a, b: -cos(a) - cos(a + b) > 1,
    ),
    "empty": Facts("Empty", (500, 200), _MINIGRID, **_GRID),
    "door_key": Facts("Door & Key", (2000, 5000), _MINIGRID, **_GRID),
}
OTHER = Facts("", (0, 0), _MINIGRID, pixels=True)
"""What must be allowed for in any other environment."""
