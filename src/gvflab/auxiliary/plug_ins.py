"""Policies and cumulants as plain functions. A user's are held to their interface."""

from collections.abc import Callable
from functools import cache
from inspect import Parameter, signature

import numpy as np

from gvflab.arrays import Array, Observation
from gvflab.auxiliary.cumulants.cumulant import Cumulant, giving_rng
from gvflab.auxiliary.policies.policy import Policy
from gvflab.environments.environment import Act, Environment
from gvflab.errors import UserError

Signals = Callable[[Observation, int, float, Observation], Array]
Probabilities = Callable[[Observation, int], Array]


def _is_built_in(plug_in: object) -> bool:
    """Whether it is one of gvflab's own, which need no checks and may be cached."""
    return type(plug_in).__module__.startswith("gvflab.")


def actions(policy: Policy) -> Act:
    """The policy's `act`. A user's is checked, since the kernels trust an action to be in range."""

    def checked(observation: Observation) -> int:
        action = policy.act(observation)
        if not (isinstance(action, (int, np.integer)) and 0 <= action < policy.actions):
            raise UserError(
                f"The policy {type(policy).__name__} returned {action!r}. An action here is an "
                f"integer from 0 to {policy.actions - 1}."
            )
        return int(action)

    return policy.act if _is_built_in(policy) else checked


def maximises(policy: Policy, backward: bool) -> bool:
    name = type(policy).__name__
    if policy.backup not in (None, "max"):
        raise UserError(f"`backup` of {name} must be None or 'max'.")
    if policy.backup and backward:
        raise UserError(f"{name} sets `backup`, but a backward GVF has no action to maximise over.")
    return bool(policy.backup)


def probabilities(policy: Policy) -> Probabilities:
    kind = type(policy)
    owner = next(each for each in kind.__mro__ if "probabilities" in vars(each))
    # Inherited probabilities are those of another policy, if this one acts otherwise.
    acts_alike = (getattr(kind, name, 0) is getattr(owner, name, 0) for name in ("act", "best"))
    if owner is Policy or not all(acts_alike):
        raise UserError(
            f"The policy {kind.__name__} is learned about off-policy, under `behaviour` or "
            "`transfer: joint`, so it must define `probabilities(observation, previous_action)`."
        )

    def checked(observation: Observation, action: int) -> Array:
        given = np.asarray(policy.probabilities(observation, action), float)
        if not (
            given.shape == (policy.actions,) and given.min() >= 0 and abs(given.sum() - 1) < 1e-4
        ):
            raise UserError(
                f"`probabilities` of {kind.__name__} returned {given}. It must give "
                f"{policy.actions} numbers, none negative, that sum to 1."
            )
        return given

    if not _is_built_in(policy):
        return checked
    tabulated = policy.environment.frames is not None
    return cache(policy.probabilities) if tabulated else policy.probabilities


def make_cumulant(
    make: Callable[..., Cumulant], environment: Environment, rng: np.random.Generator
) -> Cumulant:
    """`make` has its options bound. It may name the environment, or leave it to `**others`."""
    first = next(iter(signature(make).parameters.values()), None)
    with giving_rng(rng):
        if first is None or not _needs_a_positional_argument(first):
            return make(environment=environment)
        try:
            return make(environment)
        except TypeError as error:
            if "argument: 'environment'" not in str(error):
                raise
            raise UserError(
                f"A cumulant's `__init__` has the parameter `{first.name}`, which its `options` "
                "do not set, or else it does not pass the environment on to `super().__init__`."
            ) from error


def _needs_a_positional_argument(parameter: Parameter) -> bool:
    by_keyword = parameter.kind in (Parameter.KEYWORD_ONLY, Parameter.VAR_KEYWORD)
    return not by_keyword and parameter.default is Parameter.empty


def signals(
    cumulant: Cumulant, environment: Environment, rng: np.random.Generator
) -> tuple[Signals, int]:
    """The cumulant as a function of the environment's own observations, and its length."""
    call: Callable[..., Array] = cumulant.__call__
    takes_reward = "reward" in signature(call).parameters
    frames = environment.frames

    def unchecked(s: Observation, a: int, reward: float, s_next: Observation) -> Array:
        if frames is not None:
            s, s_next = frames[s], frames[s_next]
        return call(s, a, s_next, reward=reward) if takes_reward else call(s, a, s_next)

    def checked(s: Observation, a: int, reward: float, s_next: Observation) -> Array:
        values = np.array(unchecked(s, a, reward, s_next), np.float32)
        name = type(cumulant).__name__
        if values.shape != (count,) or not count:
            raise UserError(
                f"The cumulant {name} returned shape {values.shape}. It must return a non-empty "
                "vector, of the same length on every step."
            )
        if not np.isfinite(values).all():
            raise UserError(f"The cumulant {name} returned NaN or infinity.")
        return values

    first = environment.reset(rng)
    second, reward, *_ = environment.step(0)
    count = int(np.size(unchecked(first, 0, reward, second)))
    if not _is_built_in(cumulant):
        return checked, count
    if frames is None:
        return unchecked, count
    return cache(unchecked), count
