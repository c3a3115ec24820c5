"""What a trained agent does and believes: one episode, and its values and GVFs over the states."""

import sys
from collections.abc import Callable
from itertools import islice, product

import numpy as np
import torch

from gvflab.analysis.diagnostics import agent_cells
from gvflab.arrays import Array, Observation
from gvflab.auxiliary.auxiliary_learner import AuxiliaryLearner, cumulant_rng
from gvflab.auxiliary.cumulants.cumulant import Cumulant
from gvflab.auxiliary.fit import exact_values
from gvflab.auxiliary.plug_ins import make_cumulant
from gvflab.auxiliary.policies.policy import Context, EpsilonGreedy
from gvflab.auxiliary.visits import BINS, bins_of
from gvflab.curve_id import CurveId
from gvflab.environments.environment import Environment, Transition, play
from gvflab.environments.exact import optimal_action_values
from gvflab.environments.names import action_names, observation_names
from gvflab.environments.pictures import camera, channel_colours
from gvflab.environments.tabulated import Tabulated
from gvflab.figures.agent_page import Beliefs, Gvfs, Rollout, Signal
from gvflab.learners.learner import GvfSpec
from gvflab.results import models
from gvflab.results.record import Record
from gvflab.results.signal_names import signals_of
from gvflab.specs.auxiliary import AuxiliaryTaskSpec, EncoderSpec, Joint, PretrainingSpec, RunSpec
from gvflab.stages.auxiliary import agents
from gvflab.stages.components import World, load
from gvflab.stages.contract import cleanups
from gvflab.store.artifacts import Artifact
from gvflab.streams import seeded_globals, stream

MOST_FRAMES = 1000
SAMPLED_STATES = 5000
Function = Callable[[Array], Array]


def roll_out(record: Record, curve: CurveId, seed: int) -> Rollout:
    run = models.run(record, curve, seed)
    spec = run.spec(RunSpec)
    inputs = record.store.inputs(run.manifest)
    encoder = inputs["encoder"][0] if "encoder" in inputs else None
    sys.path.append("")  # As in a job, the user's code may load more from the study's folder.
    models.admit(run, spec)
    if encoder:
        models.admit(encoder, encoder.spec(EncoderSpec))
    agent = models.agent(record, curve, seed)
    values = _of_arrays(agent)
    rng = stream("watch", curve.name, seed)
    with seeded_globals(rng), cleanups:
        world = World(spec.environment, [spec.task.step_limit], inputs.get("grid", ()))
        environment = world.environment
        limit = world.steps(spec.task.step_limit)
        context = Context(environment, rng, spec.agent.learning.epsilon)
        policy = EpsilonGreedy(context, lambda seen: values(environment.array(seen)[None]).T)
        path, pictures = _filmed_episode(environment, policy, min(limit, MOST_FRAMES), rng)
        states, cells = _states(environment, policy, limit, rng)
        *_, last, terminal = path[-1]
        seen = np.array([environment.array(s) for s in (*(step[0] for step in path), last)])

        def beliefs(function: Function, exact: Array | None) -> Beliefs:
            return Beliefs(function(seen), function(states) if len(states) else None, exact)

        def mean_gvfs(observations: Array) -> Array:
            predictions = _of_arrays(agent.gvfs)(observations)
            return np.asarray(predictions.mean(axis=1).reshape(len(observations), -1))

        optimal = None
        if isinstance(environment, Tabulated):
            table = environment.table
            optimal = optimal_action_values(table, spec.task.discount)[~table.terminal]
        gvfs = None
        if agent.has_gvfs:
            auxiliary = _auxiliary_task(spec, encoder)
            assert auxiliary
            _, actions, _, count = _of_arrays(agent.gvfs)(seen[:1]).shape
            learned_in = _pretrained_in(record, encoder, limit) if encoder else environment
            gvfs = Gvfs(
                beliefs(mean_gvfs, _exact_gvfs(environment, spec, seed, encoder)),
                _signals(auxiliary, learned_in, count, _training_rng(spec, seed, encoder)),
                auxiliary.discounts,
                backward=auxiliary.backward,
                by_action=actions > 1,
            )
        return Rollout(
            curve=curve,
            seed=seed,
            artifact=run.key,
            steps=[(action, reward) for _, action, reward, _, _ in path],
            terminated=terminal,
            pictures=pictures,
            action_names=action_names(environment),
            observation_names=observation_names(environment),
            channel_colours=channel_colours(environment),
            cells=cells,
            side=range(1, cells.max() + 1) if isinstance(environment, Tabulated) else range(BINS),
            values=beliefs(values, optimal),
            gvfs=gvfs,
        )


def _filmed_episode(
    environment: Environment, policy: EpsilonGreedy, limit: int, rng: np.random.Generator
) -> tuple[list[Transition], list[Array]]:
    """One episode, with a picture of each state if the environment can be drawn."""
    take = camera(environment)
    pictures = []

    def act(observation: Observation) -> int:
        if take:
            pictures.append(take(observation))
        return policy.act(observation)

    path = list(play(environment, act, limit, rng))
    act(path[-1][3])  # The last state gets its picture too.
    return path, pictures


def _of_arrays(module: Callable[[torch.Tensor], torch.Tensor]) -> Function:
    return lambda observations: module(torch.tensor(observations)).detach().numpy()


def _states(
    environment: Environment, policy: EpsilonGreedy, limit: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Observations to draw a map from, and the cell of each. Other images have no cells."""
    if isinstance(environment, Tabulated):
        frames = environment.frames[~environment.table.terminal]
        return frames, agent_cells(frames)
    if environment.shape == (2,):
        cells = np.array(list(product(range(BINS), repeat=2)))
        return ((cells + 0.5) * 2 / BINS - 1).astype(np.float32), cells
    if len(environment.shape) == 3:
        return np.zeros(0), np.zeros((0, 2), int)
    steps = (
        step for _ in range(SAMPLED_STATES) for step in play(environment, policy.act, limit, rng)
    )
    states = np.array([step[0] for step in islice(steps, SAMPLED_STATES)])
    return states, bins_of(states).T


def _pretraining(encoder: Artifact | None) -> PretrainingSpec | None:
    return encoder.spec(EncoderSpec).encoder.pretraining if encoder else None


def _auxiliary_task(run: RunSpec, encoder: Artifact | None) -> AuxiliaryTaskSpec | None:
    if isinstance(run.agent.transfer, Joint):
        return run.agent.transfer.auxiliary
    pretraining = _pretraining(encoder)
    return pretraining.auxiliary if pretraining else None


def _pretrained_in(record: Record, encoder: Artifact, limit: int) -> Environment:
    grid = record.store.inputs(encoder.manifest).get("grid", ())
    return World(encoder.spec(EncoderSpec).environment, [limit], grid).environment


def _training_rng(run: RunSpec, seed: int, encoder: Artifact | None) -> np.random.Generator:
    """The stream with which the GVFs were learned. Their cumulant may have drawn from it."""
    if encoder:
        return agents.stream_of("encoder", encoder.spec(EncoderSpec).identity)
    return agents.stream_of("run", run.identity, seed)


def _signals(
    auxiliary: AuxiliaryTaskSpec, environment: Environment, count: int, rng: np.random.Generator
) -> list[Signal]:
    assert auxiliary.cumulant
    cumulant = make_cumulant(load(auxiliary.cumulant, Cumulant), environment, cumulant_rng(rng))
    return signals_of(cumulant, count)


def _exact_gvfs(
    environment: Environment, run: RunSpec, seed: int, encoder: Artifact | None
) -> Array | None:
    """The GVFs' true values in the non-terminal states, as their mean over the actions.

    None if the environment is no table, or if they were learned in another environment.
    """
    auxiliary = _auxiliary_task(run, encoder)
    assert auxiliary
    elsewhere = encoder and encoder.spec(EncoderSpec).environment != run.environment
    if not isinstance(environment, Tabulated) or elsewhere:
        return None
    table = environment.table
    if encoder:
        spec = encoder.spec(EncoderSpec)
        visits = encoder.read("visits.safetensors")
        taken, opened = visits["taken"], visits["opened"]
        agent = agents.pretraining_agent(spec.encoder, environment.shape, 0, spec.identity.block)
        control = None
    else:
        taken = opened = np.ones_like(table.successor)
        agent = agents.agent_of(run.agent, environment.shape, 0, run.identity.block)
        control = GvfSpec((run.task.discount,), actions=environment.actions)
    task = agents.auxiliary_task_of(auxiliary, environment, teacher=None)
    rng = _training_rng(run, seed, encoder)
    learner = AuxiliaryLearner(task, environment, agent, rng, 1, control)  # It never learns.
    exact = exact_values(learner, table, taken, opened)[0][~table.terminal]
    return exact.mean(axis=1) if exact.ndim == 3 else exact
