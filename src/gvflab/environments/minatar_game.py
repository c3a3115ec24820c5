"""A game of the `minatar` package as a Gymnasium environment.

The package's own adapter imports matplotlib and seaborn, and lets a sticky action carry over from
one episode to the next. Here only the game's file is loaded, and its seed decides a whole episode.
"""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete

from gvflab.arrays import Array
from gvflab.environments.ids import MINATAR_IDS, MINATAR_LIMIT, require_minatar
from gvflab.errors import UserError

ALL_MOVES = range(6)
NO_MOVE = 0


class MinAtarGame(gymnasium.Env[Array, Any]):
    """It takes the arguments of MinAtar's own ids, and gives the same episode for the same seed."""

    def __init__(
        self,
        game: str,
        use_minimal_action_set: bool,
        sticky_action_prob: float = 0.1,
        difficulty_ramping: bool = True,
    ) -> None:
        if not 0 <= sticky_action_prob <= 1:
            raise UserError(f"`sticky_action_prob` must be from 0 to 1, not {sticky_action_prob}.")
        self._game = _rules_of(game)(ramping=difficulty_ramping)
        self._stickiness = sticky_action_prob
        self._moves = self._game.minimal_action_set() if use_minimal_action_set else ALL_MOVES
        self.action_space = Discrete(len(self._moves))
        self.observation_space = Box(0, 1, tuple(self._game.state_shape()), np.dtype(bool).type)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self._game.random.seed(seed)
        self._move = NO_MOVE
        self._game.reset()
        return self._game.state(), {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._game.random.rand() >= self._stickiness:
            self._move = self._moves[action]
        reward, terminal = self._game.act(self._move)
        return self._game.state(), reward, terminal, False, {}


def minatar_spec(id: str) -> EnvSpec:
    """It stays out of Gymnasium's registry, where a user may put MinAtar's own."""
    require_minatar(id)
    return EnvSpec(
        id,
        f"{__name__}:{MinAtarGame.__name__}",
        max_episode_steps=MINATAR_LIMIT,
        order_enforce=False,
        kwargs=dict(MINATAR_IDS[id]),
    )


@cache
def _rules_of(game: str) -> Any:
    """The class that holds a game's rules. Its file needs NumPy alone."""
    package = find_spec("minatar")
    assert package is not None
    assert package.origin is not None
    spec = PathFinder.find_spec(game, [str(Path(package.origin).with_name("environments"))])
    if spec is None or spec.loader is None:
        raise UserError(f"MinAtar has no game named {game}.")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Env
