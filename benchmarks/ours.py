"""This project's own loops, on the protocol's settings."""

from dataclasses import replace
from functools import partial
from time import process_time

from workloads import CONFIG, HEAD, RULE, STEP_SIZE, Frozen, Workload

from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.control import Task, q_learning
from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.auxiliary.freezing import Centring, Encoded, Probe, probe_features
from gvflab.auxiliary.freezing import Frozen as Encoder
from gvflab.auxiliary.policies.greedy import Greedy
from gvflab.auxiliary.policies.random import Random
from gvflab.auxiliary.pretraining import Pretraining, pretrain
from gvflab.environments.acrobot import Acrobot
from gvflab.environments.mountain_car import MountainCar
from gvflab.environments.tabulated import Tabulated
from gvflab.learners.architecture import Architecture
from gvflab.learners.compiled.backend import CompiledBackend
from gvflab.streams import stream

BACKEND = CompiledBackend()
STEPS = 25_000
"""Speed depends on how sparse training has made the network, so this is well past the start."""


agent_of = partial(Agent, BACKEND, learning=RULE, step_size=STEP_SIZE)


def environment(work: Workload):
    if work.table:
        return Tabulated(work.table)
    return MountainCar() if work.environment == "mountain_car" else Acrobot()


def _pretrain(work: Workload, steps: int, seed: int):
    world, policy = environment(work), Greedy if work.kind == "greedy" else Random
    task = AuxiliaryTask(policy, partial(NextObservation, crop=8), work.discounts)
    budget = Pretraining(work.step_limit, steps=steps)
    agent, rng = agent_of(work.encoder), stream("benchmark", seed)
    return pretrain(world, task, agent, budget, rng).learner


def freeze(work: Workload, norm: float) -> Frozen:
    trained = _pretrain(work, 4 * STEPS, 0).weights()
    weights = {name: array for name, array in trained.items() if name.startswith("encoder.")}
    encode = BACKEND.function(work.encoder, weights)
    centring = Centring.of(
        probe_features(
            environment(work), encode, Probe(CONFIG.probe_size, work.step_limit), stream("probe")
        )[0]
    )
    return Frozen(weights, centring, norm)


def measure(work: Workload, seed: int) -> float:
    started = process_time()
    if work.pretraining:
        learner = _pretrain(work, STEPS, seed)
    else:
        world, agent = environment(work), agent_of(replace(work.encoder, head=HEAD))
        if frozen := work.frozen:
            encode = BACKEND.function(work.encoder, frozen.weights)
            world = Encoded(world, Encoder(encode, frozen.centring, frozen.weights), frozen.norm)
            agent = agent_of(Architecture(world.shape, head=HEAD), resting=world.resting)
        task, rng = (
            Task(work.discounts[0], work.step_limit, STEPS, "steps"),
            stream("benchmark", seed),
        )
        run = q_learning(world, agent, task, rng, lambda run: run.learner.updates > STEPS)
        learner = run.learner
    return (process_time() - started) / learner.updates
