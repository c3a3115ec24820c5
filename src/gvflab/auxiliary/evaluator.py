"""Evaluation: a second actor plays with a run's weights, and learns nothing."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

from gvflab.auxiliary.agent import Agent
from gvflab.auxiliary.control import Run, Task, evaluate_weights
from gvflab.environments.environment import Environment
from gvflab.step_bins import even_points
from gvflab.streams import seeded_globals


class EvaluationPoint(NamedTuple):
    episode: int
    """The training episodes that had finished by then."""
    step: int
    """The training steps that had been taken by then."""
    mean_steps: float
    mean_return: float


class Evaluator:
    """Evaluates a run at even points of its budget, and changes no number of its training.

    For that it has an environment, a network and a random stream of its own. It also puts back
    the global generators, from which a user's code may draw.
    """

    def __init__(
        self, environment: Environment, agent: Agent, task: Task, rng: np.random.Generator
    ) -> None:
        assert task.evaluation
        self._environment = environment
        self._agent = agent
        self._task = task
        self._evaluation = task.evaluation
        self._rng = rng
        self.points = even_points(task.budget, task.evaluation.points)
        self.results: list[EvaluationPoint] = []

    def evaluate(self, run: Run) -> None:
        with seeded_globals(self._rng):
            played = evaluate_weights(
                self._environment,
                self._agent,
                run.learner.weights(),
                self._task,
                self._evaluation.episodes,
                self._evaluation.epsilon,
                self._rng,
            )
        mean_steps = fmean(episode.steps for episode in played)
        mean_return = fmean(episode.total_reward for episode in played)
        point = EvaluationPoint(len(run.episodes), run.learner.steps, mean_steps, mean_return)
        self.results.append(point)
