"""The jobs of the auxiliary-task study, and the parts that they share."""

from typing import Literal

from msgspec import field

from gvflab.specs.base import Component, JobSpec, Spec
from gvflab.specs.environments import EnvironmentSpec, StepLimit, Stepped
from gvflab.specs.evaluation import Evaluation
from gvflab.specs.learning import Learning

Convolutions = tuple[tuple[int, int, int], ...]
"""The kernel, stride and channels of each."""
Metric = Literal["steps", "return"]
Use = Literal["reported", "tuning", "pretrain_tuning"]


class ExperimentId(Spec, frozen=True, kw_only=True, omit_defaults=True):
    """The name of a job's random streams.

    It holds only what makes a condition another experiment, so that conditions which differ in
    other settings draw the same numbers. Its JSON is hashed, so a field's stored name must stay.
    """

    environment: str
    policy: str | None = None
    cumulant: str | None = None
    control: str | None = None
    encoder: str | None = None
    objective: str | None = None
    behaviour: str | None = None
    direction: Literal["backward"] | None = None
    transfer: Literal["fine_tune", "joint"] | None = None
    use: Use | None = field(default=None, name="stream")
    """Whether its results are reported, or choose a main-task or a pre-training step size."""
    block: int | None = None
    salt: str | None = None
    """The config's `stream`, which only reported jobs take."""

    @property
    def condition(self) -> list[str]:
        """The parts that tell it from the other experiments in its environment."""
        parts = (
            self.policy,
            self.cumulant,
            self.control,
            self.encoder,
            self.objective,
            self.behaviour,
            self.direction,
            self.transfer,
        )
        return [part for part in parts if part]


class TaskSpec(Spec, frozen=True, kw_only=True):
    """The main task: how long it is learned for, and how that is scored."""

    discount: float
    step_limit: StepLimit
    metric: Metric
    episodes: int | None = None
    steps: int | None = None
    """The budget is in `episodes` or in `steps`, and the other is None."""
    evaluation: Evaluation | None = None


class Layers(Spec, frozen=True, kw_only=True, tag_field="kind", tag="layers"):
    """gvflab's own encoder. The convolutions apply only to images."""

    convolutions: Convolutions = ()
    dense: tuple[int, ...] = ()
    layer_norm: bool = False


class OwnModule(Spec, frozen=True, kw_only=True, tag_field="kind", tag="module"):
    """A user's encoder."""

    component: Component


EncoderNetwork = Layers | OwnModule


class AuxiliaryTaskSpec(Spec, frozen=True, kw_only=True):
    """What is asked of an encoder: GVFs, the user's objective, or both."""

    policy: Component
    behaviour: Component | None = None
    cumulant: Component | None = None
    discounts: tuple[float, ...] = ()
    gvf_head: tuple[int, ...] = ()
    """The hidden layers between the encoder and the GVFs."""
    backward: bool = False
    objective: Component | None = None
    optimal_discount: float | None = None
    """Set if the main-task policy follows exact optimal values, in place of a teacher's."""


class ProbeSpec(Spec, frozen=True, kw_only=True):
    """The states on which an encoder's features are measured."""

    size: int
    step_limit: StepLimit


class Scratch(Spec, frozen=True, kw_only=True, tag_field="kind", tag="scratch"):
    """The main task trains an encoder from fresh weights."""

    network: EncoderNetwork


class Frozen(Spec, frozen=True, kw_only=True, tag_field="kind", tag="frozen"):
    """The main task trains only a head, on the features of the job's `encoder` input."""

    feature_norm: float | None
    """None if the features are neither centred nor scaled."""


class FineTune(Spec, frozen=True, kw_only=True, tag_field="kind", tag="fine_tune"):
    """The main task goes on training the job's `encoder` input."""

    network: EncoderNetwork
    feature_norm: float | None


class Joint(Spec, frozen=True, kw_only=True, tag_field="kind", tag="joint"):
    """The main task and an auxiliary task train an encoder together, from fresh weights."""

    network: EncoderNetwork
    auxiliary: AuxiliaryTaskSpec
    weight: float


class AgentSpec(Spec, frozen=True, kw_only=True):
    """An agent that learns the main task."""

    backend: Component
    learning: Learning
    head: tuple[int, ...]
    transfer: Scratch | Frozen | FineTune | Joint
    probe: ProbeSpec | None = None
    """Set if its encoder was pre-trained elsewhere, and so is centred again on the main task."""


class PretrainingSpec(Spec, frozen=True, kw_only=True):
    """Phase 1. With neither `episodes` nor `steps`, it lasts as long as the `budget` input."""

    auxiliary: AuxiliaryTaskSpec
    backend: Component
    learning: Learning
    step_limit: StepLimit
    episodes: int | None = None
    steps: int | None = None


class EncoderSetup(Spec, frozen=True, kw_only=True):
    """How a condition's encoders are made. It says nothing of the tasks that will use them."""

    network: EncoderNetwork
    backend: Component
    """It computes the features of the finished encoder."""
    probe: ProbeSpec
    pretraining: PretrainingSpec | None
    """None for the `untrained` baseline."""

    @property
    def step_limits(self) -> list[StepLimit]:
        if self.pretraining:
            return [self.probe.step_limit, self.pretraining.step_limit]
        return [self.probe.step_limit]


class SeedBlock(Spec, frozen=True, kw_only=True):
    """Seeds that share an encoder."""

    index: int
    seeds: tuple[int, ...]


class GridSpec(JobSpec, frozen=True, kw_only=True):
    stage = "grid"
    environment: Stepped


class ExperimentSpec(JobSpec, frozen=True, kw_only=True):
    """A job that plays in an environment, with random streams of its own."""

    identity: ExperimentId
    environment: EnvironmentSpec


class TrialSpec(ExperimentSpec, frozen=True, kw_only=True):
    stage = "trial"
    environment: Stepped
    source: Stepped | None
    """Where phase 1 happens, if that is elsewhere."""
    task: TaskSpec
    pretrain_episodes: int
    replay_capacity: int
    convolutions: Convolutions
    crop: int
    cell: int


class TeacherSpec(ExperimentSpec, frozen=True, kw_only=True):
    stage = "teacher"
    task: TaskSpec
    agent: AgentSpec
    step_size: float
    solved_at: float | Literal["registered"] | None
    restarts: int


class PretrainTuningSpec(ExperimentSpec, frozen=True, kw_only=True):
    stage = "pretrain_tuning"
    encoder: EncoderSetup
    step_sizes: tuple[float, ...]
    encoders: int
    """For each step size."""


class EncoderSpec(ExperimentSpec, frozen=True, kw_only=True):
    stage = "encoder"
    encoder: EncoderSetup
    step_size: float | None
    """None if the job's `choice` input has it, or if there is no pre-training."""


class TuningSpec(ExperimentSpec, frozen=True, kw_only=True):
    stage = "tuning"
    task: TaskSpec
    agent: AgentSpec
    step_sizes: tuple[float, ...]
    blocks: tuple[SeedBlock, ...]


class RunSpec(ExperimentSpec, frozen=True, kw_only=True):
    stage = "run"
    task: TaskSpec
    agent: AgentSpec
    step_size: float | None
    """None if the job's `choice` input has it."""
    seeds: tuple[int, ...]


class DiagnosticsSpec(ExperimentSpec, frozen=True, kw_only=True):
    stage = "diagnostics"
    discount: float
    step_limit: StepLimit
    probe: ProbeSpec | None = None
    """Set if the encoders were pre-trained elsewhere. Otherwise their own probe serves."""


class CombinationSpec(ExperimentSpec, frozen=True, kw_only=True):
    stage = "combination"
    discount: float
    step_limit: int
    episodes: int
    alphas: tuple[float, ...]
    beta: float
    lambda_: float = field(name="lambda")
    epsilon: float
