"""What an environment looks like, for people."""

from collections.abc import Callable
from colorsys import hsv_to_rgb
from typing import Any

import gymnasium
import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.environments.acrobot import Acrobot
from gvflab.environments.checked import unchecked
from gvflab.environments.environment import Environment
from gvflab.environments.mountain_car import MountainCar

Camera = Callable[[Observation], Array]
"""From the latest observation to RGB bytes, (height, width, 3)."""


def camera(environment: Environment) -> Camera | None:
    """A way to picture the environment, or None if it shows a vector and cannot draw itself."""
    if len(environment.shape) == 3:
        return lambda seen: _as_colours(environment.array(seen))
    if isinstance(environment, MountainCar):
        return _stand_in("MountainCar-v0", lambda: (environment.position, environment.velocity))
    if isinstance(environment, Acrobot):
        return _stand_in("Acrobot-v1", lambda: environment.state)
    gym: Any = getattr(unchecked(environment), "gym", None)
    if gym is None or "rgb_array" not in gym.metadata.get("render_modes", ()):
        return None
    gym.unwrapped.render_mode = "rgb_array"
    return lambda _: np.asarray(gym.unwrapped.render())


def _as_colours(image: Array) -> Array:
    """One channel is grey, and three are RGB. Any others get a hue each, mixed where they meet."""
    image = image.clip(0, 1)
    channels = image.shape[-1]
    if channels == 3:
        colours = image
    elif channels == 1:
        colours = image.repeat(3, axis=-1)
    else:
        colours = image @ _hues(channels) / image.sum(axis=-1, keepdims=True).clip(min=1)
    return np.asarray(255 * colours).round().astype(np.uint8)


def _hues(channels: int) -> Array:
    return np.array([hsv_to_rgb(channel / channels, 0.75, 1) for channel in range(channels)])


def channel_colours(environment: Environment) -> list[str]:
    """The CSS colour in which each channel is drawn, if each has a hue. Otherwise it is empty."""
    if len(environment.shape) != 3 or environment.shape[-1] in (1, 3):
        return []
    pure = _as_colours(np.eye(environment.shape[-1]))
    return [f"#{colour.tobytes().hex()}" for colour in pure]


def _stand_in(id: str, state: Callable[[], Any]) -> Camera:
    """A camera for which Gymnasium's own environment draws the state of ours."""
    stock: Any = gymnasium.make(id, render_mode="rgb_array").unwrapped

    def draw(_: Observation) -> Array:
        stock.state = np.array(state())
        return np.asarray(stock.render())

    return draw
