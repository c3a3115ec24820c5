"""This project's own loops, on the protocol's settings."""

from dataclasses import replace
from functools import partial
from time import process_time

from workloads import CONFIG, HEAD, STEP_SIZE, Frozen, Workload

from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.control import Task, q_learning
from gvflab.auxiliary.cumulants.difference import Difference
from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.auxiliary.freezing import Centring, Encoded, Probe, probe_features
from gvflab.auxiliary.freezing import Frozen as Encoder
from gvflab.auxiliary.policies.greedy import Greedy
from gvflab.auxiliary.policies.random import Random
from gvflab.auxiliary.pretraining import Pretraining, pretrain
from gvflab.environments.acrobot import Acrobot
from gvflab.environments.checked import Checked
from gvflab.environments.mountain_car import MountainCar
from gvflab.environments.registered import Registered
from gvflab.environments.tabulated import Tabulated
from gvflab.learners.architecture import Architecture
from gvflab.learners.compiled.backend import CompiledBackend
from gvflab.streams import stream

BACKEND = CompiledBackend()
STEPS = 25_000
"""Speed depends on how sparse training has made the network, so this is well past the start."""


def environment(work: Workload):
    if work.table:
        return Tabulated(work.table)
    if work.environment == "mountain_car":
        return MountainCar()
    if work.environment == "acrobot":
        return Acrobot()
    return Checked(Registered(work.environment), work.environment)


def _pretrain(work: Workload, steps: int, seed: int):
    policy = Greedy if work.kind == "greedy" else Random
    cells = {"crop": 8} if work.table else {"cell": 2}
    cumulant = Difference if work.cumulant == "difference" else NextObservation
    task = AuxiliaryTask(policy, partial(cumulant, **cells), work.discounts)
    budget = Pretraining(work.step_limit, steps=steps)
    agent = Agent(BACKEND, work.encoder, work.learning, STEP_SIZE)
    return pretrain(environment(work), task, agent, budget, stream("benchmark", seed)).learner


def _main_task(work: Workload, steps: int, seed: int):
    world = environment(work)
    agent = Agent(BACKEND, replace(work.encoder, head=HEAD), work.learning, STEP_SIZE)
    if frozen := work.frozen:
        encode = BACKEND.function(work.encoder, frozen.weights)
        world = Encoded(world, Encoder(encode, frozen.centring, frozen.weights), frozen.norm)
        head = Architecture(world.shape, head=HEAD)
        agent = replace(agent, architecture=head, resting=world.resting)
    task = Task(work.discounts[0], work.step_limit, None, "steps", steps)
    q_learning(world, agent, task, stream("benchmark", seed))


def freeze(work: Workload, norm: float) -> Frozen:
    trained = _pretrain(work, 4 * STEPS, 0).weights()
    weights = {name: array for name, array in trained.items() if name.startswith("encoder.")}
    encode = BACKEND.function(work.encoder, weights)
    probe = Probe(CONFIG.probe_size, work.step_limit)
    features, _ = probe_features(environment(work), encode, probe, stream("probe"))
    return Frozen(weights, Centring.of(features), norm)


def measure(work: Workload, seed: int, steps: int = STEPS) -> float:
    """Processor seconds a step."""
    train = _pretrain if work.pretraining else _main_task
    started = process_time()
    train(work, steps, seed)
    return (process_time() - started) / steps
