"""The settings of the predecessor-features study."""

from typing import Annotated

from pydantic import Field

from gvflab.config.values import Count, Distinct, Fraction, Grid, Model, Positive, Seeds, Width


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
    def default_point(self) -> dict[str, float]:
        return self.model_dump(by_alias=True, include={"alpha", "beta", "lambda_", "gamma"})

    @property
    def points(self) -> list[dict[str, float]]:
        """The defaults, then each other value of one parameter at a time."""
        default = self.default_point
        sweep = self.sweep.model_dump(by_alias=True)
        others = [default | {name: value} for name in sweep for value in sorted(sweep[name])]
        return [default, *(point for point in others if point != default)]


class CartPole(Model):
    seeds: Seeds
    tuning_seeds: Seeds
    episodes: Count
    alphas: Grid
    beta: Positive
    lambda_: Fraction = Field(alias="lambda")
    gamma: Fraction
    epsilon: Fraction
    width: Width

    @property
    def agent(self) -> dict[str, float]:
        return self.model_dump(
            by_alias=True, exclude={"seeds", "tuning_seeds", "episodes", "alphas"}
        )


class Combination(Model):
    """TD(λ) against TD-PF on Door & Key's frozen features."""

    episodes: Annotated[Count, Field(le=20_000)]
    alphas: Grid
    beta: Positive
    lambda_: Fraction = Field(alias="lambda")
    epsilon: Annotated[Fraction, Field(gt=0)]
