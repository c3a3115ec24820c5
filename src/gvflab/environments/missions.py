"""Refuses a MiniGrid task whose goal may be named only in its mission, which no network reads."""

from typing import Any

import gymnasium
from gymnasium.utils.env_checker import data_equivalence
from minigrid import envs
from minigrid.envs import babyai

from gvflab.environments.wrappers import Env, wrappers_of
from gvflab.errors import UserError

GOAL_IS_IN_THE_GRID = (
    envs.BlockedUnlockPickupEnv,  # The only box.
    envs.KeyCorridorEnv,  # The only ball.
    envs.LockedRoomEnv,  # The green square.
    envs.UnlockPickupEnv,  # The only box.
    babyai.GoToObj,  # The only object.
    babyai.GoToRedBall,  # Any red ball.
)
"""Their missions vary, but only describe what is there. A subclass may differ."""


class MissionCheck:
    def __init__(self, id: str, env: Env, drawn: bool) -> None:
        self._id = id
        self._env = env
        self._drawn = drawn
        self._first: str | None = None
        self._harmless = type(env.unwrapped) in GOAL_IS_IN_THE_GRID

    def after_reset(self) -> None:
        task: Any = self._env.unwrapped
        if self._first is None:
            self._first = task.mission
        if self._harmless or task.mission == self._first:
            return
        if self._drawn or data_equivalence(self._shown(self._first), self._shown(task.mission)):
            raise UserError(
                f'The mission of {self._id} varies, as in "{self._first}" and "{task.mission}", '
                "and the observation does not show it. Register the task with a wrapper that "
                "does, or set `ignore_mission: true` to run it without."
            )
        self._harmless = True

    def _shown(self, mission: str) -> Any:
        """What the present state would look like under that mission."""
        task: Any = self._env.unwrapped
        real, task.mission = task.mission, mission
        observation = task.gen_obs()
        task.mission = real
        for wrapper in wrappers_of(self._env):
            if isinstance(wrapper, gymnasium.ObservationWrapper):
                observation = wrapper.observation(observation)
        return observation
