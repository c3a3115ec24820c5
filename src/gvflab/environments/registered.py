"""Any registered Gymnasium environment, stepped directly."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from minigrid.minigrid_env import MiniGridEnv

from gvflab.arrays import Array
from gvflab.environments.drawn import Drawn
from gvflab.environments.environment import UNREGISTERED_LIMIT, Environment, Step
from gvflab.environments.spaces import Bounds, Viewer
from gvflab.errors import UserError


class Registered(Environment):
    """The task's step limits replace Gymnasium's `TimeLimit`, and MiniGrid's own.

    A MiniGrid task shows its whole grid, without the field-of-view highlight, unless a wrapper
    decides what it shows.
    """

    def __init__(
        self, id: str, bounds: Bounds | None = None, layout: str | None = None, **arguments: Any
    ) -> None:
        try:
            self.gym = gymnasium.make(
                id, max_episode_steps=-1, disable_env_checker=True, **arguments
            )
        except (gymnasium.error.Error, TypeError, ImportError) as error:
            raise UserError(f"Gymnasium cannot make {id}: {error}") from error
        self.id, inner = id, self.gym.unwrapped
        space, actions = self.gym.observation_space, self.gym.action_space
        if not isinstance(actions, Discrete):
            raise UserError(f"{id} has the action space {actions}; only Discrete is supported.")
        grid = inner if isinstance(inner, MiniGridEnv) else None
        self._drawn = None
        self._extended, self._steps = None if "max_steps" in arguments else grid, 0
        if grid and space is inner.observation_space:
            self._drawn = Drawn(grid, wrapped=getattr(self.gym, "env", inner) is not inner)
            space = Box(0, 255, self._drawn.shape, np.uint8)
        self.view = Viewer(id, space, bounds, layout)
        self.actions, self._first_action, self.shape = (
            int(actions.n),
            int(actions.start),
            self.view.shape,
        )
        spec = gymnasium.registry[inner.spec.id] if inner.spec else None
        limit = (spec and spec.max_episode_steps) or (grid and grid.max_steps) or UNREGISTERED_LIMIT
        self.registered = {"step_limit": limit, "solved_at": spec and spec.reward_threshold}

    def allow(self, steps: int) -> None:
        self._steps = steps

    def reset(self, rng: np.random.Generator) -> Array:
        observation, _ = self.gym.reset(seed=int(rng.integers(2**31)))  # Older code wants 32 bits.
        if self._extended:  # Some set their limit at every reset.
            self._extended.max_steps = max(self._extended.max_steps, self._steps)
        return self._observe(observation)

    def step(self, action: int) -> Step:
        observation, reward, terminal, truncated, _ = self.gym.step(self._first_action + action)
        return self._observe(observation), reward, terminal, truncated  # type: ignore[return-value]

    def close(self) -> None:
        self.gym.close()

    def _observe(self, observation: Any) -> Array:
        return self._drawn.frame(self.view) if self._drawn else self.view(observation)
