"""How an agent learns. `main_task_learning` may change these for phase 2 alone."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gvflab.config.defaults import DEFAULTS
from gvflab.config.values import Count, Fraction, Maybe, Model, Real, Width, Word


class AgentSettings(Model):
    epsilon: Fraction
    batch_size: Width
    replay_capacity: Annotated[Count, Field(le=10**7)]
    target_period: Maybe[Count]
    target_lag: Annotated[Real, Field(ge=3)]
    double_q: bool
    optimiser: Word[Literal["rmsprop", "adam"]]
    rmsprop_decay: Annotated[Real, Field(ge=0, lt=1)]
    rmsprop_epsilon: Annotated[Real, Field(ge=1e-12)]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.batch_size > self.replay_capacity:
            raise ValueError(
                f"batch_size = {self.batch_size} exceeds replay_capacity = "
                f"{self.replay_capacity}; raise the capacity"
            )
        if self.target_period and self.target_lag != DEFAULTS["target_lag"]:
            raise ValueError(
                f"target_lag = {self.target_lag:g} is for a soft target, but target_period = "
                f"{self.target_period} asks for hard copies; remove one of them"
            )
        for name in "rmsprop_decay", "rmsprop_epsilon":
            if self.optimiser == "adam" and getattr(self, name) != DEFAULTS[name]:
                raise ValueError(f"{name} is for RMSProp, but optimiser = adam; remove one of them")
        return self

    def changed(self, changes: dict[str, object]) -> "AgentSettings":
        """What only served a target or an optimiser that is replaced goes with it."""
        served = {
            "target_period": ["target_lag"],
            "optimiser": ["rmsprop_decay", "rmsprop_epsilon"],
        }
        own = {name: getattr(self, name) for name in AgentSettings.model_fields}
        for name in served.keys() & changes.keys():
            own |= {each: DEFAULTS[each] for each in served[name] if changes[name] != own[name]}
        return AgentSettings.model_validate(own | changes)

    @property
    def learning(self) -> dict[str, object]:
        """The fields of a `Learning` that are in use."""
        used = ["batch_size", "replay_capacity", *["double_q"] * self.double_q]
        used += ["optimiser"] if self.optimiser == "adam" else ["rmsprop_decay", "rmsprop_epsilon"]
        used += ["target_period" if self.target_period else "target_lag"]
        return {name: getattr(self, name) for name in used}
