"""What planning and figures must know about the built-in tasks, without importing them."""

from typing import NamedTuple


class Facts(NamedTuple):
    title: str
    paper_episodes: tuple[int, int]
    """Of pre-training, and of the main task."""
    packages: tuple[str, ...] = ("gymnasium",)
    """Those that define it."""
    pixels: bool = False
    tabulated: bool = False
    """It is deterministic, shows its whole state and starts uniformly."""


_MINIGRID = ("gymnasium", "minigrid")
ENVIRONMENTS = {
    "mountain_car": Facts("Mountain Car", (500, 400)),
    "acrobot": Facts("Acrobot", (500, 200)),
    "empty": Facts("Empty", (500, 200), _MINIGRID, pixels=True, tabulated=True),
    "door_key": Facts("Door & Key", (2000, 5000), _MINIGRID, pixels=True, tabulated=True),
}
OTHER = Facts("", (0, 0), _MINIGRID, pixels=True)
"""What must be allowed for in any other environment."""
