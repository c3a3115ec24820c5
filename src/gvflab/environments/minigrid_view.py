"""What a MiniGrid task shows: the pixels that we draw, or an observation of its own."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from minigrid.minigrid_env import MiniGridEnv
from minigrid.wrappers import FlatObsWrapper, OneHotPartialObsWrapper

from gvflab.arrays import Array
from gvflab.environments.drawn import TILE_PIXELS, AgentView, Drawn, WholeGrid, observe_on_demand
from gvflab.environments.wrappers import Env, is_bare, wrappers_of
from gvflab.errors import UserError

LARGEST_CODES = np.array([10, 5, 3])
"""Of a cell's object, colour and state. The agent's direction counts as a state."""


def drawing_of(id: str, env: Env, view: str, arguments: Mapping[str, Any]) -> Drawn | None:
    """How the task is drawn, or None if a subclass or a wrapper decides what it shows."""
    if _has_own_observation(env):
        if view != "grid":
            raise UserError(
                f"{id} has an observation of its own, which `view: {view}` would replace. "
                "Remove `view`."
            )
        return None

    highlight = arguments.get("highlight", view == "agent")
    remedies = {
        "agent_pov": "The task's `view` chooses between `grid` and `agent`.",
        "screen_size": "The size of a frame is set by `tile_size`.",
    }
    if view == "grid" and not highlight:
        for name in "agent_view_size", "see_through_walls":
            remedies[name] = "Set `view: agent` for the agent's partial view."
    for name, remedy in remedies.items():
        if name in arguments:
            raise UserError(f"`{name}` in the `arguments` of {id} would change no frame. {remedy}")
    tile_size = arguments.get("tile_size", TILE_PIXELS)
    if not isinstance(tile_size, int) or tile_size < 1:
        raise UserError(f"The `tile_size` of {id} must be a number of pixels, not {tile_size}.")

    if is_bare(env):
        observe_on_demand(env.unwrapped)
    if view == "agent":
        return AgentView(env.unwrapped, tile_size, highlight)
    return WholeGrid(env.unwrapped, tile_size, highlight)


def _has_own_observation(env: Env) -> bool:
    task: MiniGridEnv = env.unwrapped
    space = env.observation_space
    return (
        type(task).gen_obs is not MiniGridEnv.gen_obs
        or any(isinstance(each, gymnasium.ObservationWrapper) for each in wrappers_of(env))
        or space is not task.observation_space
        or not isinstance(space, Dict)
        or set(space.keys()) != {"image", "direction", "mission"}
        or space["image"].shape != (task.agent_view_size, task.agent_view_size, 3)
    )


def true_space(env: Env) -> gymnasium.Space[Any]:
    """The observation space, with the real bounds of MiniGrid's codes, which it gives as 255."""
    space = env.observation_space
    if not isinstance(space, Box) or (space.low != 0).any() or (space.high != 255).any():
        return space
    largest = _largest_codes(env, space.shape)
    if largest is None:
        return space
    observation, _ = env.reset(seed=0)
    if (observation > largest).any():  # Pixels have the same space, but are never so dark.
        return space
    return Box(0, largest.astype(np.float32))


def _largest_codes(env: Env, shape: tuple[int, ...]) -> Array | None:
    """The largest value at each place, if an observation of this shape could hold codes."""
    wrappers = wrappers_of(env)
    if any(isinstance(each, OneHotPartialObsWrapper) for each in wrappers):
        return np.ones(shape)
    largest = np.resize(LARGEST_CODES, shape)
    for wrapper in wrappers:
        if isinstance(wrapper, FlatObsWrapper):
            image = wrapper.env.observation_space["image"]
            largest[..., np.prod(image.shape) :] = 1  # The mission's letters are one-hot.
            return largest
        if isinstance(wrapper, gymnasium.wrappers.FlattenObservation):
            return largest
    if len(shape) >= 3 and shape[-1] == 3:
        return largest
    if len(shape) == 3 and shape[0] == 3:
        return np.broadcast_to(LARGEST_CODES[:, None, None], shape)
    return None
