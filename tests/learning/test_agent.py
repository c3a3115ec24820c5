"""The parts of DQN: an annealed ε, a warm-up, an update period, Huber loss and n-step returns."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from protocol import agent_of
from toy_tasks import Corridor

from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.control import Task, q_learning
from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.auxiliary.policies.greedy import Greedy
from gvflab.auxiliary.policies.main_task import MainTask
from gvflab.auxiliary.policies.policy import EpsilonGreedy
from gvflab.auxiliary.policies.random import Random
from gvflab.auxiliary.pretraining import Pretraining, pretrain
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture, initial_weights
from gvflab.learners.compiled.backend import CompiledBackend
from gvflab.learners.learner import GvfSpec, Problem
from gvflab.learners.torch_backend import TorchBackend
from gvflab.specs.learning import Learning
from gvflab.streams import stream

COMPILED = CompiledBackend()
BACKENDS = [COMPILED, TorchBackend()]
SMALL = Architecture((1,), dense=(8,))
GVFS = AuxiliaryTask(Greedy, NextObservation, (0.9,))


def main_task(agent, steps, auxiliary=None):
    task = Task(0.5, 10, None, "return", steps)
    return q_learning(Corridor(), agent, task, stream("test"), auxiliary=auxiliary).learner


def phase_1(agent, steps, auxiliary=GVFS):
    budget = Pretraining(10, steps=steps)
    return pretrain(Corridor(), auxiliary, agent, budget, stream("test")).learner


def identity_learner(backend, step_size=0, **learning):
    """Its value of a positive observation is that observation."""
    architecture = Architecture((1,), dense=(1,), head=(1,))
    problem = Problem(architecture, Learning(**learning), step_size, GvfSpec((0.5,)))
    weights = initial_weights(architecture, stream())
    weights = {name: np.full_like(w, name.endswith("weight")) for name, w in weights.items()}
    return backend.learner(problem, weights, stream("test"))


@pytest.fixture
def epsilons(monkeypatch):
    """The ε of each action that an ε-greedy policy takes."""
    used, act = [], EpsilonGreedy.act

    def recording(policy, observation):
        action = act(policy, observation)
        used.append(policy.epsilon)
        return action

    monkeypatch.setattr(EpsilonGreedy, "act", recording)
    return used


ANNEALED = agent_of(COMPILED, SMALL, epsilon=0.2, epsilon_start=1, epsilon_steps=8)


@pytest.mark.parametrize(
    "train",
    [
        lambda: main_task(ANNEALED, 12),
        lambda: main_task(ANNEALED, 12, GVFS),
        lambda: phase_1(ANNEALED, 12),
        lambda: phase_1(ANNEALED, 12, replace(GVFS, policy=Random, behaviour=Greedy)),
    ],
)
def test_epsilon_falls_linearly_where_the_values_are_being_learned(train, epsilons):
    train()
    assert epsilons == pytest.approx([1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.2, 0.2, 0.2])


def test_epsilon_stays_where_the_values_are_fixed(epsilons):
    phase_1(ANNEALED, 12, replace(GVFS, policy=MainTask, teacher=lambda _: np.zeros((2, 1))))
    assert epsilons == [0.2] * 12


@pytest.mark.parametrize(
    ("learning", "expected"),
    [
        ({"batch_size": 8}, [8, 9, 10, 11, 12]),
        ({"batch_size": 8, "update_period": 2}, [8, 10, 12]),
        ({"warm_up": 3, "update_period": 4}, [3, 7, 11]),
        ({"batch_size": 1, "n_step": 11}, [11, 12]),
    ],
)
def test_updates_come_after_the_warm_up_and_then_once_a_period(learning, expected):
    learner, state, updated = identity_learner(COMPILED, **learning), np.ones(1), []
    for step in range(1, 13):
        learner.learn(state, 0, 0.0, state, False)
        if learner.updates > len(updated):
            updated.append(step)
    assert updated == expected


@pytest.mark.parametrize("train", [main_task, phase_1])
def test_both_phases_keep_the_warm_up_and_the_period(train):
    assert train(agent_of(COMPILED, SMALL, warm_up=50, update_period=10), 100).updates == 6


@pytest.mark.parametrize(("period", "n"), [(1, 1), (4, 1), (1, 3), (3, 5)])
def test_batches_are_drawn_evenly_from_the_transitions_that_are_n_steps_old(period, n):
    learner = identity_learner(
        COMPILED, batch_size=512, replay_capacity=40, warm_up=5, update_period=period, n_step=n
    )
    state, batches = np.ones(1), count()
    for step in range(1, 60):
        before = learner.updates
        learner.learn(state, 0, 0.0, state, False)
        if learner.updates > before:
            assert set(learner.batches[next(batches)]) == set(range(min(step - n + 1, 40)))
        if step % 7 == 0:
            learner.end_episode()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("error", "loss", "slope"), [(0.5, 0.125, 0.5), (3, 2.5, 1), (-7, 6.5, -1)]
)
def test_huber_loss_is_half_the_square_up_to_one_and_then_linear(backend, error, loss, slope):
    # So large an epsilon turns RMSProp into plain gradient descent, with a step size of 1.
    learner = identity_learner(backend, 1e6, batch_size=1, loss="huber", rmsprop_epsilon=1e6)
    state = np.ones(1)
    learner.learn(state, 0, 1 - error, state, True)
    assert learner.update_stats().loss == pytest.approx(loss)
    assert learner.weights()["head.layers.0.bias"] == pytest.approx([-slope], rel=1e-4)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("terminal", "targets"),
    [
        (True, [1 + 2 / 2 + 4 / 4 + 40 / 8, 2 + 4 / 2 + 16 / 4, 4 + 16 / 2, 16]),
        (False, [8, 2 + 4 / 2 + 16 / 4 + 50 / 8, 4 + 16 / 2 + 50 / 4, 16 + 50 / 2]),
    ],
)
def test_n_step_targets_stop_at_a_goal_and_bootstrap_at_a_truncation(backend, terminal, targets):
    learner = identity_learner(backend, batch_size=1, warm_up=99, n_step=3)
    states = np.float32([[10], [20], [30], [40], [50]])
    for _ in range(2):  # Nothing of one episode may reach into the other.
        for t, reward in enumerate([1, 2, 4, 16]):
            learner.learn(states[t], 0, reward, states[t + 1], terminal and t == 3)
        learner.end_episode()
    assert learner.replay.added == 8
    for slot in range(8):
        learner.batches[0] = slot
        assert learner._update(0) == (states[slot % 4, 0] - targets[slot % 4]) ** 2


@pytest.mark.parametrize("step_limit", [4, 10])
def test_n_step_learning_finds_the_true_values_whether_or_not_episodes_are_cut(step_limit):
    class Endless(Corridor):
        """Every step pays 1, so at a discount of 0.5 every value is 2."""

        def step(self, action):
            observation, _, terminal, _ = super().step(action)
            return observation, 1.0, False, terminal

    agent = agent_of(COMPILED, SMALL, 2e-3, n_step=3)
    task = Task(0.5, step_limit, None, "return", steps=3000)
    learner = q_learning(Endless(), agent, task, stream("test")).learner
    assert learner.replay.added >= 3000 - 2
    for position in range(4):
        assert learner.values(Corridor.observation(position)).max() == pytest.approx(2, abs=0.04)


def test_pretraining_ignores_n_step_and_joint_training_refuses_it():
    one_step, three_steps = (agent_of(COMPILED, SMALL, n_step=n) for n in (1, 3))
    np.testing.assert_equal(phase_1(one_step, 60).weights(), phase_1(three_steps, 60).weights())
    with pytest.raises(UserError, match=r"n_step: 3.*joint"):
        main_task(three_steps, 60, GVFS)


@pytest.mark.parametrize("loss", ["squared", "huber"])
@pytest.mark.parametrize(("error", "diverged"), [(8, False), (12, True)])
def test_pretraining_diverges_at_the_same_td_error_under_either_loss(loss, error, diverged):
    start = {"gvfs.layers.0.weight": np.zeros((1, 8), np.float32)}
    start["gvfs.layers.0.bias"] = np.float32([error])
    agent = replace(agent_of(COMPILED, SMALL, 0, loss=loss), start=start)
    auxiliary = AuxiliaryTask(Random, NextObservation, (0,))  # Its values are at most 1.
    result = pretrain(Corridor(), auxiliary, agent, Pretraining(10, steps=60), stream("test"))
    assert result.diverged == diverged
