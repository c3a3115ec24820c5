"""The main task for one block of seeds, shared by tuning and the reported runs."""

from dataclasses import replace
from functools import cache
from math import inf

from gvflab.arrays import Weights
from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.control import Task, by_chance
from gvflab.auxiliary.freezing import Centring, Encoded
from gvflab.auxiliary.freezing import Frozen as Encoder
from gvflab.auxiliary.outcome import Outcome, learn_main_task
from gvflab.specs.auxiliary import (
    AgentSpec,
    EncoderSpec,
    ExperimentId,
    FineTune,
    Frozen,
    Joint,
    RunSpec,
    TaskSpec,
    TuningSpec,
)
from gvflab.stages.auxiliary import agents
from gvflab.stages.auxiliary.probing import probed_features
from gvflab.stages.components import World
from gvflab.stages.contract import Input, Inputs
from gvflab.streams import stream


def task_of(spec: TaskSpec, world: World) -> Task:
    step_limit = world.steps(spec.step_limit)
    return Task(spec.discount, step_limit, spec.episodes, spec.metric, spec.steps, spec.evaluation)


def encoder_at(
    position: int, spec: RunSpec | TuningSpec, world: World, inputs: Inputs
) -> Encoder | None:
    """One of the job's encoders, if it has any, with its centring on the main task."""
    stored = agents.input_at(inputs, "encoder", position)
    if stored is None:
        return None
    setup = stored.spec(EncoderSpec).encoder
    encoder = agents.frozen_encoder(setup, stored.read, world.environment.shape)
    probe = spec.agent.probe
    if probe is None:
        return encoder
    probed = world.with_limit(probe.step_limit)
    features = probed_features(probed, spec.identity, encoder.encode, probe)
    return replace(encoder, centring=Centring.of(features))


class Block:
    """Makes the runs that share one encoder, or under `joint` one teacher."""

    def __init__(
        self,
        identity: ExperimentId,
        spec: AgentSpec,
        task: Task,
        world: World,
        encoder: Encoder | None = None,
        teacher: Input | None = None,
    ) -> None:
        self._identity = identity
        self._spec = spec
        self._task = task
        self._environment = world.environment
        self._evaluated_on = world.another() if task.evaluation else None
        self._resting = None
        self._start: Weights = {}
        self._joint: AuxiliaryTask | None = None
        match spec.transfer:
            case Frozen(feature_norm=norm):
                assert encoder
                self._environment = Encoded(world.environment, encoder, norm)
                self._resting = self._environment.resting
                if self._evaluated_on:
                    self._evaluated_on = Encoded(self._evaluated_on, encoder, norm)
            case FineTune(feature_norm=norm):
                assert encoder
                self._start = encoder.centred_weights(norm)
            case Joint(auxiliary=auxiliary, weight=weight):
                self._joint = agents.auxiliary_task_of(
                    auxiliary, world.environment, teacher, weight
                )
        rng = stream("chance", identity.environment)
        self.chance = cache(lambda: by_chance(world.environment, task, rng))

    def learn(self, seed: int, step_size: float, most_steps: float = inf) -> Outcome:
        """One run, which starts no further episode once it has taken more than `most_steps`."""
        agent = agents.agent_of(
            self._spec, self._environment.shape, step_size, self._identity.block
        )
        return learn_main_task(
            self._environment,
            replace(agent, resting=self._resting, start=self._start),
            self._task,
            agents.stream_of("run", self._identity, seed),
            self.chance,
            self._evaluated_on,
            self._joint,
            most_steps,
        )
