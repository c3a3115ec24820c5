"""The learning settings, as people type them. `specs.learning.Learning` declares each."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from gvflab.config.defaults import DEFAULTS
from gvflab.config.values import Model, model_of, word
from gvflab.specs.learning import Learning

SERVED = {"target_period": ["target_lag"], "optimiser": ["rmsprop_decay", "rmsprop_epsilon"]}
"""The settings that serve one kind of target or of optimiser, under the one that picks the kind."""


if TYPE_CHECKING:
    _Fields = Model
else:
    _Fields = model_of(Learning)


class AgentSettings(_Fields):
    """`main_task_learning` may change any of these for phase 2 alone."""

    @property
    def learning(self) -> Learning:
        return Learning(**{name: getattr(self, name) for name in AgentSettings.model_fields})

    @model_validator(mode="after")
    def _agree(self) -> Self:
        learning = self.learning
        if learning.batch_size > learning.replay_capacity:
            raise ValueError(
                f"batch_size = {learning.batch_size} exceeds replay_capacity = "
                f"{learning.replay_capacity}; raise the capacity"
            )
        if learning.target_period and learning.target_lag != DEFAULTS["target_lag"]:
            raise ValueError(
                f"target_lag = {learning.target_lag:g} is for a soft target, but target_period = "
                f"{learning.target_period} asks for hard copies; remove one of them"
            )
        if (learning.epsilon_start is None) != (learning.epsilon_steps is None):
            raise ValueError("epsilon_start and epsilon_steps go together; give both, or neither")
        if learning.warm_up and learning.warm_up < learning.n_step:
            raise ValueError(
                f"warm_up = {learning.warm_up} is over before the first return of n_step = "
                f"{learning.n_step} is; raise it or remove it"
            )
        for name in SERVED["optimiser"]:
            if learning.optimiser == "adam" and getattr(learning, name) != DEFAULTS[name]:
                raise ValueError(f"{name} is for RMSProp, but optimiser = adam; remove one of them")
        return self

    def changed(self, changes: Mapping[str, object]) -> AgentSettings:
        """With these changes. Settings that served a replaced target or optimiser go with it."""
        own = asdict(self.learning)
        for name in SERVED.keys() & changes.keys():
            if word(changes[name]) != own[name]:
                own |= {each: DEFAULTS[each] for each in SERVED[name]}
        return AgentSettings.model_validate({**own, **changes})
