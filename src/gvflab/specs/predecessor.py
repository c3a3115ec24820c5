"""The jobs of the predecessor-features study."""

from typing import Any

from msgspec import field

from gvflab.specs.base import Component, JobSpec, Spec
from gvflab.specs.environments import StepLimit, Stepped

Matrix = tuple[tuple[float, ...], ...]


class Point(Spec, frozen=True, kw_only=True):
    """The parameters of a prediction method."""

    alpha: float
    beta: float
    lambda_: float = field(name="lambda")
    gamma: float


class Arrays(Spec, frozen=True, kw_only=True, tag_field="kind", tag="arrays"):
    """A Markov reward process that the config spells out."""

    transitions: Matrix
    rewards: tuple[Any, ...]
    """A number for each state, or a row of them."""
    start: tuple[float, ...]


class ProcessClass(Spec, frozen=True, kw_only=True, tag_field="kind", tag="class"):
    """A Markov reward process that a class defines: Plinko, or a user's file."""

    component: Component


class Chain(Spec, frozen=True, kw_only=True):
    """What the prediction methods learn the values of."""

    name: str
    process: Arrays | ProcessClass
    features: Matrix | None = None
    step_limit: int | None = None


PLINKO = Chain(
    name="plinko", process=ProcessClass(component=Component(module="gvflab.predecessor.plinko"))
)


class ChainJobSpec(JobSpec, frozen=True, kw_only=True):
    """A job that runs prediction methods on a chain. Its stage is named after the paper's chain."""

    chain: Chain
    salt: str | None


class ChainErrorsSpec(ChainJobSpec, frozen=True, kw_only=True):
    stage = "plinko"
    method: str
    points: tuple[Point, ...]
    """The default point comes first."""
    seeds: int
    episodes: int


class ChainCreditSpec(ChainJobSpec, frozen=True, kw_only=True):
    stage = "plinko_trials"
    point: Point
    trials: int


class ChainBestSpec(ChainJobSpec, frozen=True, kw_only=True):
    stage = "plinko_best"
    method: str
    point: Point
    alphas: tuple[float, ...]
    lambdas: tuple[float, ...]
    seeds: int
    episodes: int


class OtherEnvironment(Spec, frozen=True, kw_only=True):
    """An environment in the place of the compiled CartPole."""

    environment: Stepped
    step_limit: StepLimit


class ControlProblem(Spec, frozen=True, kw_only=True):
    """One method's deep control problem: everything but the step size, which is tuned."""

    method: str
    episodes: int
    beta: float
    lambda_: float = field(name="lambda")
    gamma: float
    epsilon: float
    width: int
    reward_scale: float
    other: OtherEnvironment | None = None


class CartPoleTuningSpec(JobSpec, frozen=True, kw_only=True):
    stage = "cartpole_tuning"
    problem: ControlProblem
    alphas: tuple[float, ...]
    seeds: int


class CartPoleChoiceSpec(JobSpec, frozen=True, kw_only=True):
    stage = "cartpole_choice"


class CartPoleSpec(JobSpec, frozen=True, kw_only=True):
    stage = "cartpole"
    problem: ControlProblem
    seeds: tuple[int, ...]
    salt: str | None
