"""What a Gymnasium environment's wrappers hold."""

from typing import Any

import gymnasium
from gymnasium.wrappers import OrderEnforcing, TimeLimit

Env = gymnasium.Env[Any, Any]
Wrapper = gymnasium.Wrapper[Any, Any, Any, Any]
TRANSPARENT = (OrderEnforcing, TimeLimit)
"""The wrappers that neither read nor change an observation or an action."""
NEVER_SAMPLE = ("gymnasium", "minigrid", "gvflab")
"""The packages whose environments draw nothing from a space while they are played."""


def wrappers_of(env: Env) -> list[Wrapper]:
    """The innermost comes first."""
    if not isinstance(env, gymnasium.Wrapper):
        return []
    return [*wrappers_of(env.env), env]


def is_bare(env: Env) -> bool:
    """Whether it has no wrappers but transparent ones."""
    return all(type(wrapper) in TRANSPARENT for wrapper in wrappers_of(env))


def time_limits_of(env: Env) -> list[TimeLimit[Any, Any]]:
    return [wrapper for wrapper in wrappers_of(env) if isinstance(wrapper, TimeLimit)]


def sampled_spaces_of(env: Env) -> list[gymnasium.Space[Any]]:
    """The spaces that it may draw from. Each has a generator that `reset` does not seed."""
    if is_bare(env) and type(env.unwrapped).__module__.partition(".")[0] in NEVER_SAMPLE:
        return []
    found = {}
    for layer in env.unwrapped, *wrappers_of(env):
        for value in layer.action_space, layer.observation_space, *vars(layer).values():
            if isinstance(value, gymnasium.Space):
                found[id(value)] = value
    return list(found.values())
