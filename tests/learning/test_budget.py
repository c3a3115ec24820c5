"""A budget of steps, and evaluation."""

import random
import tracemalloc
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from protocol import agent_of
from toy_tasks import Corridor

from gvflab.auxiliary.auxiliary_learner import AuxiliaryTask
from gvflab.auxiliary.control import Episode, Task, q_learning
from gvflab.auxiliary.cumulants.observation import NextObservation
from gvflab.auxiliary.outcome import learn_main_task
from gvflab.auxiliary.policies.random import Random
from gvflab.auxiliary.teacher import train_teacher
from gvflab.errors import UserError
from gvflab.learners.architecture import Architecture
from gvflab.learners.compiled.backend import CompiledBackend
from gvflab.learners.learner import Learner
from gvflab.learners.torch_backend import TorchBackend
from gvflab.specs.evaluation import Evaluation
from gvflab.step_bins import binned
from gvflab.streams import seeded_globals, stream

SMALL = Architecture((1,), dense=(8,))
AGENT = agent_of(CompiledBackend(), SMALL, 1e-2)


def task_of(steps=None, episodes=None, step_limit=10, metric="return", evaluation=None):
    return Task(0.5, step_limit, episodes, metric, steps, evaluation)


def outcome_of(task, make=Corridor, agent=AGENT, auxiliary=None):
    chance = [Episode(7, -3.0), Episode(7, 5.0)]
    return learn_main_task(make(), agent, task, stream("test"), lambda: chance, make(), auxiliary)


def test_a_bin_is_the_mean_of_the_episodes_that_ended_in_it_or_else_the_bin_before():
    curve = binned([25, 30, 31, 500], [1, 3, 7, 9], 500)
    assert curve.tolist() == [1, 1, 2] + [7] * 46 + [9]


@given(st.integers(1, 400), st.data())
def test_bins_are_equal_whatever_the_budget(budget, data):
    ends = sorted(data.draw(st.sets(st.integers(1, budget), min_size=1)))
    expected = [ends[0]]
    for index in range(50):
        inside = [end for end in ends if index * budget < 50 * end <= (index + 1) * budget]
        expected.append(fmean(inside) if inside else expected[-1])
    assert binned(ends, ends, budget) == pytest.approx(expected[1:])


@pytest.mark.parametrize(
    ("corridor", "length"), [({}, 7), ({"truncates": True}, 7), ({"length": 99}, 10)]
)
@pytest.mark.parametrize("steps", [69, 70, 71])
def test_a_run_takes_exactly_its_steps_and_keeps_the_episodes_that_finished(
    corridor, length, steps
):
    environment = Corridor(**corridor)
    outcome = outcome_of(task_of(steps), lambda: environment)
    assert environment.steps == steps
    assert outcome.updates == steps - 31
    assert outcome.episodes["step"].tolist() == list(range(length, steps + 1, length))
    assert set(outcome.episodes["steps"]) == {length}
    assert (outcome.history["progress"][-1], outcome.history["step"][-1]) == (1, steps)


def test_the_score_is_the_mean_over_bins_and_not_over_episodes():
    class Shrinking(Corridor):
        def reset(self, rng):
            self.length = 10 if self.steps < 250 else 2
            return super().reset(rng)

    outcome = outcome_of(task_of(500, metric="steps"), Shrinking)
    assert outcome.curve.tolist() == [10] * 25 + [2] * 25
    assert outcome.score == 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"steps": 9}, "9 steps is below the step limit of 10"),
        ({"episodes": 19, "evaluation": Evaluation()}, "19 episodes has no room for 20"),
    ],
)
def test_too_small_a_budget_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        task_of(**settings)


class Poisoned(Corridor):
    """Its 102nd reward is NaN, on which a learner with no other transition diverges at once."""

    def step(self, action):
        observation, _, *ends = super().step(action)
        return observation, np.nan if self.steps == 102 else 1.0, *ends


FORGETFUL = agent_of(CompiledBackend(), SMALL, batch_size=1, replay_capacity=1)


def test_a_diverged_runs_remaining_bins_are_failures():
    outcome = outcome_of(task_of(250), Poisoned, FORGETFUL)
    assert outcome.diverged
    assert outcome.curve.tolist() == [7] * 20 + [-3] * 30
    assert outcome.episodes["step"].tolist() == [*range(7, 99, 7), *range(105, 251, 5)]
    assert outcome.episodes["steps"].tolist() == [7] * 14 + [10] * 30


def test_a_diverged_runs_remaining_episodes_are_failures():
    outcome = outcome_of(task_of(episodes=16), Poisoned, FORGETFUL)
    assert outcome.curve.tolist() == [7] * 14 + [-3] * 2
    assert outcome.episodes["step"][-3:].tolist() == [98, 108, 118]


@pytest.mark.parametrize(
    ("budget", "steps"),
    [({"steps": 200}, [50, 100, 150, 200]), ({"episodes": 24}, [42, 84, 138, 198])],
)
def test_a_diverged_runs_remaining_evaluations_are_failures(budget, steps):
    outcome = outcome_of(task_of(**budget, evaluation=Evaluation(4, 1)), Poisoned, FORGETFUL)
    assert outcome.evaluations["step"].tolist() == steps
    assert outcome.evaluations["steps"].tolist() == [7, 7, 10, 10]
    assert outcome.score == (7 + 7 - 3 - 3) / 4


@pytest.mark.parametrize(
    ("budget", "episodes", "steps"),
    [
        ({"steps": 1000}, [47, 95, 142], [333, 666, 1000]),
        ({"episodes": 100}, [33, 66, 100], [231, 462, 700]),
    ],
)
@pytest.mark.parametrize(("epsilon", "score"), [(0, 7), (0.5, 5.25)])
def test_evaluation_plays_with_its_own_epsilon_at_even_points(
    budget, episodes, steps, epsilon, score
):
    explorer = agent_of(CompiledBackend(), SMALL, 1e-2, epsilon=1)
    outcome = outcome_of(task_of(**budget, evaluation=Evaluation(3, 100, epsilon)), agent=explorer)
    assert outcome.evaluations["episode"].tolist() == episodes
    assert outcome.evaluations["step"].tolist() == steps
    assert outcome.score == pytest.approx(score, abs=0.4 * epsilon)
    assert outcome.episodes["return"].mean() == pytest.approx(3.5, abs=0.4)


class Noisy(Corridor):
    """Draws from the generator that it is given, and from all three global ones."""

    def reset(self, rng):
        self.rng = rng
        return super().reset(rng)

    def step(self, action):
        observation, reward, *ends = super().step(action)
        noise = self.rng.random() + random.random() + np.random.rand() + torch.rand(()).item()
        return observation, reward + noise, *ends


def with_modes(shape):
    return torch.nn.Sequential(torch.nn.Linear(1, 8), torch.nn.BatchNorm1d(8), torch.nn.Dropout())


@pytest.mark.parametrize("budget", [{"steps": 60}, {"episodes": 9}])
@pytest.mark.parametrize("auxiliary", [None, AuxiliaryTask(Random, NextObservation, (0.9,))])
@pytest.mark.parametrize(
    "agent", [AGENT, agent_of(TorchBackend(), Architecture((1,), custom=with_modes))]
)
def test_evaluation_changes_no_training_number(agent, auxiliary, budget):
    def trained(evaluation):
        with seeded_globals(stream("globals")):
            outcome = outcome_of(task_of(**budget, evaluation=evaluation), Noisy, agent, auxiliary)
        return outcome.weights, outcome.episodes, outcome.history

    np.testing.assert_equal(trained(Evaluation(7, 2, 0.3)), trained(None))


def test_a_teacher_is_scored_at_ten_even_points_and_keeps_its_best_weights(monkeypatch):
    scores, scored = iter([1, 2, 3, 9, 4, 4, 4, 4, 4, 4, 8]), []

    def evaluate_weights(environment, agent, weights, *_):
        scored.append(weights["steps"])
        return [Episode(1, next(scores))]

    monkeypatch.setattr("gvflab.auxiliary.teacher.evaluate_weights", evaluate_weights)
    for kind in Learner.__subclasses__():
        monkeypatch.setattr(kind, "weights", lambda learner: {"steps": learner.steps})
    teacher = train_teacher(Corridor(), AGENT, task_of(200), 8, 0, stream("test"))
    assert scored == [*range(20, 201, 20), 80]
    assert (teacher.weights, teacher.score, teacher.solved) == ({"steps": 80}, 8, True)


def test_a_teacher_that_diverges_before_its_first_point_starts_afresh():
    teacher = train_teacher(Poisoned(), FORGETFUL, task_of(2000), None, 1, stream("test"))
    assert (teacher.attempts, teacher.solved) == (2, None)


def test_a_longer_run_takes_more_memory_only_for_its_episodes():
    agent = replace(AGENT, learning=replace(AGENT.learning, replay_capacity=100, n_step=3))

    def peak(steps):
        tracemalloc.start()
        q_learning(Corridor(2), agent, task_of(steps), stream("test"))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(8000) - peak(1000) < 20 * 3500
