"""Between a trained network and an environment as Gymnasium presents it."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from gvflab.arrays import Array, Observation
from gvflab.environments import mountain_car
from gvflab.environments.checked import unchecked
from gvflab.environments.drawn import AgentView
from gvflab.environments.environment import Environment
from gvflab.environments.pictures import camera
from gvflab.environments.registered import Registered
from gvflab.environments.tabulated import Tabulated
from gvflab.errors import UserError

REMEDY = "The agent's `make_environment()` gives an environment whose observations it takes."


class Controls:
    """For an environment whose observations are already what the network sees."""

    first_action = 0

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.space: gymnasium.Space[Any] = Box(-np.inf, np.inf, environment.shape)

    def observe(self, observation: Any) -> Array:
        """What the network sees of one observation."""
        try:
            seen = self._scaled(observation)
        except (UserError, TypeError, ValueError, LookupError) as error:
            raise UserError(
                f"The agent takes one observation from {self.space}, but: {error} {REMEDY}"
            ) from error
        if not np.isfinite(seen).all():
            raise UserError("The observation holds NaN or infinity.")
        return seen

    def action(self, index: int) -> int:
        """The environment's action for the network's output of that index."""
        return self.first_action + int(index)

    def shown(self, seen: Observation) -> Any:
        """The environment's latest observation, in the form that `observe` takes."""
        return np.array(self.environment.array(seen), np.float32)

    def _scaled(self, observation: Any) -> Array:
        array = np.array(observation, np.float32)
        if array.shape != self.environment.shape:
            raise ValueError(f"this one has the shape {array.shape}.")
        return array


class _MountainCar(Controls):
    """Takes the position and velocity that MountainCar-v0 gives."""

    def __init__(self, environment: mountain_car.MountainCar) -> None:
        super().__init__(environment)
        self._car = environment
        low = np.float32([mountain_car.LEFT, -mountain_car.MAX_SPEED])  # type: ignore[arg-type]
        high = np.float32([mountain_car.RIGHT, mountain_car.MAX_SPEED])  # type: ignore[arg-type]
        self.space = Box(low, high)

    def shown(self, seen: Observation) -> Array:
        return np.array((self._car.position, self._car.velocity), np.float32)

    def _scaled(self, observation: Any) -> Array:
        return mountain_car.scaled(*super()._scaled(observation).tolist())


class _Table(Controls):
    """Takes the pixels of a built-in grid."""

    def __init__(self, environment: Tabulated) -> None:
        super().__init__(environment)
        self.space = Box(0, 255, environment.shape, np.uint8)

    def shown(self, seen: Observation) -> Array:
        return np.asarray(np.rint(255 * super().shown(seen)), np.uint8)

    def _scaled(self, observation: Any) -> Array:
        return super()._scaled(_pixels(observation)) / np.float32(255)


class _Registered(Controls):
    """Takes an id's own observations, or the pixels of a MiniGrid task's view."""

    environment: Registered

    def __init__(self, environment: Registered) -> None:
        super().__init__(environment)
        self.first_action = environment.first_action
        if environment.drawn:
            self.space = environment.viewer.space
        else:
            self.space = environment.gym.observation_space

    def shown(self, seen: Observation) -> Any:
        drawn = self.environment.drawn
        return drawn.pixels() if drawn else self.environment.latest

    def _scaled(self, observation: Any) -> Array:
        drawn = self.environment.drawn
        if isinstance(drawn, AgentView) and isinstance(observation, Mapping):
            observation = np.asarray(observation["image"])
            if observation.shape != drawn.shape:
                observation = drawn.pixels_of(observation)
        if drawn:
            observation = _pixels(observation)
        return self.environment.viewer(observation)


def _pixels(observation: Any) -> Array:
    pixels = np.asarray(observation)
    if not np.issubdtype(pixels.dtype, np.integer):
        raise ValueError("it was trained on MiniGrid's rendering, whose pixels are whole numbers.")
    return pixels


def controls_of(environment: Environment) -> Controls:
    """`environment` must be made as the run's own was, with the same scaling."""
    inner = unchecked(environment)
    if isinstance(inner, Registered):
        return _Registered(inner)
    if isinstance(inner, Tabulated):
        return _Table(inner)
    if type(inner) is mountain_car.MountainCar:
        return _MountainCar(inner)
    return Controls(environment)


class AsGymnasium(gymnasium.Env[Any, Any]):
    """A run's task, with its rewards and step limit, whose observations its `Controls` take."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    render_mode = "rgb_array"

    def __init__(self, environment: Environment, step_limit: int) -> None:
        environment.allow(step_limit)
        self._environment = environment
        self._controls = controls_of(environment)
        self._camera = camera(environment)
        self._step_limit = step_limit
        self.observation_space = self._controls.space
        self.action_space = Discrete(environment.actions, start=self._controls.first_action)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._steps = 0
        self._seen = self._environment.reset(self.np_random)
        return self._controls.shown(self._seen), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        index = int(action) - self._controls.first_action
        self._seen, reward, terminal, truncated = self._environment.step(index)
        self._steps += 1
        truncated = truncated or self._steps >= self._step_limit
        return self._controls.shown(self._seen), reward, terminal, truncated, {}

    def render(self) -> Any:
        """RGB bytes, or None if the task has no picture."""
        return self._camera(self._seen) if self._camera else None

    def close(self) -> None:
        self._environment.close()
