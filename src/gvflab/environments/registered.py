"""Any registered Gymnasium environment, stepped directly."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from minigrid.minigrid_env import MiniGridEnv

from gvflab.arrays import Array
from gvflab.environments.drawn import Drawn
from gvflab.environments.environment import UNREGISTERED_LIMIT, Environment, Step
from gvflab.environments.ids import MINATAR_IDS
from gvflab.environments.minatar_game import minatar_spec
from gvflab.environments.minigrid_view import drawing_of, true_space
from gvflab.environments.missions import MissionCheck
from gvflab.environments.spaces import Bounds, Viewer
from gvflab.environments.wrappers import Env, sampled_spaces_of, time_limits_of
from gvflab.errors import UserError

SEEDS = 2**31
"""Older environments take only 32 bits."""
RESERVED_ARGUMENTS = {
    "max_episode_steps": "Set the task's `step_limit` instead.",
    "disable_env_checker": "Gymnasium keeps that name for itself.",
    "id": "Gymnasium keeps that name for itself.",
}


class Registered(Environment):
    """The task's step limits replace every `TimeLimit` wrapper, and MiniGrid's own limit.

    A MiniGrid task shows the pixels of its `view`, unless a subclass or a wrapper decides what it
    shows. The environment is made with `arguments`, which may have any names, and `keywords`.
    """

    def __init__(
        self,
        id: str,
        bounds: Bounds | None = None,
        layout: str | None = None,
        view: str = "grid",
        ignore_mission: bool = False,
        arguments: Mapping[str, Any] | None = None,
        **keywords: Any,
    ) -> None:
        if view not in ("grid", "agent"):
            raise UserError(f"The `view` of {id} must be grid or agent, not {view}.")
        arguments = {**keywords, **(arguments or {})}
        self.id = id
        self.gym = _make(id, arguments)
        actions = self.gym.action_space
        if not isinstance(actions, Discrete):
            raise UserError(f"{id} has the action space {actions}; only Discrete is supported.")
        self.actions = int(actions.n)
        self.first_action = int(actions.start)

        self.drawn: Drawn | None = None
        self._missions: MissionCheck | None = None
        self._minigrid: MiniGridEnv | None = None
        space = self.gym.observation_space
        if isinstance(self.gym.unwrapped, MiniGridEnv):
            self._minigrid = self.gym.unwrapped
            self.drawn = drawing_of(id, self.gym, view, arguments)
            space = Box(0, 255, self.drawn.shape, np.uint8) if self.drawn else true_space(self.gym)
            if not ignore_mission:
                self._missions = MissionCheck(id, self.gym, drawn=self.drawn is not None)
            self.own_limit = arguments.get("max_steps")
        elif view != "grid" or ignore_mission:
            setting = "ignore_mission" if ignore_mission else "view"
            raise UserError(f"`{setting}` is for MiniGrid tasks, and {id} is not one. Remove it.")
        if id in MINATAR_IDS and layout is None:  # Seaquest's frame is a cube.
            layout = "channels_last"
        self.viewer = Viewer(id, space, bounds, layout)
        self.shape = self.viewer.shape

        self._sampled_spaces = sampled_spaces_of(self.gym)
        self._longest_episode = 0
        self.registered = self._defaults()

    def allow(self, steps: int) -> None:
        self._longest_episode = steps
        for wrapper in time_limits_of(self.gym):
            wrapper._max_episode_steps = max(wrapper._max_episode_steps, steps)

    def scale_like(self, source: Environment) -> None:
        if isinstance(source, Registered):
            self.viewer.scale_like(source.viewer)
            if self.drawn:
                self.drawn.frames.clear()

    def reset(self, rng: np.random.Generator) -> Array:
        seed = int(rng.integers(SEEDS))
        for number, space in enumerate(self._sampled_spaces, start=1):
            space.seed(seed + number * SEEDS)  # No two generators may give the same numbers.
        observation, _ = self.gym.reset(seed=seed)
        if self._missions:
            self._missions.after_reset()
        if self._minigrid and self.own_limit is None:  # Some set their limit at every reset.
            self._minigrid.max_steps = max(self._minigrid.max_steps, self._longest_episode)
        return self._observe(observation)

    def step(self, action: int) -> Step:
        observation, reward, terminal, truncated, _ = self.gym.step(self.first_action + action)
        return self._observe(observation), reward, terminal, truncated  # type: ignore[return-value]

    def close(self) -> None:
        self.gym.close()

    def _observe(self, observation: Any) -> Array:
        if self.drawn:
            return self.drawn.frame(self.viewer)
        self.latest = observation
        return self.viewer(observation)

    def _defaults(self) -> dict[str, Any]:
        """The step limit that `gymnasium.make` would give it, and its reward threshold."""
        made_from = self.gym.unwrapped.spec
        assert made_from is not None
        spec = minatar_spec(self.id) if self.id in MINATAR_IDS else gymnasium.spec(made_from.id)
        limits = [wrapper._max_episode_steps for wrapper in time_limits_of(self.gym)]
        if spec.max_episode_steps:
            limits.append(spec.max_episode_steps)
        if not limits and self._minigrid and self._minigrid.max_steps:
            limits.append(self._minigrid.max_steps)
        limit = min(limits, default=UNREGISTERED_LIMIT)
        return {"step_limit": limit, "solved_at": spec.reward_threshold}


def _make(id: str, arguments: Mapping[str, Any]) -> Env:
    for name, remedy in RESERVED_ARGUMENTS.items():
        if name in arguments:
            raise UserError(f"`{name}` cannot be among the `arguments` of {id}. {remedy}")
    what = minatar_spec(id) if id in MINATAR_IDS else id
    try:
        return gymnasium.make(what, max_episode_steps=-1, disable_env_checker=True, **arguments)
    except (gymnasium.error.Error, TypeError, ImportError) as error:
        raise UserError(f"Gymnasium cannot make {id}: {error}") from error
