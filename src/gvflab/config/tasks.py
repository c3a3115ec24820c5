"""The settings of one environment."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import PlainSerializer, WrapValidator, model_validator

from gvflab.config.defaults import merge_defaults
from gvflab.config.names import GYMNASIUM_ID, EnvironmentEntry, registered
from gvflab.config.values import (
    Anything,
    Count,
    Distinct,
    Filled,
    Fraction,
    Items,
    Maybe,
    Model,
    Positive,
    Real,
    Seeds,
    Table,
    Text,
    Whole,
    Width,
    Word,
    with_normalised_keys,
)
from gvflab.environments.built_in import ENVIRONMENTS
from gvflab.environments.environment import REGISTERED, UNREGISTERED_LIMIT

T = TypeVar("T")
OrRegistered = Annotated[
    T,
    WrapValidator(lambda v, check: v if v == REGISTERED else check(v)),
    PlainSerializer(lambda v: v),
]
Limit = OrRegistered[Count]


class Judge(Model):
    """The main-task agent that picks each condition's pre-training step size.

    It has settings of its own, so that a change to the main task's agent retrains no encoder.
    """

    episodes: Count
    seeds: Seeds
    seeds_per_encoder: Seeds
    step_size: Positive
    head: Filled[Width]
    feature_norm: Positive


class PretrainSource(Model):
    """Where phase 1 happens: in another environment, under other arguments, or both."""

    environment: Maybe[EnvironmentEntry]
    arguments: Table[Anything]

    @model_validator(mode="before")
    @classmethod
    def _either(cls, given: Any) -> Any:
        given = (
            with_normalised_keys(given) if isinstance(given, Mapping) else {"environment": given}
        )
        return {"environment": None, "arguments": {}} | given


class TaskSettings(Model):
    """`docs/configuration.md` describes each setting."""

    episodes: Count
    step_limit: Limit
    discount: Fraction
    metric: Word[Literal["steps", "return"]]
    step_size_scale: Positive
    tuning_episodes: Maybe[Count]
    solved_at: OrRegistered[Maybe[Real]]
    learned_at: Maybe[Real]
    stream: Maybe[Text]

    pretrain_on: Maybe[PretrainSource]
    pretrain_episodes: Count
    pretrain_steps: Maybe[Count]
    pretrain_step_limit: Limit
    pretrain_step_size: Maybe[Positive]
    pretrain_step_size_scale: Positive
    judge: Judge
    gvf_discounts: Distinct[Fraction]
    crop: Whole
    cell: Count

    convolutions: Items[tuple[Width, Width, Width]]
    dense: Filled[Width]
    feature_norm: Positive
    probe_step_limit: Limit

    arguments: Table[Anything]
    layout: Maybe[Word[Literal["vector", "channels_first", "channels_last"]]]
    bounds: Maybe[Filled[tuple[Real, Real]]]

    @model_validator(mode="after")
    def _bounds_are_ranges(self) -> Self:
        for low, high in self.bounds or ():
            if low >= high:
                raise ValueError(f"bounds has [{low:g}, {high:g}]; write each pair as [low, high]")
        return self


class TaskDefaults(Model):
    any: Table[Any]
    minigrid: Table[Any]

    def of(self, name: str) -> Any:
        """What lies beneath an environment's own settings."""
        common, minigrid = with_normalised_keys(self.any), with_normalised_keys(self.minigrid)
        if name in ENVIRONMENTS:
            return merge_defaults(common, minigrid) if ENVIRONMENTS[name].pixels else common
        if not GYMNASIUM_ID.fullmatch(name):
            return common
        limits = ("step_limit", "pretrain_step_limit", "probe_step_limit")
        if ":" in name:
            return common | dict.fromkeys((*limits, "solved_at"), REGISTERED)
        spec = registered(name)
        if str(spec.entry_point).startswith("minigrid"):
            return merge_defaults(common, minigrid)
        own = dict.fromkeys(limits, spec.max_episode_steps or UNREGISTERED_LIMIT)
        return common | own | {"solved_at": spec.reward_threshold}
