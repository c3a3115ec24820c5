"""What an environment's actions and observations are called, for people.

No training job imports this, so changing a name here trains nothing.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from minigrid.minigrid_env import MiniGridEnv

from gvflab.environments.acrobot import Acrobot
from gvflab.environments.checked import unchecked
from gvflab.environments.environment import Environment
from gvflab.environments.ids import MINATAR_IDS
from gvflab.environments.mountain_car import MountainCar
from gvflab.environments.registered import Registered
from gvflab.environments.tabulated import Tabulated
from gvflab.environments.wrappers import Env
from gvflab.errors import UserError


class Known(NamedTuple):
    """The names that a task is known to have. Either part may be empty."""

    actions: Sequence[str] = ()
    observation: Sequence[str] = ()
    """Of each value of a vector, or each channel of an image."""


MOUNTAIN_CAR = Known(("push left", "no push", "push right"), ("position", "velocity"))
TORQUES = ("torque −1", "no torque", "torque +1")
ACROBOT = Known(
    TORQUES,
    (
        *("first angle", "second angle", "previous first angle", "previous second angle"),
        *(f"previous action = {name}" for name in TORQUES),
    ),
)
MINIGRID_ACTIONS = ("turn left", "turn right", "forward", "pick up", "drop", "toggle", "done")
GYMNASIUM = {
    "AcrobotEnv": Known(
        TORQUES,
        (
            *("cosine of the first angle", "sine of the first angle"),
            *("cosine of the second angle", "sine of the second angle"),
            *("first angular velocity", "second angular velocity"),
        ),
    ),
    "BlackjackEnv": Known(("stick", "hit"), ("player's sum", "dealer's card", "usable ace")),
    "CartPoleEnv": Known(
        ("push left", "push right"),
        ("cart position", "cart velocity", "pole angle", "pole angular velocity"),
    ),
    "CliffWalkingEnv": Known(("up", "right", "down", "left")),
    "FrozenLakeEnv": Known(("left", "down", "right", "up")),
    "LunarLander": Known(
        ("nothing", "left engine", "main engine", "right engine"),
        (
            *("horizontal position", "vertical position"),
            *("horizontal velocity", "vertical velocity"),
            *("angle", "angular velocity", "first leg's contact", "second leg's contact"),
        ),
    ),
    "MountainCarEnv": MOUNTAIN_CAR,
    "TaxiEnv": Known(("south", "north", "east", "west", "pick up", "drop off")),
}
"""By the name of Gymnasium's class. Those of a tuple's observation are the names of its parts."""
MINATAR_ACTIONS = ("stay", "left", "up", "right", "down", "fire")
MINATAR = {
    "asterix": Known(MINATAR_ACTIONS[:5], ("player", "enemy", "trail", "gold")),
    "breakout": Known(("stay", "left", "right"), ("paddle", "ball", "trail", "brick")),
    "freeway": Known(
        ("stay", "up", "down"), ("chicken", "car", *(f"speed {n}" for n in range(1, 6)))
    ),
    "seaquest": Known(
        MINATAR_ACTIONS,
        (
            *("sub front", "sub back", "friendly bullet", "trail", "enemy bullet"),
            *("enemy fish", "enemy sub", "oxygen gauge", "diver gauge", "diver"),
        ),
    ),
    "space_invaders": Known(
        ("stay", "left", "right", "fire"),
        ("cannon", "alien", "alien left", "alien right", "friendly bullet", "enemy bullet"),
    ),
}
"""By game, with the actions of its minimal set."""


def action_names(environment: Environment) -> list[str]:
    """A name for each action: its `action_names`, or those that it is known by, or numbers."""
    inner = unchecked(environment)
    count = environment.actions
    owners = _owners(inner, "action_space", gymnasium.ActionWrapper)
    if given := given_names(owners, "action_names", count, "actions"):
        return given
    known = _known(inner, owners).actions
    if len(known) == count:
        return list(known)
    first = inner.first_action if isinstance(inner, Registered) else 0
    return [f"action {first + n}" for n in range(count)]


def observation_names(environment: Environment) -> list[str]:
    """A name for each value of a vector, or for each channel of an image."""
    inner = unchecked(environment)
    is_image = len(environment.shape) == 3
    count = environment.shape[-1]
    owners = _owners(inner, "observation_space", gymnasium.ObservationWrapper)
    what = "channels" if is_image else "values in an observation"
    if given := given_names(owners, "observation_names", count, what):
        return given
    known = _known(inner, owners).observation
    if len(known) == count:
        return list(known)
    if is_image:
        return [f"channel {n}" for n in range(count)]
    if not isinstance(inner, Registered):
        return [f"value {n}" for n in range(count)]
    space = inner.viewer.space
    if isinstance(space, spaces.Tuple) and len(known) == len(space):
        space = spaces.Dict(list(zip(known, space, strict=True)))
    return list(_flattened(space, ""))


def given_names(owners: Sequence[object], attribute: str, count: int, what: str) -> list[str]:
    """The names in this attribute of the first owner that has it, or an empty list."""
    for owner in owners:
        names = getattr(owner, attribute, None)
        if names is None:
            continue
        where = f"`{attribute}` of {type(owner).__name__}"
        if not isinstance(names, list | tuple | np.ndarray):
            raise UserError(f"{where} must be a list of names, not {names!r}.")
        texts = [str(name) for name in names]
        if len(texts) != count:
            raise UserError(f"{where} lists {len(texts)}, but there are {count} {what}.")
        if len(set(texts)) < count:
            raise UserError(f"{where} lists a name twice. The {what} each need their own.")
        return texts
    return []


def _owners(inner: Environment, space: str, changer: type) -> list[object]:
    """The environment and its Gymnasium layers, inward to the first that changes this space."""
    owners: list[object] = [inner]
    if isinstance(inner, Registered):
        layer: Env = inner.gym
        owners.append(layer)
        while isinstance(layer, gymnasium.Wrapper):
            if isinstance(layer, changer) or getattr(layer, space) != getattr(layer.env, space):
                break
            layer = layer.env
            owners.append(layer)
    return owners


def _known(inner: Environment, owners: Sequence[object]) -> Known:
    if isinstance(inner, MountainCar):
        return MOUNTAIN_CAR
    if isinstance(inner, Acrobot):
        return ACROBOT
    task = owners[-1]
    # Only the two built-in grids are plain tables.
    if type(inner) is Tabulated or isinstance(task, MiniGridEnv):
        return Known(MINIGRID_ACTIONS[: inner.actions])
    if isinstance(inner, Registered) and inner.id in MINATAR_IDS:
        known = MINATAR[str(MINATAR_IDS[inner.id]["game"])]
        has_all_actions = inner.actions == len(MINATAR_ACTIONS)
        return known._replace(actions=MINATAR_ACTIONS) if has_all_actions else known
    if type(task).__module__.startswith("gymnasium.envs."):
        return GYMNASIUM.get(type(task).__name__, Known())
    return Known()


def _flattened(space: gymnasium.Space[Any], name: str) -> Iterator[str]:
    """A name for each value that `gymnasium.spaces.flatten` gives. The whole has no `name`."""
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from _flattened(part, f"{name} {key}".strip())
    elif isinstance(space, spaces.Tuple):
        for n, part in enumerate(space):
            yield from _flattened(part, f"{name or 'part'} {n}")
    elif isinstance(space, spaces.Discrete):
        for value in range(space.start, space.start + space.n):
            yield f"{name or 'state'} = {value}"
    elif isinstance(space, spaces.MultiDiscrete):
        for n, (size, start) in enumerate(zip(space.nvec.flat, space.start.flat, strict=True)):
            yield from _flattened(spaces.Discrete(size, start=start), f"{name or 'part'} {n}")
    elif name and spaces.flatdim(space) == 1:
        yield name
    else:
        for n in range(spaces.flatdim(space)):
            yield f"{name or 'value'} {n}"
