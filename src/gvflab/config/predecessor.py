"""The settings of the predecessor-features study."""

from typing import Annotated

from pydantic import Field

from gvflab.config.values import Count, Distinct, Fraction, Grid, Model, Positive, Seeds, Width


class PlinkoSweep(Model):
    alpha: Distinct[Positive] = [0.01, 0.05, 0.1]
    beta: Distinct[Positive] = [0.01, 0.1, 0.5]
    lambda_: Distinct[Fraction] = Field(default=[0.5, 0.9, 1], alias="lambda")
    gamma: Distinct[Fraction] = [0.5, 0.9, 1]


class Plinko(Model):
    seeds: Seeds = 30
    episodes: Count = 6000
    trials: Annotated[Count, Field(le=500)] = 30
    alpha: Positive = 0.01
    beta: Positive = 0.1
    lambda_: Fraction = Field(default=0.9, alias="lambda")
    gamma: Fraction = 1
    sweep: PlinkoSweep = PlinkoSweep()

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
    seeds: Seeds = 30
    tuning_seeds: Seeds = 10
    episodes: Count = 500
    alphas: Grid = [0.7, 1, 1.4, 2, 2.8, 4]
    beta: Positive = 0.1
    lambda_: Fraction = Field(default=0.9, alias="lambda")
    gamma: Fraction = 0.99
    epsilon: Fraction = 0.05
    width: Width = 32

    @property
    def agent(self) -> dict[str, float]:
        return self.model_dump(
            by_alias=True, exclude={"seeds", "tuning_seeds", "episodes", "alphas"}
        )


class Combination(Model):
    """TD(λ) against TD-PF on Door & Key's frozen features."""

    episodes: Annotated[Count, Field(le=20_000)] = 200
    alphas: Grid = [0.003, 0.01, 0.03, 0.1, 0.3, 1]
    beta: Positive = 0.1
    lambda_: Fraction = Field(default=0.9, alias="lambda")
    epsilon: Annotated[Fraction, Field(gt=0)] = 0.1
