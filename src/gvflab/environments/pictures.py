"""What an environment looks like, for people."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.environments.acrobot import Acrobot
from gvflab.environments.environment import Environment
from gvflab.environments.mountain_car import MountainCar

Camera = Callable[[Observation], Array]
"""From the latest observation to RGB bytes, (height, width, 3)."""


def camera(environment: Environment) -> Camera | None:
    """None if it shows a vector, and has no way to draw itself."""
    if len(environment.shape) == 3:
        return lambda seen: _as_colours(environment.array(seen))
    if isinstance(environment, MountainCar):
        return _stand_in("MountainCar-v0", lambda: (environment.position, environment.velocity))
    if isinstance(environment, Acrobot):
        return _stand_in("Acrobot-v1", lambda: environment.state)
    gym: Any = getattr(getattr(environment, "inner", None), "gym", None)
    if gym is None or "rgb_array" not in gym.metadata.get("render_modes", ()):
        return None
    gym.unwrapped.render_mode = "rgb_array"
    return lambda _: np.asarray(gym.unwrapped.render())


def _as_colours(image: Array) -> Array:
    colours = image if image.shape[-1] == 3 else image.mean(axis=-1, keepdims=True).repeat(3, -1)
    return np.asarray(255 * colours.clip(0, 1)).round().astype(np.uint8)


def _stand_in(id: str, state: Callable[[], Any]) -> Camera:
    """Gymnasium's own environment draws the state of ours."""
    stock: Any = gymnasium.make(id, render_mode="rgb_array").unwrapped

    def draw(_: Observation) -> Array:
        stock.state = np.array(state())
        return np.asarray(stock.render())

    return draw
