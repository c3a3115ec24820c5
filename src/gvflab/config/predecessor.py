"""The settings of the predecessor-features study."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from msgspec.structs import replace
from pydantic import AfterValidator, Field, model_validator

from gvflab.config.defaults import merge_defaults
from gvflab.config.names import EnvironmentEntry, resolve
from gvflab.config.values import (
    Count,
    Distinct,
    Fraction,
    Grid,
    Items,
    Maybe,
    Model,
    Positive,
    Real,
    Seeds,
    Text,
    Width,
    as_list,
    distinct,
    normalise_name,
    typed,
    with_normalised_keys,
)
from gvflab.entries import name_of
from gvflab.specs.predecessor import Point


class PlinkoSweep(Model):
    alpha: Distinct[Positive]
    beta: Distinct[Positive]
    lambda_: Distinct[Fraction] = Field(alias="lambda")
    gamma: Distinct[Fraction]


class Plinko(Model):
    seeds: Seeds
    episodes: Count
    trials: Annotated[Count, Field(le=500)]
    alpha: Positive
    beta: Positive
    lambda_: Fraction = Field(alias="lambda")
    gamma: Fraction
    sweep: PlinkoSweep

    @property
    def default_point(self) -> Point:
        return Point(alpha=self.alpha, beta=self.beta, lambda_=self.lambda_, gamma=self.gamma)

    @property
    def points(self) -> list[Point]:
        """The default point, then each other value of one parameter at a time."""
        default = self.default_point
        others = [
            replace(default, **{name: value})
            for name, values in self.sweep
            for value in sorted(values)
        ]
        return [default, *(point for point in others if point != default)]


class Chain(Plinko):
    """A finite Markov reward process of the user's, from a file or from its arrays."""

    file: Maybe[Annotated[Text, AfterValidator(lambda entry: resolve("encoders", entry))]]
    transitions: Maybe[list[list[Real]]]
    rewards: Maybe[list[Real] | list[list[Real]]]
    start: Maybe[list[Real]]
    features: Maybe[list[list[Real]]]
    step_limit: Maybe[Count]

    @model_validator(mode="after")
    def _defined_once(self) -> Self:
        arrays = [self.transitions, self.rewards, self.start]
        if any(arrays) if self.file else not all(arrays):
            raise ValueError("give either a `file`, or `transitions`, `rewards` and `start`")
        return self

    @classmethod
    def over_plinko(cls, given: Any, plinko: Plinko) -> dict[str, Any]:
        """A list of files, or a mapping from names to files or to settings."""
        if not isinstance(given, Mapping):
            entries = [] if typed(given) is None else as_list(given)
            given = dict(
                zip(distinct([name_of(str(each)) for each in entries]), entries, strict=True)
            )
        defaults = dict.fromkeys(cls.model_fields.keys() - Plinko.model_fields.keys())
        defaults |= plinko.model_dump(by_alias=True)
        if wrong := [name for name in given if not normalise_name(name).replace("_", "").isalnum()]:
            raise ValueError(f"{wrong[0]!r} cannot name a figure; use letters, digits, - and _")
        return {
            str(name): merge_defaults(
                defaults, with_normalised_keys(own) if isinstance(own, Mapping) else {"file": own}
            )
            for name, own in given.items()
        }


class CartPole(Model):
    environment: Maybe[EnvironmentEntry]
    reward_scale: Positive
    seeds: Seeds
    tuning_seeds: Seeds
    episodes: Count
    alphas: Grid
    beta: Positive
    other_betas: Annotated[Items[Positive], AfterValidator(distinct)]
    lambda_: Fraction = Field(alias="lambda")
    gamma: Fraction
    epsilon: Fraction
    width: Width


class Combination(Model):
    """TD(λ) against TD-PF on Door & Key's frozen features."""

    episodes: Annotated[Count, Field(le=20_000)]
    alphas: Grid
    beta: Positive
    lambda_: Fraction = Field(alias="lambda")
    epsilon: Annotated[Fraction, Field(gt=0)]
